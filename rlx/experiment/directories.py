"""Claiming a directory for a run, so that no run overwrites another."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import yaml

from rlx.errors import UsageError
from rlx.experiment.jobs import Job
from rlx.pictures import PICTURES_FOLDER
from rlx.tracking.checkpoints import CHECKPOINTS_FOLDER
from rlx.tracking.files import LOCK_FILE, replace_file
from rlx.tracking.policy_file import POLICY_FILE
from rlx.tracking.run_directory import LOGS, SEEDS_FILE
from rlx.tracking.summary import GRID_FILE, SUMMARY_FILE, Summary

HYDRA_FOLDER = ".hydra"


def claim(wanted: Path, chosen_by: str | None) -> Path:
    """Take `wanted`. If it is in use: a numbered sibling, or an error if an override chose it."""
    for attempt in itertools.count(1):
        directory = wanted if attempt == 1 else wanted.with_name(f"{wanted.name}-{attempt}")
        try:
            directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            key = chosen_by or "hydra.run.dir"
            raise UsageError(f"Cannot create {directory}: {error.strerror}. Set {key}.") from None
        if not (directory / HYDRA_FOLDER).exists():
            _refuse_to_overwrite(directory, chosen_by or "hydra.run.dir")
        try:
            (directory / HYDRA_FOLDER).mkdir()  # atomic, so only one process succeeds
        except FileExistsError:
            if chosen_by:
                raise UsageError(
                    f"{directory} already holds a run. Set {chosen_by} to a new folder, or "
                    "continue that one with rlx resume."
                ) from None
        else:
            break
    return directory


def claim_for(job: Job) -> Path:
    return claim(job.directory, _if_overridden("hydra.run.dir", job))


def claim_for_grid(jobs: Sequence[Job]) -> tuple[Path, list[Path]]:
    """The grid's folder, and each job's inside it."""
    first, places = jobs[0], set()
    for job in jobs:
        place = job.subdirectory
        if job.sweep_directory != first.sweep_directory:
            raise UsageError(
                "hydra.sweep.dir differs between jobs. Put what varies in hydra.sweep.subdir."
            )
        if place in places or place.is_absolute() or ".." in place.parts or not place.parts:
            raise UsageError(
                f"hydra.sweep.subdir gives {place}, which is not a job's own folder inside the "
                "grid's. Use a relative path that includes ${hydra.job.num}."
            )
        places.add(place)
    home = claim(first.sweep_directory, _if_overridden("hydra.sweep.dir", first))
    return home, [claim(home / job.subdirectory, "hydra.sweep.subdir") for job in jobs]


def release_if_unused(directory: Path) -> None:
    """Give up a claim under which no run began, so that the command can be repeated."""
    if not any(directory.rglob(SUMMARY_FILE)):
        for own in (LOCK_FILE, GRID_FILE):
            (directory / own).unlink(missing_ok=True)
        with suppress(OSError):  # only empty folders are removed
            (directory / HYDRA_FOLDER).rmdir()
            directory.rmdir()


def write_hydra_files(directory: Path, summary: Summary) -> None:
    (directory / HYDRA_FOLDER).mkdir(exist_ok=True)
    for name, content in (("config", summary.config), ("overrides", summary.overrides)):
        text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
        replace_file(directory / HYDRA_FOLDER / f"{name}.yaml", text.encode())


def _refuse_to_overwrite(directory: Path, key: str) -> None:
    folders = (CHECKPOINTS_FOLDER, PICTURES_FOLDER, "report")
    for name in (SUMMARY_FILE, POLICY_FILE, SEEDS_FILE, *LOGS, *folders):
        if (directory / name).exists():
            raise UsageError(f"{directory / name} could be overwritten. Set {key} to a new folder.")


def _if_overridden(key: str, job: Job) -> str | None:
    return key if key in job.overridden_keys else None
