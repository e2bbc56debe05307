"""Where transitions are kept, and which one makes way when the memory is full."""

import numpy as np

from rlx.kernels import kernel
from rlx.replay.ranking import Ranking, set_score, slot_at
from rlx.replay.rows import Rows
from rlx.state import Stateful


class Storage(Stateful):
    """A ring of rows for each seed: the oldest makes way. Slots fill from zero."""

    stateful: tuple[str, ...] = ("rows", "written")

    def __init__(self, n_seeds: int, capacity: int, width: int) -> None:
        self.capacity = capacity
        self.rows = np.zeros((n_seeds, capacity, width), np.float32)
        self.written = np.zeros(n_seeds, np.int64)  # rows ever added

    def add(self, new: Rows) -> np.ndarray:
        """Store rows, and return the slots [S, N] that they took."""
        return _overwrite_oldest(self.rows, self.written, new.values, new.count)

    def note_errors(self, slots: np.ndarray, td_error: np.ndarray, filled: np.ndarray) -> None:
        """Hear how surprising the rows in `slots` were."""


class SurpriseStorage(Storage):
    """The row with the smallest TD error makes way, so that rare surprises stay.

    A row counts as the most surprising until it has been replayed (de Bruin et al. 2018).
    """

    stateful = ("ranking",)

    def __init__(self, n_seeds: int, capacity: int, width: int) -> None:
        super().__init__(n_seeds, capacity, width)
        self.ranking = Ranking(n_seeds, capacity)

    def add(self, new: Rows) -> np.ndarray:
        return _overwrite_least_surprising(
            self.rows, self.written, new.values, new.count, self.ranking.links, self.ranking.scores
        )

    def note_errors(self, slots: np.ndarray, td_error: np.ndarray, filled: np.ndarray) -> None:
        self.ranking.score_errors(slots, td_error, filled)


@kernel
def _overwrite_oldest(
    rows: np.ndarray, written: np.ndarray, new: np.ndarray, count: np.ndarray
) -> np.ndarray:
    slots = np.empty(new.shape[:2], np.int64)
    for s in range(len(rows)):
        for i in range(count[s]):
            slots[s, i] = written[s] % rows.shape[1]
            _copy_row(new[s, i], rows[s, slots[s, i]])
            written[s] += 1
    return slots


@kernel
def _overwrite_least_surprising(
    rows: np.ndarray,
    written: np.ndarray,
    new: np.ndarray,
    count: np.ndarray,
    links: np.ndarray,
    scores: np.ndarray,
) -> np.ndarray:
    slots, capacity = np.empty(new.shape[:2], np.int64), rows.shape[1]
    for s in range(len(rows)):
        for i in range(count[s]):
            slots[s, i] = written[s] if written[s] < capacity else slot_at(links[s], capacity - 1)
            _copy_row(new[s, i], rows[s, slots[s, i]])
            set_score(links[s], scores[s], slots[s, i], np.inf)
            written[s] += 1
    return slots


@kernel
def _copy_row(source: np.ndarray, destination: np.ndarray) -> None:
    # Slice assignment would take Numba seconds longer to compile.
    for column in range(len(source)):
        destination[column] = source[column]
