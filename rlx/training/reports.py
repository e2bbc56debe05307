"""What training hands to its listeners. A table is a dict of equally long columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rlx.data.coverage import Coverage
from rlx.interfaces import Arrays


@dataclass
class Report:
    """News from some seeds since the last pause. A table with no news is an empty dict."""

    # One row per seed, always: seed, step, iteration, episodes, updates, active, diverged and
    # unconverged.
    seeds: Arrays
    episodes: Arrays  # seed, episode, step, return, length
    diagnostics: Arrays  # seed, step, iteration, metric, value
    evaluations: Arrays  # seed, step, iteration, final, and those of `Evaluation.by_seed`
    coverage: dict[int, Coverage] = field(default_factory=dict)  # of each seed's batch
    estimates: Arrays = field(default_factory=dict)  # seed, and what a run with no env estimates

    @property
    def is_final(self) -> bool:
        """Whether it carries the evaluation of the final policies."""
        return bool(self.evaluations and self.evaluations["final"].all())

    @classmethod
    def merge(cls, reports: Sequence["Report"]) -> "Report":
        """Rows come out in one order, however the seeds were grouped."""
        return cls(
            concatenate([report.seeds for report in reports], order=("seed",)),
            concatenate([report.episodes for report in reports], order=("step", "seed")),
            concatenate([report.diagnostics for report in reports], order=("seed",)),
            concatenate([report.evaluations for report in reports], order=("seed",)),
            {seed: found for report in reports for seed, found in report.coverage.items()},
            concatenate([report.estimates for report in reports], order=("seed",)),
        )


@dataclass
class Progress:
    """A report from all of a run's seeds, and where the run stands."""

    report: Report
    train_seconds: float  # so far, without compilation and evaluation
    recent_returns: np.ndarray  # each seed's mean over its latest episodes; NaN before the first
    eval_returns: np.ndarray  # each seed's latest evaluation, which one that has stopped keeps
    steps_per_second: float = 0.0  # since the last pause
    at_pause: bool = True  # otherwise the report says only where the seeds stand

    @property
    def step(self) -> int:
        return int(self.report.seeds["step"].max())

    @property
    def iteration(self) -> int:
        return int(self.report.seeds["iteration"].max())


def concatenate(tables: Sequence[Arrays], order: Sequence[str]) -> Arrays:
    """Stack tables, and sort the rows stably by the columns in `order`."""
    tables = [table for table in tables if table and len(table["seed"])]
    if not tables:
        return {}
    whole = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    rows = np.lexsort([whole[name] for name in reversed(order)])
    return {name: column[rows] for name, column in whole.items()}
