"""Running the jobs of a grid, and ending with its report."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import import_module
from pathlib import Path

import numpy as np

from rlx.errors import UsageError
from rlx.experiment.checks import CheckedJob
from rlx.experiment.cluster import run_on_cluster
from rlx.experiment.directories import claim_for_grid, release_if_unused
from rlx.experiment.grid_file import StoredJob, write_grid_file
from rlx.experiment.job_process import Assignment, News
from rlx.experiment.overview import Overview, wandb_advice
from rlx.experiment.pool import run_pool
from rlx.experiment.requeue import note_for_requeue
from rlx.experiment.result import Result
from rlx.experiment.running import explaining_mishaps
from rlx.intervals import mean_interval
from rlx.shell import command_line
from rlx.tracking.files import exclusive
from rlx.tracking.summary import GRID_FILE


def run_grid(jobs: Sequence[CheckedJob], quiet: bool = False, report: bool = True) -> list[Result]:
    """A result for each job, in order. A signal ends the jobs and raises KeyboardInterrupt."""
    refuse_shared_wandb_run()
    home, directories = claim_for_grid([checked.job for checked in jobs])
    assignments = [Assignment(*pair) for pair in zip(jobs, directories, strict=True)]
    stored = [StoredJob.of(a.checked.job, a.directory, home) for a in assignments]
    try:
        with explaining_mishaps(home):
            write_grid_file(home, stored)
            note_for_requeue(jobs[0].job, home)
        return run_assignments(assignments, home, quiet, report)
    except (KeyboardInterrupt, UsageError):
        for directory in (*directories, home):
            release_if_unused(directory)
        if (home / GRID_FILE).exists():
            folder = command_line(home)
            advice = f"To continue: rlx resume {folder}\nFor what has ended: rlx report {folder}"
            print(advice, file=sys.stderr)
        raise


def run_assignments(
    assignments: Sequence[Assignment], home: Path, quiet: bool, report: bool
) -> list[Result]:
    jobs = [assignment.checked for assignment in assignments]
    with exclusive(home):
        with closing(Overview(len(jobs), quiet)) as overview, ThreadPoolExecutor(1) as background:
            overview.say(f"Running {len(jobs)} job{'s' * (len(jobs) > 1)} in {home}")
            grid = _Grid(assignments, overview, lambda: report and background.submit(_load_report))
            if executor := jobs[0].job.executor:
                run_on_cluster(grid, executor, home)
            else:
                run_pool(grid, like=jobs)
        lines = _write_report(home) if report else []

    results = [grid.results[assignment] for assignment in assignments]
    if not quiet:
        depth = len(assignments[0].directory.relative_to(home).parts)
        print("\n".join([*lines, *wandb_advice(home, "/".join("*" * depth))]))
    if unfinished := sum(result.summary.status != "finished" for result in results):
        print(f"{unfinished} of {len(jobs)} jobs did not finish.", file=sys.stderr)
    return results


def refuse_shared_wandb_run() -> None:
    if os.environ.get("WANDB_RUN_ID"):
        raise UsageError(
            "WANDB_RUN_ID is set, which would merge every job into one W&B run. "
            "Unset it; under `wandb agent`, give a command that runs one job."
        )


class _Grid:
    """Hands out a fixed list of jobs: the longest first, so that the cores finish together."""

    def __init__(
        self,
        assignments: Sequence[Assignment],
        overview: Overview,
        use_spare_core: Callable[[], object],
    ) -> None:
        self.queue = sorted(assignments, key=_size, reverse=True)
        self.overview, self.total = overview, len(assignments)
        self.use_spare_core = use_spare_core
        self.results: dict[Assignment, Result] = {}

    @property
    def waiting(self) -> int:
        return len(self.queue)

    def next_job(self) -> Assignment | None:
        return self.queue.pop(0) if self.queue else None

    def hear(self, assignment: Assignment, news: News) -> None:
        self.overview.advance(assignment.directory, news.done)

    def ended(self, assignment: Assignment, result: Result) -> None:
        self.results[assignment] = result
        if not self.queue and len(self.results) < self.total:
            self.use_spare_core()
        summary = result.summary
        outcome = str(result.score) if summary.eval_returns else summary.status
        if summary.status == "interrupted":
            outcome += f": {summary.error}"
        if estimated := summary.estimates.get("fqe_return"):
            outcome = f"an estimated {mean_interval(np.array(estimated, float))}"
        if summary.unconverged:
            outcome += ", without converging"
        if summary.diverged:
            outcome += f", with {len(summary.diverged)} of {len(summary.seeds)} seeds diverged"
        self.overview.end(" ".join(assignment.checked.job.varied) or "job", result, outcome)


def _size(assignment: Assignment) -> int:
    checked = assignment.checked
    return len(checked.job.seeds) * (checked.plan.steps or 0)


def _load_report() -> None:
    """A third of a report's time, which can pass while the last jobs run."""
    for name in ("rlx.analysis.report", "rlx.analysis.figures", "matplotlib.backends.backend_pdf"):
        import_module(name)


def _write_report(home: Path) -> list[str]:
    from rlx.analysis.report import write_report

    report = write_report([home], home / "report")
    return [f"\n{report.table}", f"Report: {report.index}"]
