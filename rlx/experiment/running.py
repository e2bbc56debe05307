"""Running one checked job from start to end."""

import traceback
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from rlx.analysis.intervals import Estimate, mean_interval
from rlx.experiment.checks import CheckedJob, check_jobs
from rlx.experiment.directories import write_hydra_files
from rlx.experiment.illustration import illustrate_run
from rlx.experiment.jobs import Job
from rlx.experiment.parts import Parts
from rlx.tracking import provenance
from rlx.tracking.listener import Listener
from rlx.tracking.policy_file import save_policies
from rlx.tracking.run_directory import RunDirectory
from rlx.tracking.summary import SUMMARY_FILE, Status, Summary
from rlx.training.course import Course
from rlx.training.group import Group
from rlx.training.reports import Progress
from rlx.training.workers import Workers

LOG_FILE = "log.txt"


@dataclass(frozen=True)
class Result:
    """Where a run is, and how it went. It can be passed wherever a path is expected."""

    directory: Path
    summary: Summary

    @property
    def eval_returns(self) -> list[float]:
        """The final policy's mean return, for each seed."""
        return self.summary.eval_returns

    @property
    def score(self) -> Estimate:
        """Their mean, with its 95% interval."""
        return mean_interval(self.eval_returns)

    def __fspath__(self) -> str:
        return str(self.directory)

    def __repr__(self) -> str:
        return f"<rlx run, {self.summary.status}, score {self.score}, in {self.directory}>"


def run_job(
    checked: CheckedJob,
    directory: Path,
    listeners: Sequence[Listener] = (),
    processes: int | None = None,
) -> Result:
    """Train in a claimed directory. An error is recorded in the summary, and then raised."""
    job, plan = checked.job, checked.plan
    job.allow_imports()
    write_hydra_files(directory, job)
    summary = _new_summary(checked)
    logger = Parts(job.config, job.seeds, plan=plan).get("logger")
    record = RunDirectory()
    listeners = [record, *listeners, logger]

    def tell(progress: Progress) -> None:
        for listener in listeners:
            listener.update(progress)

    with ExitStack() as closing:
        try:
            for listener in listeners:
                listener.start(directory, summary)
                if listener is not record:
                    closing.callback(listener.close, summary)
            make_group, threads = partial(_make_group, checked), job.config["threads"]
            count = processes or checked.workers()
            with Workers(make_group, job.seeds, count, checked.group_size, threads) as workers:
                course, stopped = Course(workers, plan, len(job.seeds)), False
                try:
                    for progress in course.train():
                        tell(progress)
                        if stopped := any(listener.wants_stop for listener in listeners):
                            break
                except Exception:
                    with suppress(Exception):  # what was learned is worth keeping, if it can be
                        save_policies(directory, checked.spaces, workers.policies())
                    raise
                save_policies(directory, checked.spaces, workers.policies())
                if not stopped:
                    tell(course.finish())
            summary.status = "interrupted" if stopped else "finished"
        except BaseException as error:
            summary.status = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
            summary.error = f"{type(error).__name__}: {error}"
            raise
        finally:
            record.close(summary)  # before the others, which may read the directory
        if summary.status == "finished":
            illustrate_run(directory, summary)
    return Result(directory, summary)


def check_one_of_many(job: Job) -> CheckedJob:
    """Check a job whose overrides are known to matter, if not to it then to one of its fellows."""
    [checked] = check_jobs([replace(job, overrides=())])
    return replace(checked, job=replace(checked.job, overrides=job.overrides))


def attempt_job(
    checked: CheckedJob, directory: Path, listeners: Sequence[Listener], processes: int
) -> Result:
    """Run one job of many: its output goes to its log file, and an error into its result."""
    with (
        (directory / LOG_FILE).open("w", encoding="utf-8", buffering=1) as log,
        redirect_stdout(log),
        redirect_stderr(log),
    ):
        try:
            return run_job(checked, directory, listeners, processes)
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            return close_abandoned(checked, directory, "failed", f"{type(error).__name__}: {error}")


def close_abandoned(checked: CheckedJob, directory: Path, status: Status, error: str) -> Result:
    """Record the end of a job that could not, as when its process was killed."""
    began = (directory / SUMMARY_FILE).is_file()
    summary = Summary.read(directory) if began else _new_summary(checked)
    if summary.status == "running":
        summary.status, summary.error = status, error
        summary.write(directory)
    return Result(directory, summary)


def _make_group(checked: CheckedJob, seeds: Sequence[int]) -> Group:
    checked.job.allow_imports()
    parts = Parts(checked.job.config, seeds, plan=checked.plan)
    return Group(seeds, parts.get("agent"), parts.get("env"), checked.plan)


def _new_summary(checked: CheckedJob) -> Summary:
    job = checked.job
    return Summary(
        seeds=list(job.seeds),
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        overrides=list(job.overrides),
        config_dir=str(job.config_dir) if job.config_dir else None,
        choices=job.choices,
        config=job.config,
        versions=provenance.versions(),
        git_commit=provenance.git_commit(),
        sources=checked.sources,
    )
