"""Merging runs that differ only in their seeds, and naming what sets the rest apart."""

import json
import math
import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from rlx.analysis.discovery import Run
from rlx.overrides import is_incidental, override_key
from rlx.tracking.summary import experiment_settings

T = TypeVar("T")

# The options of `env` that stand for many envs, and the setting that says which.
NAMING_KEYS = {"gym": "env.id", "custom": "env.factory", "atari": "env.game"}
# These change what a run records, but not what it learns.
_RECORDING = ("trainer.log_every", "trainer.eval_every", "trainer.checkpoint_every")
# These change how an env is trained on, but not what its returns mean.
_HANDLING = ("env.num_envs", "env.threads", "env.life_loss", "env.clip_rewards")
_SOURCE = "source:"


@dataclass(eq=False)
class Variant:
    """The runs of one configuration of one agent, on one env."""

    runs: list[Run]
    settings: dict[str, Any]  # flat, and with the hashes of code and data under `source:NAME`
    env_name: str = ""
    env_factors: dict[str, Any] = field(default_factory=dict)  # what tells its env from namesakes
    factors: dict[str, Any] = field(default_factory=dict)  # what tells it from the others

    @property
    def env(self) -> str:
        return f"{self.env_name} {describe(self.env_factors)}".rstrip()

    @property
    def label(self) -> str:
        """The same on every env."""
        return describe(self.factors) or "default"

    @property
    def choices(self) -> dict[str, str]:
        return self.runs[0].summary.choices

    @cached_property
    def seeds(self) -> dict[int, Run]:
        """Each seed once, with the first run that finished it or, failing that, went furthest."""
        owners: dict[int, Run] = {}
        for run in sorted(
            self.runs, key=lambda run: -math.inf if run.finished else -run.summary.steps
        ):
            for seed in run.summary.seeds:
                owners.setdefault(seed, run)
        return dict(sorted(owners.items()))

    @cached_property
    def finished(self) -> dict[int, Run]:
        return {seed: run for seed, run in self.seeds.items() if run.finished}

    @cached_property
    def diverged(self) -> list[int]:
        return [seed for seed, run in self.seeds.items() if seed in run.summary.diverged]

    @cached_property
    def overridden(self) -> list[str]:
        return [override_key(item) for run in self.runs for item in run.summary.overrides]

    @property
    def commands(self) -> list[str]:
        """One for each stretch of consecutive seeds."""
        summary = self.runs[0].summary
        kept = ["--config-dir", summary.config_dir] if summary.config_dir else []
        kept += [
            override
            for override in summary.overrides
            if not is_incidental(override) and override_key(override) not in ("seed", "seeds")
        ]
        stretches = grouped(enumerate(self.seeds), lambda pair: pair[1] - pair[0])
        return [
            shlex.join(["rlx", *kept, f"seed={stretch[0][1]}", f"seeds={len(stretch)}"])
            for stretch in stretches.values()
        ]

    def value(self, key: str) -> Any:
        """A group's option, a setting, or the settings below a key. None when there is none."""
        if key in self.choices:
            return self.choices[key]
        if key in self.settings:
            return "null" if self.settings[key] is None else self.settings[key]
        prefix = f"{key}."
        below = {
            k.removeprefix(prefix): v for k, v in self.settings.items() if k.startswith(prefix)
        }
        return below or None


def group_runs(runs: Iterable[Run]) -> list[Variant]:
    """Variants in the order of their first runs."""
    described = grouped(
        ((run, _settings(run)) for run in runs), lambda pair: json.dumps(pair[1], sort_keys=True)
    )
    variants = [Variant([run for run, _ in same], same[0][1]) for same in described.values()]
    _name_envs(variants)
    _find_factors(variants)
    return variants


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Any, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def describe(factors: dict[str, Any]) -> str:
    return " ".join(f"{key}={show(value)}" for key, value in factors.items())


def show(value: Any) -> str:
    """A setting much as it is typed in an override. Values that differ are shown differently."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{show(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(show, value)) + "]"
    if isinstance(value, float):
        return f"{value:g}" if float(f"{value:g}") == value else repr(value)
    return value if isinstance(value, str) else json.dumps(value)


def differing(variants: Sequence[Variant], keys: Iterable[str]) -> list[str]:
    return [key for key in dict.fromkeys(keys) if len({show(v.value(key)) for v in variants}) > 1]


def mixed_sources(variants: Sequence[Variant]) -> list[str]:
    """The names of code and data that come in several versions."""
    hashes = {item for v in variants for item in v.runs[0].summary.sources.items()}
    return [
        name for name, same in grouped(sorted(hashes), lambda item: item[0]).items() if same[1:]
    ]


def _settings(run: Run) -> dict[str, Any]:
    settings = experiment_settings(run.summary.config)
    # `gamma=1` and `gamma=1.0` are one setting.
    return {
        key: int(value)
        if isinstance(value, float) and value.is_integer() and abs(value) < 1e9
        else value
        for key, value in settings.items()
        if key not in _RECORDING
    } | {f"{_SOURCE}{name}": digest for name, digest in run.summary.sources.items()}


def _is_task_setting(key: str) -> bool:
    return key.partition(".")[0] == "env" and key not in _HANDLING


def _name_envs(variants: Sequence[Variant]) -> None:
    """Returns are comparable only under equal env settings, so those that differ join the name."""

    def name(variant: Variant) -> str:
        option = variant.choices.get("env", "none")
        if option == "none":
            return "logged data"
        return str(variant.settings.get(NAMING_KEYS.get(option, ""), option))

    for short, same in grouped(variants, name).items():
        keys = differing(same, (key for v in same for key in v.settings if _is_task_setting(key)))
        for variant in same:
            variant.env_name = short
            variant.env_factors = _present({key: variant.value(key) for key in keys})


def _find_factors(variants: Sequence[Variant]) -> None:
    """What the user chose comes first; whatever merely follows from it is left unsaid."""
    groups = {group for variant in variants for group in variant.choices} - {"logger"}
    on_each_env = grouped(variants, lambda variant: variant.env).values()
    for key in dict.fromkeys(["agent", *(key for v in variants for key in v.overridden)]):
        if _is_task_setting(key) or key == "logger":
            continue
        several = key in groups and len({v.choices[key] for v in variants if key in v.choices}) > 1
        if several or any(differing(same, [key]) for same in on_each_env):
            # A value that was not asked for may be tuned for each env, or a whole schedule.
            defaults = [v for v in variants if key not in v.overridden and v.value(key) is not None]
            plain = key in groups or not (
                differing(defaults, [key]) or any(isinstance(v.value(key), dict) for v in defaults)
            )
            unnamed = set() if plain else set(defaults)
            for variant in variants:
                value = "default" if variant in unnamed else variant.value(key)
                variant.factors |= _present({key: value})

    # Variants that still look alike differ through a file: a preset, an edited default or code.
    for kind in ("choices", "settings"):
        for alike in _look_alikes(variants):
            keys = (key for v in alike for key in getattr(v, kind) if key != "logger")
            for key in differing(alike, keys):
                for variant in alike:
                    variant.factors |= _present({key: variant.value(key)})
    for alike in _look_alikes(variants):  # such as 1 and "1"
        for number, variant in enumerate(alike, 1):
            variant.factors["config"] = f"#{number}"
    for variant in variants:
        variant.factors = variant.factors or _present({"agent": variant.choices.get("agent")})


def _look_alikes(variants: Sequence[Variant]) -> list[list[Variant]]:
    groups = grouped(variants, lambda variant: (variant.env, variant.label))
    return [alike for alike in groups.values() if len(alike) > 1]


def _present(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
