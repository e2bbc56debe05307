"""`rlx.run`, which the command line also goes through."""

import shlex
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from rlx.experiment.checks import check_jobs
from rlx.experiment.directories import claim_for
from rlx.experiment.grid import run_grid
from rlx.experiment.jobs import Job, compose_jobs
from rlx.experiment.running import Result, run_job
from rlx.tracking.progress import ProgressDisplay


def run(overrides: Sequence[str] | str = (), config_dir: str | PathLike[str] | None = None) -> Any:
    """Train as `rlx` would with these overrides.

    Returns a `Result`, or a list of them when the overrides or an experiment describe a grid.
    Raises `UsageError` for bad input. `config_dir` is a folder with more config groups.
    """
    overrides = shlex.split(overrides) if isinstance(overrides, str) else overrides
    jobs = compose_jobs(overrides, None if config_dir is None else Path(config_dir))
    return run_grid(check_jobs(jobs)) if len(jobs) > 1 else run_single(jobs[0])


def run_single(job: Job) -> Result:
    [checked] = check_jobs([job])
    return run_job(checked, claim_for(job), [ProgressDisplay(checked.plan)])
