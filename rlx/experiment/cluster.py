"""Sending a grid's jobs to Slurm, as Hydra's submitit launcher is configured to.

The launcher's own code would compose each job again on its node, from YAML files that may have
changed while it queued. So its settings go to submitit directly, with the jobs as composed.
"""

import dataclasses
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from rlx.errors import UsageError
from rlx.experiment.checks import CheckedJob
from rlx.experiment.job_process import Assignment, News, run_assignment
from rlx.experiment.pool import Supervisor
from rlx.experiment.result import Result
from rlx.experiment.running import check_one_of_many, close_abandoned
from rlx.tracking.signals import stop_on_signal
from rlx.tracking.summary import SUMMARY_FILE

_LARGEST_ARRAY = 1000  # Slurm's default limit
_SECONDS_BETWEEN_LOOKS, _SECONDS_BETWEEN_QUERIES = 1.0, 20.0
_SECONDS_FOR_FILES_TO_SHOW = 60.0  # on a network file system, after a job has left the queue
_SECONDS_TO_STOP = 5.0
_REQUEUES = 3  # for a launcher with no such setting
_CANCELLED, _OUT_OF_TIME = "cancelled", "out of time"


def run_on_cluster(supervisor: Supervisor, name: str, home: Path) -> None:
    """Submit every job and wait for them. After a signal, cancels and raises KeyboardInterrupt."""
    assignments = list(iter(supervisor.next_job, None))
    if name == "slurm":
        _check_memory(max((a.checked for a in assignments), key=lambda checked: checked.memory))
    executor = _executor(name, assignments[0], home)
    has_ended = _SlurmQueue().has_ended if name == "slurm" else lambda submitted: submitted.done()
    pending: dict[Assignment, Any] = {}
    with stop_on_signal() as stop:
        try:
            for first in range(0, len(assignments), _LARGEST_ARRAY):
                array = assignments[first : first + _LARGEST_ARRAY]
                pending |= zip(array, _submit(executor, array), strict=True)
            while pending and not stop.wants_stop:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
                for assignment in list(pending):
                    if has_ended(pending[assignment]):
                        supervisor.ended(assignment, _result(assignment, pending.pop(assignment)))
                    elif _has_started(assignment):
                        supervisor.hear(assignment, News(0.0, {}, diverged=False))
        finally:
            _cancel(pending, has_ended)
    if stop.wants_stop:
        raise KeyboardInterrupt


class _SlurmQueue:
    """Notices jobs that were killed. Submitit asks Slurm's accounting, which not every site has."""

    def __init__(self) -> None:
        self._asked = self._answered = time.monotonic()
        self._last_seen: dict[str, float] = {}

    def has_ended(self, submitted: Any) -> bool:
        if submitted.paths.result_pickle.exists():
            return True
        now = time.monotonic()
        if now - self._asked >= _SECONDS_BETWEEN_QUERIES:
            self._asked = now
            command = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%i"]
            answer = subprocess.run(command, capture_output=True, text=True)
            if answer.returncode == 0:
                self._answered = now
                self._last_seen |= dict.fromkeys(answer.stdout.split(), now)
        last_seen = self._last_seen.setdefault(submitted.job_id, now)
        return self._answered - last_seen > _SECONDS_FOR_FILES_TO_SHOW


def _check_memory(checked: CheckedJob) -> None:
    """Slurm would kill the job only hours in, when its replay has filled."""
    granted = checked.job.launcher["mem_gb"]
    if granted and checked.memory > granted * 2**30:
        raise UsageError(
            f"A job's replay and values would take {checked.memory / 2**30:,.1f} GiB. Raise "
            f"hydra.launcher.mem_gb from {granted} to a few more than that."
        )


def _executor(name: str, assignment: Assignment, home: Path) -> Any:
    import submitit
    from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf

    if name == "slurm" and not shutil.which("srun"):
        raise UsageError(
            "hydra/launcher: this machine has no Slurm commands. Run on a cluster's login node, "
            "or remove the override."
        )
    job = assignment.checked.job
    settings = dict(job.launcher)
    # The grid may have been given a numbered sibling of the folder that it asked for.
    folder = Path(settings.pop("submitit_folder"))
    if folder.is_relative_to(job.sweep_directory):
        logs, *rest = folder.relative_to(job.sweep_directory).parts or [".submitit"]
        folder = home / logs
        if folder.exists():  # submitit would load any pickle that lay under a new job's number
            folder = Path(tempfile.mkdtemp(prefix="resumed-", dir=folder))
        folder = folder.joinpath(*rest)
    if "signal_delay_s" in settings:  # a short job would be warned as it starts, every time
        settings["signal_delay_s"] = min(settings["signal_delay_s"], settings["timeout_min"] * 20)
    common = {field.name for field in dataclasses.fields(BaseQueueConf)}
    requeues = {f"{name}_max_num_timeout": settings.pop("max_num_timeout", _REQUEUES)}
    executor = submitit.AutoExecutor(folder, cluster=name, **requeues)
    executor.update_parameters(
        **{
            key if key in common else f"{name}_{key}": value
            for key, value in settings.items()
            if key != "_target_"
        }
    )
    return executor


def _submit(executor: Any, assignments: list[Assignment]) -> list[Any]:
    from submitit.core.utils import FailedJobError

    try:
        return executor.map_array(_OnNode(), assignments)
    except FailedJobError as error:
        reason = " ".join(str(error).split())
        raise UsageError(f"Slurm refused the jobs: {reason}\nCheck hydra.launcher.") from None


def _has_started(assignment: Assignment) -> bool:
    return (assignment.directory / SUMMARY_FILE).exists()


def _result(assignment: Assignment, submitted: Any) -> Result:
    if submitted.paths.result_pickle.exists() and submitted.exception() is None:
        return submitted.result()
    error = f"job {submitted.job_id} was killed or could not start; see {submitted.paths.stderr}"
    return close_abandoned(assignment.checked, assignment.directory, "failed", error)


def _cancel(pending: dict[Assignment, Any], has_ended: Callable[[Any], bool]) -> None:
    for submitted in reversed(pending.values()):  # the last first, or they would start in turn
        submitted.cancel(check=False)
    started = list(filter(_has_started, pending))
    deadline = time.monotonic() + _SECONDS_TO_STOP
    while time.monotonic() < deadline and not all(has_ended(pending[a]) for a in started):
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    for assignment in started:
        close_abandoned(assignment.checked, assignment.directory, "interrupted", _CANCELLED)


class _OnNode:
    """What submitit calls. Having `checkpoint` tells it that the job can be requeued."""

    def __call__(self, assignment: Assignment) -> Result:
        from submitit.core.utils import UncompletedJobError

        checked = assignment.checked
        # The settings are frozen, but code and data may have changed in the queue: hash them now.
        # Checking it as a local job also holds it against this node's memory.
        local = dataclasses.replace(checked.job, executor=None)
        checked = dataclasses.replace(checked, sources=check_one_of_many(local).sources)
        processes = checked.workers(checked.job.launcher["cpus_per_task"] or 1)
        warnings: list[str] = []
        # Slurm's warning of the time limit. Submitit's own handler would requeue the job at once.
        requeue: Any = signal.signal(signal.SIGUSR2, lambda *_: warnings.append(_OUT_OF_TIME))
        with stop_on_signal() as stop:

            def ask(news: News) -> str | None:
                return next(iter(warnings), _CANCELLED if stop.wants_stop else None)

            result = run_assignment(Assignment(checked, assignment.directory), processes, ask)
        # The warning may also have killed a simulator's process, or a worker that was starting.
        if warnings and result.summary.status != "finished" and checked.plan.checkpoint_every != 0:
            with suppress(UncompletedJobError):  # it has been requeued as often as it may
                requeue(signal.SIGUSR2)
        if result.summary.error == _CANCELLED and "SLURM_JOB_ID" in os.environ:
            raise SystemExit(1)  # with no result, since Slurm runs a preempted job again
        return result

    def checkpoint(self, assignment: Assignment) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, assignment)
