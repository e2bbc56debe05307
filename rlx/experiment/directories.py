"""Claiming a directory for a run, so that no run overwrites another."""

import itertools
from pathlib import Path

import yaml

from rlx.errors import UsageError
from rlx.experiment.jobs import Job

_HYDRA_FOLDER = ".hydra"


def claim(wanted: Path, chosen_by: str | None) -> Path:
    """Take `wanted`. If it is in use: a numbered sibling, or an error if an override chose it."""
    for attempt in itertools.count(1):
        directory = wanted if attempt == 1 else wanted.with_name(f"{wanted.name}-{attempt}")
        try:
            directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            key = chosen_by or "hydra.run.dir"
            raise UsageError(f"Cannot create {directory}: {error.strerror}. Set {key}.") from None
        try:
            (directory / _HYDRA_FOLDER).mkdir()  # atomic, so only one process succeeds
        except FileExistsError:
            if chosen_by:
                raise UsageError(
                    f"{directory} already holds a run. Set {chosen_by} to a new folder."
                ) from None
        else:
            break
    return directory


def claim_for(job: Job) -> Path:
    return claim(job.directory, "hydra.run.dir" if "hydra.run.dir" in job.overridden_keys else None)


def write_hydra_files(directory: Path, job: Job) -> None:
    for name, content in (("config", job.config), ("overrides", list(job.overrides))):
        text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
        (directory / _HYDRA_FOLDER / f"{name}.yaml").write_text(text, encoding="utf-8")
