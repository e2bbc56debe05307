"""Dyna's model: what has followed each observation and action."""

from collections.abc import Sequence

import numpy as np

from rlx.interfaces import Batch
from rlx.kernels import kernel
from rlx.replay.memory import Replay, UniformReplay
from rlx.replay.rows import ACTION, OBS, Rows
from rlx.settings import Count
from rlx.spaces import Spaces
from rlx.streams import integer
from rlx.values.features.discrete import state_number

_MOST_PAIRS = 2**18


def sample_model(seeds: Sequence[int], spaces: Spaces, outcomes: Count, capacity: Count) -> Replay:
    """Where observations do not repeat, the transitions themselves are the model."""
    model: Replay
    if 0 < spaces.n_states * spaces.n_actions <= _MOST_PAIRS:
        model = PairModel(seeds, spaces, outcomes)
        model.ignored = {"replay.capacity": "the model has room for every observation and action"}
    else:
        model = UniformReplay(seeds, spaces, capacity)
        model.ignored = {"replay.outcomes": "this env has too many observations to tell apart"}
    return model


class PairModel(Replay):
    """Draws any pair seen so far, and then one of its latest `outcomes` outcomes.

    With one outcome, or in a deterministic env, it is the model of Sutton & Barto's section 8.2.
    """

    stateful = ("number", "visits", "known")

    def __init__(self, seeds: Sequence[int], spaces: Spaces, outcomes: int) -> None:
        pairs = spaces.n_states * spaces.n_actions
        super().__init__(seeds, spaces, pairs * outcomes)
        self.outcomes = outcomes
        self.categories, self.n_actions = spaces.categories, spaces.n_actions
        self.number = np.zeros((len(seeds), pairs), np.int32)  # from 1, in order of first visit
        self.visits = np.zeros((len(seeds), pairs), np.int64)  # by that number
        self.known = np.zeros(len(seeds), np.int64)

    def add(self, new: Rows) -> np.ndarray:
        self.storage.written += new.count
        return _remember(
            self.storage.rows,
            self.number,
            self.visits,
            self.known,
            self.outcomes,
            self.categories,
            self.n_actions,
            new.values,
            new.count,
        )

    def draw(self, batch: Batch, step: int) -> np.ndarray:
        size = batch.action.shape[1]
        return _draw(self.visits, self.known, self.outcomes, size, batch.filled, self.random)


@kernel
def _remember(
    rows: np.ndarray,
    number: np.ndarray,
    visits: np.ndarray,
    known: np.ndarray,
    outcomes: int,
    categories: np.ndarray,
    n_actions: int,
    new: np.ndarray,
    count: np.ndarray,
) -> np.ndarray:
    slots = np.empty(new.shape[:2], np.int64)
    for s in range(len(rows)):
        for i in range(count[s]):
            pair = state_number(new[:, :, OBS:], categories, s, i) * n_actions
            pair += int(new[s, i, ACTION])
            if not number[s, pair]:
                known[s] += 1
                number[s, pair] = known[s]
            own = number[s, pair] - 1
            slots[s, i] = own * outcomes + visits[s, own] % outcomes
            visits[s, own] += 1
            for column in range(new.shape[2]):
                rows[s, slots[s, i], column] = new[s, i, column]
    return slots


@kernel
def _draw(
    visits: np.ndarray,
    known: np.ndarray,
    outcomes: int,
    size: int,
    filled: np.ndarray,
    random: np.ndarray,
) -> np.ndarray:
    slots = np.zeros((len(filled), size), np.int64)
    for s in range(len(filled)):
        for b in range(size if filled[s] else 0):
            own = integer(random, s, known[s])
            slots[s, b] = own * outcomes + integer(random, s, min(visits[s, own], outcomes))
    return slots
