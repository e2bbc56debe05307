"""Replay of whole episodes in order (Lin 1992)."""

from collections.abc import Sequence

import numpy as np

from rlx.errors import UsageError
from rlx.interfaces import Batch, Task
from rlx.kernels import kernel
from rlx.replay.memory import Eviction, Replay
from rlx.replay.rows import ENV, LAST, Rows
from rlx.settings import Count
from rlx.streams import integer

_NONE = -1
_FIRST, _END = range(2)


class TrajectoryReplay(Replay):
    """Each row of the batch walks through an episode, one step per update, then draws another.

    As in Lin's paper the walk runs from the last step to the first, so that one pass carries a
    reward all the way back. Episodes are drawn evenly, those in progress included. Transitions
    are known by serial number, which tells when one has been overwritten.
    """

    stateful = ("previous", "finals", "span", "open_ends", "cursors")

    def __init__(
        self,
        seeds: Sequence[int],
        env: Task,
        capacity: Count,
        batch_size: Count,
        eviction: Eviction = "age",
    ) -> None:
        if eviction != "age":
            raise UsageError(
                "replay.eviction=error would leave holes in the episodes that replay=trajectory "
                "walks through. Use replay.eviction=age, or another replay."
            )
        super().__init__(seeds, env.spaces, capacity)
        self.previous = np.zeros((len(seeds), capacity), np.int64)  # by slot: the step before
        self.finals = np.zeros((len(seeds), capacity), np.int64)  # a ring of episodes' last steps
        self.span = np.zeros((len(seeds), 2), np.int64)  # the part of that ring in use
        self.open_ends = np.full((len(seeds), env.num_envs), _NONE)  # each env's newest step
        self.cursors = np.full((len(seeds), batch_size), _NONE)

    def add(self, new: Rows) -> np.ndarray:
        _link(
            new.values,
            new.count,
            self.storage.written,
            self.previous,
            self.finals,
            self.span,
            self.open_ends,
        )
        return super().add(new)

    def draw(self, batch: Batch, step: int) -> np.ndarray:
        return _walk(
            self.storage.written,
            self.previous,
            self.finals,
            self.span,
            self.open_ends,
            self.cursors,
            batch.filled,
            self.random,
        )


@kernel
def _link(
    rows: np.ndarray,
    count: np.ndarray,
    written: np.ndarray,
    previous: np.ndarray,
    finals: np.ndarray,
    span: np.ndarray,
    open_ends: np.ndarray,
) -> None:
    capacity = previous.shape[1]
    for s in range(len(rows)):
        for i in range(count[s]):
            serial, e = written[s] + i, int(rows[s, i, ENV])
            any_finished = span[s, _FIRST] < span[s, _END]
            if any_finished and finals[s, span[s, _FIRST] % capacity] == serial - capacity:
                span[s, _FIRST] += 1
            previous[s, serial % capacity], open_ends[s, e] = open_ends[s, e], serial
            if rows[s, i, LAST]:
                finals[s, span[s, _END] % capacity], open_ends[s, e] = serial, _NONE
                span[s, _END] += 1


@kernel
def _walk(
    written: np.ndarray,
    previous: np.ndarray,
    finals: np.ndarray,
    span: np.ndarray,
    open_ends: np.ndarray,
    cursors: np.ndarray,
    filled: np.ndarray,
    random: np.ndarray,
) -> np.ndarray:
    slots, capacity = np.zeros(cursors.shape, np.int64), previous.shape[1]
    for s in range(len(cursors)):
        oldest, finished = max(written[s] - capacity, 0), span[s, _END] - span[s, _FIRST]
        for b in range(cursors.shape[1] if filled[s] else 0):
            # This ends, since the newest transition always closes an episode or is an open end.
            while cursors[s, b] < oldest:
                pick = integer(random, s, finished + open_ends.shape[1])
                if pick < finished:
                    cursors[s, b] = finals[s, (span[s, _FIRST] + pick) % capacity]
                else:
                    cursors[s, b] = open_ends[s, pick - finished]
            slots[s, b] = cursors[s, b] % capacity
            cursors[s, b] = previous[s, slots[s, b]]
    return slots
