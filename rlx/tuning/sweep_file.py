"""Reading a file in W&B's sweep format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import yaml
from msgspec import Meta

from rlx.errors import UsageError, suggest
from rlx.overrides import override_key
from rlx.settings import Count
from rlx.tuning.parameters import Choice, Parameter, convert, read_parameter

_RETURNS = [
    f"{kind}/return{end}" for kind in ("eval", "train", "final") for end in ("", "_low", "_high")
]
# Besides these, each agent logs diagnostics of its own under learner/, and a run with no
# env has its scores under estimate/.
METRICS = (*_RETURNS, "eval/length", "train/episodes")
_BUDGETS = {"trainer.steps", "trainer.episodes"}

# A choice's text, or a position in a spread, for each parameter.
Point = Mapping[str, Any]


class Metric(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    goal: Literal["maximize", "minimize"]
    target: float | None = None

    @property
    def sign(self) -> int:
        return 1 if self.goal == "maximize" else -1

    @property
    def report_options(self) -> dict[str, Any]:
        """What makes a report rank by this metric, or by its mean if it is an interval's end."""
        if self.name == "train/episodes":  # which no report scores
            return {}
        name = self.name.replace("final/", "eval/")
        name = name if name.startswith("learner/") else re.sub("_(low|high)$", "", name)
        return {"metric": name, "best": "highest" if self.sign > 0 else "lowest"}


class Hyperband(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An iteration is one logging of the metric."""

    type: Literal["hyperband"]
    min_iter: Count | None = None
    max_iter: Count | None = None
    s: Count | None = None
    eta: Annotated[int, Meta(ge=2)] = 3
    strict: bool = False  # for W&B's server; local pruning always compares with every trial

    def __post_init__(self) -> None:
        if bool(self.min_iter) == bool(self.max_iter) or bool(self.max_iter) != bool(self.s):
            raise ValueError("give min_iter, or else max_iter and s")

    @property
    def first_band(self) -> int:
        return self.min_iter or max(1, (self.max_iter or 0) // self.eta ** (self.s or 0))


class _File(msgspec.Struct, forbid_unknown_fields=True):
    method: Literal["grid", "random", "bayes"]
    parameters: dict[str, Any]
    metric: Metric = Metric("eval/return", "maximize")
    early_terminate: Hyperband | None = None
    run_cap: Count | None = None
    command: list[Any] = []
    project: str | None = None
    entity: str | None = None
    program: str | None = None
    name: str | None = None
    description: str | None = None


@dataclass(frozen=True)
class Sweep:
    """A sweep file together with the overrides from the command line."""

    method: str
    metric: Metric
    pruning: Hyperband | None
    parameters: dict[str, Parameter]
    fixed: list[str]  # the overrides that every trial has
    run_cap: int | None
    config_dir: Path | None
    wandb_home: dict[str, str]  # the project and entity, where the file names them

    def overrides_at(self, point: Point) -> tuple[str, ...]:
        return tuple(
            f"{key}={point[key] if isinstance(parameter, Choice) else parameter.at(point[key])}"
            for key, parameter in self.parameters.items()
        )


def read_sweep(path: Path, overrides: Sequence[str] = (), config_dir: Path | None = None) -> Sweep:
    """An override replaces the file's own for that key, and pins a parameter of that name."""
    try:
        content = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Name a sweep file.") from None
    except yaml.YAMLError as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    try:
        return _sweep(convert(content, _File, ""), overrides, config_dir)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _sweep(file: _File, overrides: Sequence[str], config_dir: Path | None) -> Sweep:
    _check_metric(file)
    fixed, own_config_dir = _read_command(file.command)
    replaced = {override_key(override) for override in overrides}
    replaced |= _BUDGETS if replaced & _BUDGETS else set()
    parameters = {}
    for key, content in file.parameters.items():
        parameter = read_parameter(key, content)
        if isinstance(parameter, Choice) and len(parameter.values) == 1:
            fixed.append(f"{key}={parameter.values[0]}")
        elif override_key(key) not in replaced:
            _check_searchable(key, parameter, file.method)
            parameters[key] = parameter
    if not parameters:
        raise UsageError("no parameter is left to vary. Give one with several values.")
    fixed = [item for item in fixed if override_key(item) not in replaced] + list(overrides)
    home = {key: value for key in ("project", "entity") if (value := getattr(file, key))}
    return Sweep(
        file.method,
        file.metric,
        file.early_terminate,
        parameters,
        fixed,
        file.run_cap,
        config_dir or own_config_dir,
        home,
    )


def _read_command(command: Sequence[Any]) -> tuple[list[str], Path | None]:
    """The overrides and the config folder that the command gives to rlx."""
    words = [part for word in map(str, command) for part in _split_option(word)]
    starts = [n for n, word in enumerate(words) if word in ("${program}", "rlx")]
    arguments = iter(words[starts[0] + 1 :] if starts else words)
    overrides, config_dir = [], None
    for word in arguments:
        if word in ("--config-dir", "-cd"):
            config_dir = Path(next(arguments, "."))
        elif "=" in word or word.startswith("~"):
            overrides.append(word)
        elif word != "${args_no_hyphens}":
            raise UsageError(
                f"command: rlx cannot take {word}. After ${{program}}, list key=value overrides "
                "and then ${args_no_hyphens}."
            )
    return overrides, config_dir


def _split_option(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("-") else [word]


def _check_metric(file: _File) -> None:
    name = file.metric.name
    if name not in METRICS and not name.startswith(("learner/", "estimate/")):
        raise UsageError(
            f"metric.name: runs log no {name}.{suggest(name, METRICS)}\n"
            "Choose eval/return, train/return, eval/length or a learner/ metric."
        )
    if name.startswith(("final/", "estimate/")) and file.early_terminate:
        raise UsageError(f"early_terminate cannot use {name}, which is logged once. Remove it.")


def _check_searchable(key: str, parameter: Parameter, method: str) -> None:
    if key in ("seed", "seeds"):
        raise UsageError(
            f"parameters.{key} would search for lucky seeds. Put seeds=N in the command instead."
        )
    if method == "grid" and not isinstance(parameter, Choice):
        raise UsageError(f"parameters.{key}: a grid needs plain `values`. List them.")
