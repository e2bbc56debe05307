"""`rlx.run`, which the command line also goes through."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from rlx.experiment.checks import check_jobs
from rlx.experiment.hydra_settings import check_hydra_overrides
from rlx.experiment.jobs import Job, compose_jobs
from rlx.experiment.requeue import directory_before_requeue, note_for_requeue
from rlx.experiment.result import Result, Results
from rlx.experiment.user_code import with_own_parts
from rlx.shell import as_words


def run(
    overrides: Sequence[str] | str = (),
    config_dir: str | PathLike[str] | None = None,
    *,
    quiet: bool = False,
    report: bool = True,
    **parts: Callable[..., Any],
) -> Any:
    """Train as `rlx` would with these overrides.

    Returns a `Result`, or a list of them, one for each job in order, when the overrides or an
    experiment describe several jobs. A grid's failed jobs are in the list, with their status.
    Raises `UsageError` for bad input. `config_dir` is a folder with more config groups. `quiet`
    hides progress and results, but not failures. `report=False` skips a grid's closing report.
    `parts` are your own classes or functions, by group, such as `env=Sim` or `target=my_rule`.
    """
    overrides = as_words(overrides)
    multirun = "-m" in overrides
    overrides = [override for override in overrides if override != "-m"]
    overrides = with_own_parts(overrides, parts)
    jobs = compose_jobs(overrides, None if config_dir is None else Path(config_dir))
    results = run_jobs(jobs, multirun, quiet, report)
    return Results(results) if multirun or len(jobs) > 1 else results[0]


def run_jobs(
    jobs: Sequence[Job], multirun: bool, quiet: bool = False, report: bool = True
) -> list[Result]:
    is_grid = multirun or len(jobs) > 1 or jobs[0].executor is not None
    check_hydra_overrides(jobs, is_grid)
    if earlier := directory_before_requeue(jobs[0]):
        from rlx.experiment.resuming import resume, withheld_overrides

        secrets = withheld_overrides(jobs[0])
        again = resume(earlier, secrets, jobs[0].config_dir, trust=True, quiet=quiet, report=report)
        return again if isinstance(again, list) else [again]
    checked = check_jobs(jobs)

    # Only now, so that bad input is refused without waiting for these.
    from rlx.experiment.directories import claim_for
    from rlx.experiment.grid import run_grid
    from rlx.experiment.running import run_alone

    if is_grid:
        return run_grid(checked, quiet, report)
    [one] = checked
    directory = claim_for(one.job)
    note_for_requeue(one.job, directory)
    return [run_alone(one, directory, quiet)]
