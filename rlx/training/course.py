"""A whole run as a stream of progress reports, for listeners to consume."""

import time
from collections.abc import Iterator

import numpy as np

from rlx.training.plan import Pause, Plan
from rlx.training.reports import Progress, Report
from rlx.training.workers import Workers


class Course:
    def __init__(self, workers: Workers, plan: Plan, n_seeds: int) -> None:
        self.workers, self.plan = workers, plan
        self.train_seconds = 0.0
        self.recent_returns = np.full(n_seeds, np.nan)

    def train(self) -> Iterator[Progress]:
        for pauses in (self.plan.interaction_pauses(), self.plan.iteration_pauses()):
            for index, pause in enumerate(pauses):
                if index == 0 and (survey := self.workers.advance(Pause(pause.unit))[0]).coverage:
                    yield self._progress(survey)
                report, seconds = self.workers.advance(pause)
                self.train_seconds += seconds
                paused = time.perf_counter()
                yield self._progress(report)
                self.train_seconds += time.perf_counter() - paused  # logging is part of the loop
                if not report.seeds["active"].any():
                    break

    def finish(self) -> Progress:
        """Evaluate the final policies."""
        return self._progress(self.workers.final_evaluation())

    def _progress(self, report: Report) -> Progress:
        if report.episodes:
            seeds = report.seeds["seed"]
            index = np.searchsorted(seeds, report.episodes["seed"])
            counts = np.bincount(index, minlength=len(seeds))
            sums = np.bincount(index, report.episodes["return"], len(seeds))
            means = sums / np.maximum(counts, 1)
            self.recent_returns = np.where(counts > 0, means, self.recent_returns)
        return Progress(report, self.train_seconds, self.recent_returns)
