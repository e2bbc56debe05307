"""`summary.json`: what a run was and how it went."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import msgspec

from rlx.errors import UsageError
from rlx.overrides import flatten, is_incidental
from rlx.tracking.files import replace_file

FORMAT = 1
SUMMARY_FILE = "summary.json"
GRID_FILE = ".hydra/jobs.json"  # what a grid set out to run
STUDY_FILE = "study.db"  # the record of a search

PRUNED = "pruned"  # the `error` of a trial that a search stopped, which is no failure
# JSON has no such numbers, so a config's are stored as YAML spells them.
_NOT_FINITE = {".inf": math.inf, "-.inf": -math.inf, ".nan": math.nan}

Status = Literal["running", "finished", "interrupted", "failed"]


class Resume(msgspec.Struct):
    time: str
    steps: int  # the total at the checkpoint that it went on from
    truncated: list[int]  # the seeds whose episode in progress could not be restored


class Summary(msgspec.Struct, kw_only=True):
    """See docs/run-format.md for each field."""

    format: int = FORMAT
    status: Status = "running"
    error: str | None = None
    seeds: list[int]
    steps: int = 0
    updates: int = 0
    train_seconds: float = 0.0
    eval_returns: list[float] = []
    diverged: dict[int, int] = {}
    unconverged: dict[int, str] = {}
    coverage: list[dict[str, Any]] = []
    estimates: dict[str, list[float | None]] = {}
    resumes: list[Resume] = []
    started: str
    overrides: list[str]
    config_dir: str | None = None
    choices: dict[str, str]
    config: dict[str, Any]
    versions: dict[str, str]
    git_commit: str | None
    sources: dict[str, str]

    def write(self, directory: Path) -> None:
        stored = msgspec.structs.replace(self, config=config_to_json(self.config))
        content = msgspec.json.format(msgspec.json.encode(stored)) + b"\n"
        replace_file(directory / SUMMARY_FILE, content)

    @classmethod
    def read(cls, directory: Path) -> "Summary":
        path = directory / SUMMARY_FILE
        if not path.is_file():
            inside = sorted(directory.glob(f"*/{SUMMARY_FILE}"))
            example = f", such as {inside[0].parent}" if inside else ""
            raise UsageError(f"{directory} has no {SUMMARY_FILE}. Give a run's directory{example}.")
        try:
            content = path.read_bytes()
            if msgspec.json.decode(content, type=_Versioned).format > FORMAT:
                raise UsageError(f"{directory} was written by a newer rlx. Upgrade to open it.")
            summary = msgspec.json.decode(content, type=cls)
        except msgspec.DecodeError as error:
            raise UsageError(f"{path} is damaged: {error}. Restore it or run again.") from None
        summary.config = config_from_json(summary.config)
        return summary


class _Versioned(msgspec.Struct):
    format: int


def config_to_json(config: dict[str, Any]) -> dict[str, Any]:
    return _map_leaves(config, _spell_out)


def config_from_json(config: dict[str, Any]) -> dict[str, Any]:
    return _map_leaves(config, lambda leaf: _NOT_FINITE.get(leaf, leaf))


def _map_leaves(node: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(node, dict):
        return {key: _map_leaves(value, change) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [_map_leaves(value, change) for value in node]
    return change(node)


def _spell_out(leaf: Any) -> Any:
    if isinstance(leaf, float) and not math.isfinite(leaf):
        return next(name for name, number in _NOT_FINITE.items() if str(number) == str(leaf))
    return leaf


def experiment_settings(config: dict[str, Any]) -> dict[str, Any]:
    """The flat settings that can change a seed's result: not which seeds ran, nor the logging."""
    settings = flatten(config).items()
    return {k: v for k, v in settings if k not in ("seed", "seeds") and not is_incidental(k)}
