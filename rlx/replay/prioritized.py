"""Prioritized replay (Schaul et al. 2016), in its proportional and rank-based forms.

Both draw once from each of B equal slices of the distribution, give a new transition the top
priority, and weigh a row by (N * its chance) ** -beta, scaled so that a batch's largest is 1.
"""

from collections.abc import Sequence

import numpy as np

from rlx.interfaces import Batch
from rlx.kernels import kernel
from rlx.replay.memory import Eviction, Replay
from rlx.replay.ranking import Ranking, slot_at
from rlx.replay.rows import Rows
from rlx.replay.sum_tree import empty_trees, find, leaf, set_leaf, total
from rlx.rules.schedules import ProbabilityRate, as_schedule
from rlx.settings import Count, Positive, Probability
from rlx.spaces import Spaces
from rlx.streams import uniform


class ProportionalReplay(Replay):
    """A transition's chance is in proportion to (|TD error| + offset) ** alpha."""

    stateful = ("trees", "top")

    def __init__(
        self,
        seeds: Sequence[int],
        spaces: Spaces,
        capacity: Count,
        alpha: Probability,
        beta: ProbabilityRate,
        offset: Positive = 1e-6,
        eviction: Eviction = "age",
    ) -> None:
        super().__init__(seeds, spaces, capacity, eviction)
        self.alpha, self.beta, self.offset = float(alpha), as_schedule(beta), float(offset)
        self.trees = empty_trees(len(seeds), capacity)
        self.top = np.ones(len(seeds))  # the largest leaf so far

    def add(self, new: Rows) -> np.ndarray:
        slots = super().add(new)
        _give_top_priority(self.trees, self.top, slots, new.count)
        return slots

    def draw(self, batch: Batch, step: int) -> np.ndarray:
        beta = self.beta(step)
        return _draw_proportional(self.trees, beta, batch.weight, batch.filled, self.random)

    def note_errors(self, slots: np.ndarray, td_error: np.ndarray, filled: np.ndarray) -> None:
        super().note_errors(slots, td_error, filled)
        _prioritize(self.trees, self.top, self.alpha, self.offset, slots, td_error, filled)

    def rates(self, step: int) -> dict[str, float]:
        return {"beta": self.beta(step)}


class RankReplay(Replay):
    """A transition's chance is in proportion to (its exact rank by |TD error|) ** -alpha."""

    stateful = ("ranking",)

    def __init__(
        self,
        seeds: Sequence[int],
        spaces: Spaces,
        capacity: Count,
        alpha: Probability,
        beta: ProbabilityRate,
        eviction: Eviction = "age",
    ) -> None:
        super().__init__(seeds, spaces, capacity, eviction)
        self.beta = as_schedule(beta)
        self.ranking = Ranking(len(seeds), capacity)
        self.rank_masses = np.arange(1.0, capacity + 1) ** -alpha
        self.cumulative = np.cumsum(self.rank_masses)

    def add(self, new: Rows) -> np.ndarray:
        slots = super().add(new)
        self.ranking.put_first(slots, new.count)
        return slots

    def draw(self, batch: Batch, step: int) -> np.ndarray:
        return _draw_by_rank(
            self.ranking.links,
            self.storage.written,
            self.rank_masses,
            self.cumulative,
            self.beta(step),
            batch.weight,
            batch.filled,
            self.random,
        )

    def note_errors(self, slots: np.ndarray, td_error: np.ndarray, filled: np.ndarray) -> None:
        super().note_errors(slots, td_error, filled)
        self.ranking.score_errors(slots, td_error, filled)

    def rates(self, step: int) -> dict[str, float]:
        return {"beta": self.beta(step)}


@kernel
def _stratified(whole: float, size: int, random: np.ndarray, s: int) -> np.ndarray:
    masses = np.empty(size)
    for b in range(size):
        masses[b] = (b + uniform(random, s)) / size * whole
    return masses


@kernel
def _to_importance_weights(masses: np.ndarray, beta: float) -> None:
    """In place. N and the total mass cancel when the weights are scaled by their maximum."""
    rarest = np.inf
    for mass in masses:
        rarest = min(rarest, mass)
    for b in range(len(masses)):
        masses[b] = (rarest / masses[b]) ** beta


@kernel
def _give_top_priority(
    trees: np.ndarray, top: np.ndarray, slots: np.ndarray, count: np.ndarray
) -> None:
    for s in range(len(trees)):
        for i in range(count[s]):
            set_leaf(trees[s], slots[s, i], top[s])


@kernel
def _draw_proportional(
    trees: np.ndarray, beta: float, weight: np.ndarray, filled: np.ndarray, random: np.ndarray
) -> np.ndarray:
    slots, size = np.zeros(weight.shape, np.int64), weight.shape[1]
    for s in range(len(trees)):
        if filled[s]:
            find(trees[s], _stratified(total(trees[s]), size, random, s), slots[s])
            for b in range(size):
                weight[s, b] = leaf(trees[s], slots[s, b])
            _to_importance_weights(weight[s], beta)
    return slots


@kernel
def _prioritize(
    trees: np.ndarray,
    top: np.ndarray,
    alpha: float,
    offset: float,
    slots: np.ndarray,
    td_error: np.ndarray,
    filled: np.ndarray,
) -> None:
    for s in range(len(trees)):
        for b in range(slots.shape[1] if filled[s] else 0):
            mass = (abs(td_error[s, b]) + offset) ** alpha
            if np.isfinite(mass):
                set_leaf(trees[s], slots[s, b], mass)
                top[s] = max(top[s], mass)


@kernel
def _draw_by_rank(
    links: np.ndarray,
    written: np.ndarray,
    rank_masses: np.ndarray,
    cumulative: np.ndarray,
    beta: float,
    weight: np.ndarray,
    filled: np.ndarray,
    random: np.ndarray,
) -> np.ndarray:
    slots, size = np.zeros(weight.shape, np.int64), weight.shape[1]
    for s in range(len(links)):
        if filled[s]:
            last = min(written[s], len(cumulative)) - 1
            masses = _stratified(cumulative[last], size, random, s)
            for b in range(size):
                rank = np.searchsorted(cumulative[:last], masses[b], side="right")
                slots[s, b], weight[s, b] = slot_at(links[s], rank), rank_masses[rank]
            _to_importance_weights(weight[s], beta)
    return slots
