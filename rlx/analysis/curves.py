"""Each seed's recorded metrics, as scores and as curves on a common grid."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from rlx.analysis.discovery import Run
from rlx.analysis.variants import grouped

T = TypeVar("T")
EVAL_RETURN, EVAL_CAPPED, TRAIN_RETURN = "eval/return", "eval/capped", "train/return"
LEARNER = "learner/"  # begins the names of diagnostics
ESTIMATE = "estimate/"  # begins the names of what a run with no env gives in place of a return
AXES = ("steps", "episodes", "iterations", "time")

_TABLES = {"eval": "evaluations", "train": "episodes", "learner": "diagnostics"}
_BINS, _EPISODE_BINS, _MOST_POINTS = 50, 100, 200
_FINAL_SHARE = 0.1


class Trace(NamedTuple):
    """One seed's values along an axis. An episode's value holds over the span that it took."""

    x: np.ndarray
    y: np.ndarray
    held: bool

    def on(self, grid: np.ndarray) -> np.ndarray:
        """A seed that stopped early keeps its last value, so that no curve is of survivors."""
        return self._means(np.append(0, grid)) if self.held else np.interp(grid, self.x, self.y)

    def area(self, end: float) -> float:
        """The area under the curve, divided by its width."""
        if self.held:
            return float(self._means(np.array([0, end]))[0])
        if not np.isfinite(self.y[-1]) or end <= self.x[0]:
            return float(self.y[-1])
        x, y = np.append(self.x, end), np.append(self.y, self.y[-1])
        return float(np.trapezoid(y, x) / (end - x[0]))

    def final(self) -> float:
        """Episodes are noisy, so theirs is the mean over the last tenth."""
        edges = self.x[-1] * np.array([1 - _FINAL_SHARE, 1])
        return float(self._means(edges)[0] if self.held else self.y[-1])

    def _means(self, edges: np.ndarray) -> np.ndarray:
        x = np.append(0, self.x)
        integral = np.interp(edges, x, np.append(0, np.cumsum(self.y * np.diff(x))))
        return np.diff(integral + self.y[-1] * np.maximum(edges - x[-1], 0)) / np.diff(edges)


class Records:
    """The tables of one run, each read when first needed."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._tables: dict[str, np.ndarray | None] = {}

    def metrics(self) -> list[str]:
        names = [
            f"{prefix}/{column}"
            for column in ("return", "length")
            for prefix in ("train", "eval")
            if self._table(_TABLES[prefix]) is not None
        ]
        names += [EVAL_CAPPED] * (EVAL_RETURN in names)
        rows = self._table("diagnostics")
        names += [] if rows is None else [f"{LEARNER}{name}" for name in sorted({*rows["metric"]})]
        return names + [f"{ESTIMATE}{name}" for name in self.run.summary.estimates]

    def summarised(self, metric: str) -> dict[int, float]:
        """The final return, or an estimate, which the summary holds for each seed."""
        summary = self.run.summary
        estimates = summary.estimates.get(metric.removeprefix(ESTIMATE), [])
        scores = summary.eval_returns if metric == EVAL_RETURN else estimates
        return {seed: x for seed, x in zip(summary.seeds, scores, strict=False) if x is not None}

    def capped(self) -> dict[int, float]:
        if (rows := self._table("evaluations")) is None:
            return {}
        final = rows[rows["final"] == 1]
        return dict(zip(final["seed"].tolist(), final["capped"].tolist(), strict=True))

    def traces(self, metric: str, axis: str) -> dict[int, Trace]:
        prefix, _, column = metric.partition("/")
        rows = self._table(_TABLES[prefix]) if prefix in _TABLES else None
        if rows is not None and prefix == "learner":
            rows, column = rows[rows["metric"] == column], "value"
        if rows is None or column not in (rows.dtype.names or ()):
            return {}
        x = self._positions(rows, axis)
        placed = x > 0  # not NaN
        x, y, held = x[placed], rows[column][placed], prefix == "train"
        return {seed: Trace(x[at], y[at], held) for seed, at in _by_seed(rows["seed"][placed])}

    def _positions(self, rows: np.ndarray, axis: str) -> np.ndarray:
        """Where each row lies on the axis; NaN for a row from the other phase of the run."""
        names, step = rows.dtype.names or (), rows["step"]
        iteration = rows["iteration"] if "iteration" in names else np.zeros(len(rows))
        if axis == "iterations":
            return iteration
        if axis == "time":
            return self._seconds(step, iteration)
        if axis == "episodes" and "episode" in names:
            return rows["episode"]
        x = step if axis == "steps" else np.zeros(len(rows))
        if axis == "episodes":
            for seed, at in _by_seed(rows["seed"]):
                x[at] = np.searchsorted(self._episode_ends.get(seed, []), step[at], "right")
        return np.where(iteration == 0, x, np.nan)

    def _seconds(self, step: np.ndarray, iteration: np.ndarray) -> np.ndarray:
        """Seeds train together, so each is given an equal share of the run's time."""
        timing = self._table("timing")
        if timing is None:
            return np.full(len(step), np.nan)
        first, second = timing[timing["iteration"] == 0], timing[timing["iteration"] > 0]
        acting = np.append(0, first["train_seconds"])
        iterating = np.append(acting[-1], second["train_seconds"])
        return np.where(
            iteration == 0,
            np.interp(step, np.append(0, first["step"]), acting),
            np.interp(iteration, np.append(0, second["iteration"]), iterating),
        ) / len(self.run.summary.seeds)

    @cached_property
    def _episode_ends(self) -> dict[int, np.ndarray]:
        return {seed: trace.x for seed, trace in self.traces(TRAIN_RETURN, "steps").items()}

    def _table(self, name: str) -> np.ndarray | None:
        if name not in self._tables:
            self._tables[name] = self.run.table(name)
        return self._tables[name]


class History:
    """What some seeds recorded, each taken from the run that stands for it."""

    def __init__(self, owners: Mapping[int, Run]) -> None:
        self.owners = owners
        self._records = [Records(run) for run in grouped(owners, owners.__getitem__)]
        self.budget_axis = self._records[0].run.budget_axis if owners else "steps"

    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for records in self._records for name in records.metrics()))

    def traces(self, metric: str, axis: str) -> dict[int, Trace]:
        return self._by_owner(lambda records: records.traces(metric, axis))

    def capped(self) -> dict[int, float]:
        """The share of each seed's final evaluation episodes that a time limit ended."""
        return self._by_owner(Records.capped)

    def finals(self, metric: str) -> dict[int, float]:
        if metric == EVAL_RETURN or metric.startswith(ESTIMATE):
            return self._by_owner(lambda records: records.summarised(metric))
        return {seed: trace.final() for seed, trace in self._along_budget(metric).items()}

    def areas(self, metric: str) -> dict[int, float]:
        traces = self._along_budget(metric)
        if not any(trace.held or len(trace.x) > 1 for trace in traces.values()):
            return {}
        end = self._end(traces, self.budget_axis)
        return {seed: trace.area(end) for seed, trace in traces.items()}

    def curves(self, metric: str, axis: str) -> tuple[np.ndarray, np.ndarray] | None:
        """A grid [P] and the seeds' values on it [S, P]."""
        traces = self.traces(metric, axis)
        if not traces:
            return None
        end, held = self._end(traces, axis), next(iter(traces.values())).held
        start = 0 if held else max(trace.x[0] for trace in traces.values())
        grid = np.unique(np.concatenate([trace.x for trace in traces.values()]))
        grid = grid[(start <= grid) & (grid <= end)]
        if held and axis == "episodes":  # whole episodes in each bin
            grid = np.unique(np.linspace(0, end, _EPISODE_BINS + 1).round())[1:]
        elif held:
            grid = np.linspace(0, end, _BINS + 1)[1:]
        elif len(grid) > _MOST_POINTS:
            grid = np.linspace(start, end, _MOST_POINTS)
        return (grid, np.array([t.on(grid) for t in traces.values()])) if len(grid) else None

    def _by_owner(self, read: Callable[[Records], dict[int, T]]) -> dict[int, T]:
        return {
            seed: found
            for records in self._records
            for seed, found in read(records).items()
            if self.owners.get(seed) is records.run
        }

    def _along_budget(self, metric: str) -> dict[int, Trace]:
        # A run that iterates may have played episodes first, which only steps can place.
        return self.traces(metric, self.budget_axis) or self.traces(metric, "steps")

    def _end(self, traces: Mapping[int, Trace], axis: str) -> float:
        """The budget or, on another axis, as far as every sound seed went."""
        ends = {seed: float(trace.x[-1]) for seed, trace in traces.items()}
        if axis == self.budget_axis:
            run = self._records[0].run
            # Iterations stop at convergence, which may be long before the budget.
            spent = run.finished and axis != "iterations"
            budget = run.summary.config.get("trainer", {}).get(axis) if spent else 0
            return max(budget or 0, *ends.values())
        sound = [x for seed, x in ends.items() if seed not in self.owners[seed].summary.diverged]
        return min(sound, default=max(ends.values()))


def _by_seed(seeds: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each seed, with the indices of its rows."""
    order = np.argsort(seeds, kind="stable")
    values, starts = np.unique(seeds[order], return_index=True)
    return zip(values.astype(int).tolist(), np.split(order, starts[1:]), strict=False)
