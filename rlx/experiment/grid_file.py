"""The list of a grid's jobs, from which those that never started can be resumed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from rlx.errors import UsageError
from rlx.experiment.jobs import Job
from rlx.tracking.credentials import Credentials
from rlx.tracking.files import replace_file
from rlx.tracking.summary import GRID_FILE, Summary, config_from_json, config_to_json


class StoredJob(msgspec.Struct):
    config: dict[str, Any]
    choices: dict[str, str]
    overrides: list[str]
    config_dir: str | None
    folder: str = "."  # within the grid's
    varied: list[str] = []
    executor: str | None = None

    @classmethod
    def of(cls, job: Job, directory: Path, home: Path) -> "StoredJob":
        credentials = Credentials(job.config)
        return cls(
            config_to_json(credentials.without(job.config)),
            job.choices,
            credentials.without_in_overrides(job.overrides),
            str(job.config_dir) if job.config_dir else None,
            directory.relative_to(home).as_posix(),
            credentials.without_in_overrides(job.varied),
            job.executor,
        )

    @classmethod
    def begun(cls, summary: Summary, planned: "StoredJob | None" = None) -> "StoredJob":
        """A run's own record is the later one, since a resume may have changed it."""
        place = (planned.folder, planned.varied, planned.executor) if planned else ()
        return cls(summary.config, summary.choices, summary.overrides, summary.config_dir, *place)

    def extensions_since(self, summary: Summary) -> dict[str, int]:
        """A longer budget that the grid was given, but this job has not begun."""
        wanted, own = self.config["trainer"], summary.config["trainer"]
        units = (unit for unit in ("steps", "iterations") if (wanted[unit] or 0) > (own[unit] or 0))
        return {f"trainer.{unit}": wanted[unit] for unit in units}


def write_grid_file(home: Path, jobs: Sequence[StoredJob]) -> None:
    replace_file(home / GRID_FILE, msgspec.json.encode(jobs))


def read_grid_file(home: Path) -> list[StoredJob]:
    try:
        jobs = msgspec.json.decode((home / GRID_FILE).read_bytes(), type=list[StoredJob])
    except msgspec.DecodeError as error:
        raise UsageError(f"{home / GRID_FILE} is damaged: {error}. Resume each job.") from None
    for job in jobs:
        if home.resolve() not in (home / job.folder).resolve().parents:
            raise UsageError(f"{home / GRID_FILE} names a job outside {home}. Resume each job.")
        job.config = config_from_json(job.config)
    return jobs
