"""The replay memory, and its two plainest ways to draw."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal

import numpy as np

from rlx.interfaces import Batch, Part
from rlx.kernels import kernel, lean_kernel
from rlx.replay.frames import stored_spaces
from rlx.replay.rows import Rows, row_width, unpack
from rlx.replay.storage import Storage, SurpriseStorage
from rlx.settings import Count
from rlx.spaces import Spaces
from rlx.streams import integer, streams

Eviction = Literal["age", "error"]


class Replay(Part, ABC):
    """Stores transitions and fills batches with them. A subclass says which ones."""

    stateful: tuple[str, ...] = ("storage", "random")

    def __init__(
        self, seeds: Sequence[int], spaces: Spaces, capacity: Count, eviction: Eviction = "age"
    ) -> None:
        storage = Storage if eviction == "age" else SurpriseStorage
        self.storage = storage(len(seeds), capacity, row_width(stored_spaces(spaces)))
        self.random = streams(seeds, "replay")

    def add(self, new: Rows) -> np.ndarray:
        """Store rows, and return the slots [S, N] that they took."""
        return self.storage.add(new)

    def sample(self, batch: Batch, step: int, active: np.ndarray) -> np.ndarray:
        """Fill `batch`, and return the slots [S, B] of its rows."""
        _mark_filled(self.storage.written, active, batch.filled)
        slots = self.draw(batch, step)
        unpack(self.storage.rows, slots, batch)
        return slots

    @abstractmethod
    def draw(self, batch: Batch, step: int) -> np.ndarray:
        """Choose slots [S, B] for the seeds in `batch.filled`, and slot 0 for the others.

        May set `batch.weight`, and clear `batch.filled` for a seed with nothing to offer.
        """

    def note_errors(self, slots: np.ndarray, td_error: np.ndarray, filled: np.ndarray) -> None:
        """Hear the TD errors of the batch just sampled, before anything else is added."""
        self.storage.note_errors(slots, td_error, filled)

    def rates(self, step: int) -> dict[str, float]:
        """The scheduled values to log."""
        return {}


class UniformReplay(Replay):
    """Every stored transition is equally likely, with replacement."""

    def draw(self, batch: Batch, step: int) -> np.ndarray:
        storage, size = self.storage, batch.action.shape[1]
        return _draw_uniform(storage.written, storage.capacity, size, batch.filled, self.random)


class NoReplay(Replay):
    """Each transition is learned from once, in the first update after it arrives.

    When more than a batch has arrived since the last update, the older ones are dropped.
    """

    stateful = ("used",)

    def __init__(self, seeds: Sequence[int], spaces: Spaces, batch_size: Count) -> None:
        super().__init__(seeds, spaces, capacity=batch_size)
        self.used = np.zeros(len(seeds), np.int64)

    def draw(self, batch: Batch, step: int) -> np.ndarray:
        return _draw_unused(self.storage.written, self.used, batch.weight, batch.filled)


@lean_kernel
def _mark_filled(written: np.ndarray, active: np.ndarray, filled: np.ndarray) -> None:
    for s in range(len(filled)):
        filled[s] = active[s] and written[s] > 0


@kernel
def _draw_uniform(
    written: np.ndarray, capacity: int, size: int, filled: np.ndarray, random: np.ndarray
) -> np.ndarray:
    slots = np.zeros((len(filled), size), np.int64)
    for s in range(len(filled)):
        for b in range(size if filled[s] else 0):
            slots[s, b] = integer(random, s, min(written[s], capacity))
    return slots


@kernel
def _draw_unused(
    written: np.ndarray, used: np.ndarray, weight: np.ndarray, filled: np.ndarray
) -> np.ndarray:
    slots, size = np.zeros(weight.shape, np.int64), weight.shape[1]
    for s in range(len(filled)):
        fresh = min(written[s] - used[s], size) if filled[s] else 0
        for b in range(size):
            # Padding weighs nothing, and the rest add up to the mean over the fresh rows.
            weight[s, b] = size / fresh if b < fresh else 0.0
        for b in range(fresh):
            slots[s, b] = (written[s] - fresh + b) % size
        filled[s] = fresh > 0
        if filled[s]:
            used[s] = written[s]
    return slots
