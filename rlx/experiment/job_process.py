"""A process that runs one job after another, and asks as it trains whether to go on."""

import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from os import getpid
from pathlib import Path

from rlx.experiment.checks import CheckedJob
from rlx.experiment.result import Result
from rlx.experiment.running import attempt_job
from rlx.garbage import spare_the_collector
from rlx.tracking.listener import Listener
from rlx.tracking.metrics import across_seeds, with_interval
from rlx.tracking.signals import handling_stop_signals
from rlx.tracking.summary import Summary
from rlx.training.plan import Plan
from rlx.training.reports import Progress
from rlx.training.workers import follow_parent

# Libraries start a thread for each core when they load. A job raises the limit to its `threads`.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@dataclass(frozen=True, eq=False)
class Assignment:
    """A job, and the directory claimed for it."""

    checked: CheckedJob
    directory: Path


@dataclass(frozen=True)
class News:
    """Where a job stands. Between pauses it has no metrics."""

    done: float  # the share of its budget
    metrics: dict[str, float]  # under the names that W&B shows
    diverged: bool


# Hears each piece of news, and answers with a reason to stop the job there, or with None.
Ask = Callable[[News], str | None]


def run_assignment(assignment: Assignment, processes: int, ask: Ask) -> Result:
    relay = _Relay(assignment.checked.plan, ask)
    return attempt_job(assignment.checked, assignment.directory, [relay], processes)


class _Relay(Listener):
    def __init__(self, plan: Plan, ask: Ask) -> None:
        self.plan, self.ask = plan, ask

    def start(self, directory: Path, summary: Summary) -> None:
        self.summary = summary

    def update(self, progress: Progress) -> None:
        report, metrics = progress.report, across_seeds(progress)
        if report.is_final:
            metrics |= with_interval("final/return", report.evaluations["return"])
        done = 1.0 if report.is_final or report.estimates else self._share_done(progress)
        reason = self.ask(News(done, metrics, bool(report.seeds["diverged"].any())))
        if reason and done < 1:
            self.wants_stop, self.summary.error = True, reason

    def heartbeat(self, progress: Progress) -> None:
        if reason := self.ask(News(self._share_done(progress), {}, diverged=False)):
            self.wants_stop, self.summary.error = True, reason

    def _share_done(self, progress: Progress) -> float:
        plan = self.plan
        if plan.iterations:
            return progress.iteration / plan.iterations
        if plan.episodes:
            return float(progress.report.seeds["episodes"].mean()) / plan.episodes
        assert plan.steps
        return min(progress.step / plan.steps, 1.0)


class JobProcess:
    """Takes an assignment and its number of processes; sends `News`, and at last a `Result`."""

    def __init__(self) -> None:
        # Unlike multiprocessing, loky needs no `if __name__ == "__main__"` in a user's script.
        from loky.backend import get_context

        context = get_context("loky")
        self.connection, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs, getpid()), env=_ONE_THREAD)
        with handling_stop_signals(signal.SIG_IGN):  # inherited, so its imports are covered too
            self._process.start()
        self.sentinel = self._process.sentinel
        theirs.close()

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # its death shows at the next `receive`
            self.connection.send(message)

    def receive(self) -> News | Result | None:
        """None when the process has died."""
        with suppress(EOFError, ConnectionError):
            if self.connection.poll():
                return self.connection.recv()
        return None

    def end(self, patience: float = 0.0) -> int:
        """Let it exit within that many seconds, or kill it and its children. Returns its code."""
        from loky.backend.utils import kill_process_tree

        try:
            self.connection.close()
            self._process.join(patience)
        finally:
            if self._process.is_alive():
                kill_process_tree(self._process)
        return self._process.exitcode


def _work(connection: Connection, parent: int) -> None:
    follow_parent(parent)
    spare_the_collector()

    def ask(news: News) -> str | None:
        try:
            connection.send(news)
            return connection.recv()
        except (EOFError, ConnectionError):
            return "the process that started it has gone"

    with suppress(EOFError, ConnectionError):
        while True:
            assignment, processes = connection.recv()
            connection.send(run_assignment(assignment, processes, ask))
