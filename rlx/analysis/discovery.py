"""Finding run directories, and reading their tables. Nothing in them is imported or run."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rlx.errors import UsageError
from rlx.tracking.summary import SUMMARY_FILE, Summary

_TRIALS, _CONFIRMATION = "trials", "confirmation"


@dataclass(frozen=True, eq=False)
class Run:
    directory: Path
    name: str  # its path from the folder that all the runs share, which is fit to publish
    summary: Summary

    @property
    def finished(self) -> bool:
        return self.summary.status == "finished"

    @property
    def budget_axis(self) -> str:
        """What the run's length was set in."""
        trainer = self.summary.config.get("trainer", {})
        return next((unit for unit in ("iterations", "episodes") if trainer.get(unit)), "steps")

    def table(self, name: str) -> np.ndarray | None:
        """A CSV file as a structured array, less any half-written last line. None when empty."""
        path = self.directory / f"{name}.csv"
        if not path.is_file():
            return None
        try:
            lines = path.read_text(encoding="utf-8-sig").split("\n")[:-1]
            if not any(lines[1:]):
                return None
            columns = lines[0].replace('"', "").split(",")
            if missing := [column for column in _NEEDED[name] if column not in columns]:
                raise ValueError(f"its first line names no column {missing[0]}")
            dtype = [(column, object if column == "metric" else float) for column in columns]
            return np.loadtxt(lines[1:], dtype, None, ",", ndmin=1, quotechar='"')
        except ValueError as error:
            cause = str(error).partition("; use `usecols`")[0].rstrip(".")
            raise UsageError(f"{path} is damaged: {cause}. Restore it or run again.") from None


_NEEDED = {
    "episodes": ("seed", "episode", "step", "return", "length"),
    "evaluations": ("seed", "step", "iteration", "return", "length"),
    "diagnostics": ("seed", "step", "iteration", "metric", "value"),
    "timing": ("step", "iteration", "train_seconds"),
}


@dataclass
class Found:
    runs: list[Run] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # about what was left out


def find_runs(directories: Iterable[str | os.PathLike[str]]) -> Found:
    """Every run in or below the directories, once each, in the order of their numbers."""
    found = Found()
    paths: dict[Path, Path] = {}  # as given, by where they lead
    roots = [Path(directory) for directory in directories]
    if not roots:
        raise UsageError("No directory was given. Name a run, or a folder of runs.")
    for root in roots:
        if not root.is_dir():
            raise UsageError(f"{root} is not a folder. Name a run, or a folder of runs.")
        inside = {path.resolve(): path for path in _walk(root, found.notices, set())}
        if not inside:
            raise UsageError(f"{root} holds no {SUMMARY_FILE}. Name a run, or a folder of runs.")
        paths |= inside

    shared = Path(os.path.commonpath([path.parent for path in paths])).parent
    for resolved, path in paths.items():
        name = resolved.relative_to(shared).as_posix()
        try:
            found.runs.append(Run(path, name, Summary.read(path)))
        except UsageError as error:
            if len(paths) == 1:
                raise
            found.notices.append(f"Left out: {str(error).replace(str(path), name)}")
    if not found.runs:
        raise UsageError(found.notices[-1].removeprefix("Left out: "))
    return found


def _walk(folder: Path, notices: list[str], visited: set[Path]) -> Iterator[Path]:
    if (folder / SUMMARY_FILE).is_file():
        yield folder
        return
    if folder.resolve() in visited:  # a link to a folder above it
        return
    visited.add(folder.resolve())
    children = {p.name: p for p in folder.iterdir() if p.is_dir() and not p.name.startswith(".")}
    if _TRIALS in children and _CONFIRMATION in children:
        del children[_TRIALS]
        notices.append(
            f"The trials of the search {folder.resolve().name} are left out, since their seeds "
            f"chose the winners. To see them, report on its {_TRIALS} folder."
        )
    for name in sorted(children, key=_with_numbers):
        yield from _walk(children[name], notices, visited)


def _with_numbers(name: str) -> list[str | int]:
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", name))]
