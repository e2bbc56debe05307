"""Running one checked job from start to end."""

import errno
import sys
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from rlx.errors import UsageError
from rlx.experiment.checks import CheckedJob, check_jobs
from rlx.experiment.directories import release_if_unused, write_hydra_files
from rlx.experiment.illustration import illustrate_run
from rlx.experiment.jobs import Job
from rlx.experiment.parts import Parts
from rlx.experiment.result import Result
from rlx.experiment.summaries import continued_summary, new_summary
from rlx.experiment.trust import outside_code
from rlx.shell import command_line
from rlx.tracking.checkpoints import Checkpoint, CheckpointWriter, discard_after, nothing_to_extend
from rlx.tracking.closing import ClosingSummary
from rlx.tracking.credentials import Credentials
from rlx.tracking.files import InUse, exclusive
from rlx.tracking.listener import Listener
from rlx.tracking.progress import ProgressDisplay
from rlx.tracking.run_directory import RunDirectory
from rlx.tracking.signals import stop_on_signal
from rlx.tracking.summary import GRID_FILE, SUMMARY_FILE, Status, Summary
from rlx.training.course import Course
from rlx.training.group import Group
from rlx.training.reports import Progress, Report
from rlx.training.workers import Workers, group_seeds

LOG_FILE = "log.txt"
_NO_HEADWAY = (
    "No headway since the checkpoint: an evaluation starts again each time that a run resumes. "
    "Give it enough time at one go, as with a longer Slurm time limit."
)


def run_job(
    checked: CheckedJob,
    directory: Path,
    listeners: Sequence[Listener] = (),
    processes: int | None = None,
) -> Result:
    """Train in a claimed directory, going on with any run that it holds.

    An error is recorded in the summary, and then raised.
    """
    job = checked.job
    job.allow_imports()
    with explaining_mishaps(directory), exclusive(directory), ExitStack() as closing:
        checkpoint, summary = _starting_point(checked, directory)
        record = RunDirectory(checkpoint.marks if checkpoint else None)
        listeners = [*listeners, Parts(job.config, job.seeds, plan=checked.plan).get("logger")]
        try:
            record.start(directory, summary)
            write_hydra_files(directory, summary)
            for listener in listeners:
                listener.start(directory, summary)
                closing.callback(listener.close, summary)
            is_complete = _train(checked, checkpoint, record, listeners, processes)
            summary.status = "finished" if is_complete else "interrupted"
        except BaseException as error:
            summary.status = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
            summary.error = Credentials(job.config).scrub(f"{type(error).__name__}: {error}")
            raise
        finally:
            record.close(summary)  # before the others, which may read the directory
        if is_complete:
            illustrate_run(directory, msgspec.structs.replace(summary, config=job.config))
    return Result(directory, summary)


def _starting_point(checked: CheckedJob, directory: Path) -> tuple[Checkpoint | None, Summary]:
    if not (directory / SUMMARY_FILE).is_file():
        return None, new_summary(checked)
    earlier, checkpoint = Summary.read(directory), Checkpoint.latest(directory)
    if checkpoint is None:
        if earlier.status == "finished":
            raise nothing_to_extend(directory)
        print(f"{directory} has no checkpoint, so it starts again.", file=sys.stderr)
    summary = continued_summary(checked, earlier) if checkpoint else new_summary(checked)
    discard_after(checkpoint, directory)
    return checkpoint, summary


def _train(
    checked: CheckedJob,
    checkpoint: Checkpoint | None,
    record: RunDirectory,
    listeners: Sequence[Listener],
    processes: int | None,
) -> bool:
    """Returns whether the run came to its end."""
    job, count = checked.job, processes or checked.workers()

    def goes_on(progress: Progress) -> bool:
        for listener in (record, *listeners):
            (listener.update if progress.at_pause else listener.heartbeat)(progress)
        stops = any(listener.wants_stop for listener in listeners)
        if stops and not progress.at_pause and _work_done(progress.report) == resumed_at:
            print(_NO_HEADWAY, file=sys.stderr)
        return not stops

    groups = checkpoint.groups if checkpoint else group_seeds(job.seeds, count, checked.group_size)
    make_group = partial(_make_group, checked, checkpoint is not None)
    with Workers(make_group, groups, count, job.config["threads"]) as workers:
        course = Course(workers, checked.plan, len(job.seeds))
        resumed_at = _restore(course, checkpoint, record.summary) if checkpoint else None
        writer = CheckpointWriter(course, record, checked.spaces)
        try:
            for progress in course.train():
                if not goes_on(progress):
                    writer.save()
                    return False
                if writer.is_due():
                    writer.save()
        except Exception:
            with suppress(Exception):  # what was learned is worth keeping, if it can be
                writer.save_policies()
            raise
        writer.save()
        for progress in course.finish():
            if not goes_on(progress) and not progress.at_pause:
                return False
        writer.keep_latest()
    return True


def _restore(course: Course, checkpoint: Checkpoint, summary: Summary) -> tuple[int, int]:
    """Returns the work that had been done."""
    course.load_state_dict(checkpoint.course)
    resume = summary.resumes[-1]
    resume.truncated = course.workers.restore(checkpoint.folder)
    resume.steps, iterations = _work_done(course.workers.report(None))
    if resume.truncated:
        print(
            f"The episodes in progress of {len(resume.truncated)} of {len(summary.seeds)} seeds "
            "could not be restored. They end as truncations, and are not scored.",
            file=sys.stderr,
        )
    return resume.steps, iterations


def _work_done(report: Report) -> tuple[int, int]:
    return int(report.seeds["step"].sum()), int(report.seeds["iteration"].sum())


@contextmanager
def explaining_mishaps(directory: Path) -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        cause = "A worker process died, perhaps short of memory."
        raise UsageError(f"{cause} To continue: {_resume_command(directory)}") from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        grids = [home for home in (directory, *directory.parents) if (home / GRID_FILE).is_file()]
        began = grids or [directory] * (directory / SUMMARY_FILE).is_file()
        then = f"continue: {_resume_command(began[0])}" if began else "repeat the command."
        raise UsageError(f"The disk is full. Make room, and then {then}") from None


def _resume_command(directory: Path) -> str:
    return command_line("rlx", "resume", directory)


def run_alone(checked: CheckedJob, directory: Path, quiet: bool) -> Result:
    """Run a job that has the terminal to itself."""
    flags = ["--trust"] * bool(outside_code(checked.job.config))
    closing = ClosingSummary(checked.plan.eval_episodes, checked.eval_cap, flags)
    display = [] if quiet else [closing, ProgressDisplay(checked.plan)]
    try:
        with stop_on_signal() as stop:
            return run_job(checked, directory, [*display, stop])
    finally:
        release_if_unused(directory)


def check_one_of_many(job: Job) -> CheckedJob:
    """Check a job whose overrides are known to matter, if not to it then to one of its fellows."""
    [checked] = check_jobs([replace(job, overrides=())])
    return replace(checked, job=replace(checked.job, overrides=job.overrides))


def attempt_job(
    checked: CheckedJob, directory: Path, listeners: Sequence[Listener], processes: int
) -> Result:
    """Run one job of many: its output goes to its log file, and an error into its result."""
    open_log = partial((directory / LOG_FILE).open, "a", encoding="utf-8", buffering=1)
    try:
        with (
            explaining_mishaps(directory),
            open_log() as log,
            redirect_stdout(log),
            redirect_stderr(log),
        ):
            return run_job(checked, directory, listeners, processes)
    except (Exception, SystemExit) as error:
        scrub, trace = Credentials(checked.job.config).scrub, traceback.format_exc()
        with suppress(OSError), open_log() as log:  # the disk may be full
            print(scrub(trace), file=log)
        cause = scrub(f"{type(error).__name__}: {error}")
        return close_abandoned(checked, directory, "failed", cause)


def close_abandoned(checked: CheckedJob, directory: Path, status: Status, error: str) -> Result:
    """Record the end of a job that could not, as when its process was killed."""
    began = (directory / SUMMARY_FILE).is_file()
    summary = Summary.read(directory) if began else new_summary(checked)
    was_running = summary.status == "running"
    if was_running or (status == "failed" and summary.status != "failed"):
        summary.status, summary.error = status, error
    if was_running:
        with suppress(InUse, OSError), exclusive(directory):
            summary.write(directory)
    return Result(directory, summary)


def _make_group(checked: CheckedJob, is_past_init: bool, seeds: Sequence[int]) -> Group:
    checked.job.allow_imports()
    parts = Parts(checked.job.config, seeds, plan=checked.plan, is_past_init=is_past_init)
    # Were the parts to hold an agent that holds them, its memory would outlast the job.
    return Group(seeds, parts.make("agent"), parts.get("env"), checked.plan)
