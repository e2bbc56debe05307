"""A whole run as a stream of progress reports, for listeners to consume."""

import time
from collections.abc import Iterator

import numpy as np

from rlx.kernels import compile_seconds
from rlx.state import Stateful
from rlx.training.plan import Pause, Plan
from rlx.training.reports import Progress, Report
from rlx.training.workers import Workers

_SECONDS_BETWEEN_HEARTBEATS = 1.0


class Course(Stateful):
    """Yields at each pause, and about every second in between. It can be saved at any of them."""

    stateful: tuple[str, ...] = ("phase", "reached", "train_seconds", "recent_returns")
    stateful += ("eval_returns", "steps_at_pause", "seconds_at_pause")

    def __init__(self, workers: Workers, plan: Plan, n_seeds: int) -> None:
        self.workers, self.plan = workers, plan
        self.phase, self.reached = 0, -1  # interaction and then iteration; its last pause's count
        self.train_seconds = 0.0
        self.recent_returns, self.eval_returns = np.full((2, n_seeds), np.nan)
        self.steps_at_pause, self.seconds_at_pause = 0, 0.0
        self.checkpoint_due = False

    def train(self) -> Iterator[Progress]:
        for progress in self._phases():
            paused = time.perf_counter()
            yield progress
            self.train_seconds += time.perf_counter() - paused  # logging is part of the loop

    def finish(self) -> Iterator[Progress]:
        """Evaluate the final policies."""
        pause = Pause("final", evaluate=bool(self.plan.eval_episodes))
        while not self.workers.work(pause, _SECONDS_BETWEEN_HEARTBEATS)[0]:
            yield self._heartbeat()
        yield self._progress(self.workers.report(pause))

    def _phases(self) -> Iterator[Progress]:
        for phase, pauses in enumerate((self.plan.interaction_pauses, self.plan.iteration_pauses)):
            if phase < self.phase:
                continue
            for pause in pauses(after=self.reached if phase == self.phase else -1):
                yield from self._reach(phase, pause)
                if self.phase > phase:
                    break

    def _reach(self, phase: int, pause: Pause) -> Iterator[Progress]:
        while True:
            arrived, seconds = self.workers.work(pause, _SECONDS_BETWEEN_HEARTBEATS)
            self.train_seconds += seconds
            if arrived:
                break
            yield self._heartbeat()
        self.phase, self.reached = phase, pause.count
        self.checkpoint_due |= pause.checkpoint
        if pause.count == 0:
            if (survey := self.workers.report(pause)).coverage:
                yield self._progress(survey)
        elif pause.log or pause.evaluate:
            started = time.perf_counter() - compile_seconds()
            report = self.workers.report(pause)
            self.train_seconds += time.perf_counter() - compile_seconds() - started
            if not report.seeds["active"].any():
                self.phase, self.reached = phase + 1, -1
            yield self._progress(report)
        else:
            yield self._heartbeat()

    def _heartbeat(self) -> Progress:
        returns = self.recent_returns, self.eval_returns
        return Progress(self.workers.report(None), self.train_seconds, *returns, at_pause=False)

    def _progress(self, report: Report) -> Progress:
        seeds = report.seeds["seed"]
        if report.episodes:
            index = np.searchsorted(seeds, report.episodes["seed"])
            counts = np.bincount(index, minlength=len(seeds))
            sums = np.bincount(index, report.episodes["return"], len(seeds))
            means = sums / np.maximum(counts, 1)
            self.recent_returns = np.where(counts > 0, means, self.recent_returns)
        if evaluations := report.evaluations:
            self.eval_returns = self.eval_returns.copy()
            self.eval_returns[np.searchsorted(seeds, evaluations["seed"])] = evaluations["return"]
        steps, seconds = int(report.seeds["step"].sum()), self.train_seconds
        taken = steps - self.steps_at_pause
        speed = taken and taken / (seconds - self.seconds_at_pause)
        self.steps_at_pause, self.seconds_at_pause = steps, seconds
        return Progress(report, seconds, self.recent_returns, self.eval_returns, speed)
