"""Finding run directories. Nothing in them is imported or run."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import msgspec
import numpy as np

from rlx.analysis.run_tables import read_table
from rlx.errors import UsageError, listed
from rlx.tracking.summary import GRID_FILE, PRUNED, SUMMARY_FILE, Summary

TRIALS, CONFIRMATION = "trials", "confirmation"  # the two folders of a search
_MOST_JOBS_NAMED = 5

Directories = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True, eq=False)
class Run:
    directory: Path
    name: str  # its path from the folder that all the runs share, which is fit to publish
    summary: Summary

    @property
    def status(self) -> str:
        return PRUNED if self.summary.error == PRUNED else self.summary.status

    @property
    def finished(self) -> bool:
        return self.summary.status == "finished"

    @property
    def budget_axis(self) -> str:
        """What the run's length was set in."""
        trainer = self.summary.config.get("trainer", {})
        return next((unit for unit in ("iterations", "episodes") if trainer.get(unit)), "steps")

    def table(self, name: str) -> np.ndarray | None:
        return read_table(self.directory, name, is_complete=self.finished)


@dataclass
class Found:
    runs: list[Run] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # about what was left out


def find_runs(directories: Directories) -> Found:
    """Every run in or below the directories, once each, in the order of their numbers."""
    found = Found()
    paths: dict[Path, Path] = {}  # as given, by where they lead
    directories = [directories] if isinstance(directories, str | os.PathLike) else directories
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

    # os.path.commonpath refuses runs on different drives.
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    for resolved, path in paths.items():
        name = Path(*resolved.parts[max(shared - 1, 1) :]).as_posix()
        try:
            found.runs.append(Run(path, name, _read_summary(path)))
        except UsageError as error:
            if len(paths) == 1:
                raise
            found.notices.append(f"Left out: {str(error).replace(str(path), name)}")
    if not found.runs:
        raise UsageError(found.notices[-1].removeprefix("Left out: "))
    return found


class _Budget(msgspec.Struct):
    steps: float | None = None
    episodes: float | None = None
    iterations: float | None = None


def _read_summary(directory: Path) -> Summary:
    """The budget is the only part of a config that a report computes with."""
    summary = Summary.read(directory)
    try:
        msgspec.convert(summary.config.get("trainer", {}), _Budget)
    except msgspec.ValidationError as error:
        raise UsageError(
            f"{directory / SUMMARY_FILE} is damaged in config.trainer: {error}. Restore it."
        ) from None
    return summary


def _walk(folder: Path, notices: list[str], visited: set[Path]) -> Iterator[Path]:
    if (folder / SUMMARY_FILE).is_file():
        yield folder
        return
    if folder.resolve() in visited:  # a link to a folder above it
        return
    visited.add(folder.resolve())
    notices += _unstarted_jobs(folder)
    children = {p.name: p for p in folder.iterdir() if p.is_dir() and not p.name.startswith(".")}
    if TRIALS in children and CONFIRMATION in children:
        del children[TRIALS]
        notices.append(
            f"The trials of the search {folder.resolve().name} are left out, since their seeds "
            f"chose the winners. To see them, report on its {TRIALS} folder."
        )
    for name in sorted(children, key=_with_numbers):
        yield from _walk(children[name], notices, visited)


class _Job(msgspec.Struct):
    folder: str
    varied: list[str]


def _unstarted_jobs(folder: Path) -> list[str]:
    if not (folder / GRID_FILE).is_file():
        return []
    grid = folder.resolve().name
    try:
        jobs = msgspec.json.decode((folder / GRID_FILE).read_bytes(), type=list[_Job])
    except msgspec.DecodeError:
        return [f"The list of jobs in {grid} is damaged, so some may be missing here."]
    absent = [job for job in jobs if not (folder / job.folder / SUMMARY_FILE).is_file()]
    names = listed([" ".join(job.varied) or job.folder for job in absent], _MOST_JOBS_NAMED, "; ")
    notice = (
        f"Missing: {len(absent)} of the {len(jobs)} jobs of {grid} never started or were removed "
        f"({names}). rlx resume runs them."
    )
    return [notice] if absent else []


def _with_numbers(name: str) -> list[str | int]:
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", name))]
