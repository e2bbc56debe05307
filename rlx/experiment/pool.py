"""Keeping this machine's cores busy with the jobs of a grid or a search."""

import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from multiprocessing.connection import wait
from typing import Protocol

from rlx.experiment.checks import CheckedJob, available_cores
from rlx.experiment.job_process import Assignment, JobProcess, News, run_assignment
from rlx.experiment.memory import total_memory
from rlx.experiment.result import Result
from rlx.experiment.running import close_abandoned
from rlx.tracking.signals import StopOnSignal, stop_on_signal

_INTERRUPTED = "stopped by a signal"
_SECONDS_TO_STOP = 3.0  # after a signal, for a job to hear of it
_SECONDS_TO_SAVE = 300.0  # for one that has heard, whose checkpoint may be gigabytes
_SECONDS_TO_EXIT = 30.0  # for an idle process, in which W&B may still be uploading
_MOST_HANDLES = 60 if sys.platform == "win32" else None  # that one call can wait for


class Supervisor(Protocol):
    """Decides what runs, and hears how it goes."""

    @property
    def waiting(self) -> int:
        """At most how many jobs have yet to start."""

    def next_job(self) -> Assignment | None: ...

    def hear(self, assignment: Assignment, news: News) -> str | None:
        """May answer with a reason to stop the job."""

    def ended(self, assignment: Assignment, result: Result) -> None:
        """Not called for a job that a signal cut short."""


def run_pool(supervisor: Supervisor, like: Sequence[CheckedJob]) -> None:
    """Run jobs until there are no more. After a signal, ends them and raises KeyboardInterrupt.

    The jobs in `like` set the number of processes: their `workers`, or what the cores have room
    for. With `workers=1` no process is started. No more jobs run at once than fit in memory.
    """
    configs = [checked.job.config for checked in like]
    room = max(1, available_cores() // max(config["threads"] for config in configs))
    most_jobs = max(1, total_memory() // max(checked.memory for checked in like))
    with stop_on_signal() as stop:
        pool = _Pool(supervisor, stop, most_jobs)
        if all(config["workers"] == 1 for config in configs):
            pool.run_here()
        else:
            pool.run_in_processes(max(config["workers"] or room for config in configs))
    if stop.wants_stop:
        raise KeyboardInterrupt


class _Pool:
    def __init__(self, supervisor: Supervisor, stop: StopOnSignal, most_jobs: int) -> None:
        self.supervisor, self.stop, self.most_jobs = supervisor, stop, most_jobs
        self.idle: list[JobProcess] = []
        self.busy: dict[JobProcess, tuple[Assignment, int]] = {}  # with the slots that each fills
        self.told_to_stop: set[Assignment] = set()

    def run_here(self) -> None:
        while assignment := self._next_job():
            self._ended(assignment, run_assignment(assignment, 1, partial(self._hear, assignment)))

    def run_in_processes(self, slots: int) -> None:
        try:
            self._fill(slots)
            while self.busy and not self.stop.wants_stop:
                self._listen()
                self._fill(slots)
            signalled = time.monotonic()
            while self.busy and time.monotonic() < signalled + self._patience():
                self._listen()
        finally:
            self._end_processes()

    def _patience(self) -> float:
        is_saving = any(assignment in self.told_to_stop for assignment, _ in self.busy.values())
        return _SECONDS_TO_SAVE if is_saving else _SECONDS_TO_STOP

    def _fill(self, slots: int) -> None:
        """With fewer jobs left than free slots, a job shares its seeds among several."""
        while (free := slots - sum(filled for _, filled in self.busy.values())) > 0:
            room = self.most_jobs - len(self.busy)
            share = max(1, free // max(1, min(room, self.supervisor.waiting)))
            if not (room and (assignment := self._next_job())):
                return
            checked = assignment.checked
            share = min(share, checked.workers(share * checked.job.config["threads"]))
            process = self.idle.pop() if self.idle else JobProcess()
            self.busy[process] = assignment, share
            process.send((assignment, share))

    def _listen(self) -> None:
        handles = {p: (p.connection, p.sentinel) for p in self.busy}
        wait([handle for pair in handles.values() for handle in pair][:_MOST_HANDLES], timeout=0.2)
        for process in [p for p, pair in handles.items() if wait(pair, timeout=0)]:
            assignment, message = self.busy[process][0], process.receive()
            if isinstance(message, News):
                process.send(self._hear(assignment, message))
                continue
            del self.busy[process]
            if message is None:
                error = f"its process died with code {process.end(1.0)}, perhaps short of memory"
                message = close_abandoned(assignment.checked, assignment.directory, "failed", error)
            else:
                self.idle.append(process)
            self._ended(assignment, message)

    def _end_processes(self) -> None:
        patience = _SECONDS_TO_STOP if self.stop.wants_stop else _SECONDS_TO_EXIT
        with ExitStack() as ending:  # so that another Ctrl-C skips none of them
            for process in self.idle:
                process.connection.close()
                ending.callback(process.end, patience)
            for process, (job, _) in self.busy.items():
                ending.callback(
                    close_abandoned, job.checked, job.directory, "interrupted", _INTERRUPTED
                )
                ending.callback(process.end)

    def _next_job(self) -> Assignment | None:
        return None if self.stop.wants_stop else self.supervisor.next_job()

    def _hear(self, assignment: Assignment, news: News) -> str | None:
        reason = self.supervisor.hear(assignment, news)
        if self.stop.wants_stop:
            self.told_to_stop.add(assignment)
            return reason or _INTERRUPTED
        return reason

    def _ended(self, assignment: Assignment, result: Result) -> None:
        if result.summary.error != _INTERRUPTED:
            self.supervisor.ended(assignment, result)
