"""`summary.json`: what a run was and how it went."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import msgspec

from rlx.errors import UsageError

FORMAT = 1
SUMMARY_FILE = "summary.json"

# JSON has no such numbers, so a config's are stored as YAML spells them.
_NOT_FINITE = {".inf": math.inf, "-.inf": -math.inf, ".nan": math.nan}

Status = Literal["running", "finished", "interrupted", "failed"]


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
    started: str
    overrides: list[str]
    config_dir: str | None = None
    choices: dict[str, str]
    config: dict[str, Any]
    versions: dict[str, str]
    git_commit: str | None
    sources: dict[str, str]

    def write(self, directory: Path) -> None:
        """Readers see the old file or the new one, never a part of either."""
        draft = directory / f"{SUMMARY_FILE}.part"
        stored = msgspec.structs.replace(self, config=_map_leaves(self.config, _spell_out))
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(stored)) + b"\n")
        draft.replace(directory / SUMMARY_FILE)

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
        summary.config = _map_leaves(summary.config, lambda leaf: _NOT_FINITE.get(leaf, leaf))
        return summary


class _Versioned(msgspec.Struct):
    format: int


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


def flatten(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under dotted keys, as they are written in overrides."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        nested = isinstance(value, dict)
        flat |= flatten(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def experiment_settings(config: dict[str, Any]) -> dict[str, Any]:
    """The flat settings that can change a seed's result: not which seeds ran, nor the logging."""
    incidental = ("seed", "seeds", "workers", "logger")
    return flatten({key: value for key, value in config.items() if key not in incidental})
