"""Keeping each frame of an image observation once, however many transitions show it.

The n-step window and the replay hold an observation as the numbers of its frames, so they need
not know about images, and no stack can reach into another episode, env or lap of the ring.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rlx.errors import UsageError
from rlx.images import Image, image_of
from rlx.interfaces import Batch, Transition
from rlx.kernels import kernel
from rlx.replay.rows import OBS
from rlx.spaces import MAX_CATEGORIES, Field, Spaces
from rlx.state import Stateful

# Room for the episodes' first frames, and for the frames that wait to be collected.
_SLACK, _LEAST_YIELD = 0.012, 0.002
_BLANK = 0  # the frame of zeros that pads an episode's first stacks


def stored_spaces(spaces: Spaces) -> Spaces:
    """The spaces of what a replay holds: for images, a column for each frame's number."""
    if (image := image_of(spaces)) is None:
        return spaces
    numbers = Field.between(np.zeros(image.planes), np.full(image.planes, MAX_CATEGORIES))
    return Spaces((numbers,), spaces.actions)


class FrameStore(Stateful):
    """A pool of frames for each seed. When it runs out, those that no row names are reused.

    A frame is shared only when its bytes equal an earlier one's, so any env is stored exactly.
    The pool grows if an env needs more than about one frame a step.
    """

    stateful = ("frames", "latest", "free", "n_free", "touched")

    def __init__(self, image: Image, num_envs: int, holders: Sequence[np.ndarray]) -> None:
        """`holders` are all the arrays [S, ..., width] of rows: the replay's, then any others."""
        self.image, self.holders = image, holders
        n_seeds, self.capacity = holders[0].shape[:2]
        self.per_step = 2 * num_envs * image.planes  # the most that one step can take
        waiting = sum(rows[0, ..., 0].size for rows in holders[1:])
        self.spare = waiting + 4 * self.per_step
        self.latest = np.zeros((n_seeds, num_envs, image.planes), np.float32)
        self.touched = 1  # frames from here on have never been written
        self.n_free = np.zeros(n_seeds, np.int64)
        self._allocate(self._room_for(self.capacity))
        self._collect()
        self._stacks: dict[tuple[int, ...], np.ndarray] = {}

    def numbered(self, transition: Transition, active: np.ndarray) -> Transition:
        """Store a step's frames, and return it with their numbers as its observations."""
        if self.n_free.min() < self.per_step:
            self._make_room()
        shape = (*self.latest.shape, -1)
        pair: list[np.ndarray] = [transition.obs, transition.next_obs]
        obs, next_obs = (each.astype(self.image.dtype, copy=False).reshape(shape) for each in pair)
        pool = self.frames, self.free, self.n_free, active
        before = _store(obs, self.latest, 0, *pool)
        after = self.latest[...] = _store(next_obs, before, 1, *pool)
        self.touched = max(self.touched, int(max(before.max(), after.max())) + 1)
        return replace(transition, obs=before, next_obs=after)

    def restored(self, batch: Batch) -> Batch:
        """The batch with whole observations, which the next call overwrites."""
        shape = (2, *batch.obs.shape, self.frames.shape[2])
        if shape not in self._stacks:
            self._stacks[shape] = np.empty(shape, self.image.dtype)
        stacks = self._stacks[shape]
        for out, numbers in zip(stacks, (batch.obs, batch.next_obs), strict=True):
            for s, frames in enumerate(self.frames):
                # Any mode but the default writes straight into `out`.
                frames.take(numbers[s].astype(np.intp), axis=0, out=out[s], mode="clip")
        obs, next_obs = stacks.reshape(*shape[:3], -1)
        return replace(batch, obs=obs, next_obs=next_obs)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if state["free"].shape != self.free.shape:  # it had grown
            self._allocate(state["free"].shape[1])
        super().load_state_dict(state)

    def _room_for(self, frames: float) -> int:
        return int(frames * (1 + _SLACK)) + self.spare

    def _allocate(self, size: int) -> None:
        """The system lends the memory only as it is written."""
        n_seeds, (_, *frame) = len(self.latest), self.image.shape
        try:
            if size > MAX_CATEGORIES:  # a row could not name them exactly
                raise MemoryError(f"It would need {size:,} frames")
            self.frames = np.zeros((n_seeds, size, int(np.prod(frame))), self.image.dtype)
        except MemoryError as error:
            raise UsageError(f"replay does not fit: {error}. Lower replay.capacity.") from None
        self.free = np.zeros((n_seeds, size), np.int32)

    def _make_room(self) -> None:
        self._collect()
        old, size = self.frames, self.frames.shape[1]
        if self.n_free.min() < _LEAST_YIELD * size + self.per_step:
            # Rows that were never written name no frame, which tells how full the replay is.
            rows = self.holders[0][:, :, OBS : OBS + 2 * self.image.planes].any(axis=2)
            share = max(rows.mean(axis=1).min(), 0.5 / self.image.planes)
            self._allocate(self._room_for(size / share))
            self.frames[:, : self.touched] = old[:, : self.touched]
            self._collect()

    def _collect(self) -> None:
        planes = self.image.planes
        for s, free in enumerate(self.free):
            named = np.zeros(len(free), bool)
            named[_BLANK] = True
            _mark(self.latest[s], 0, planes, named)
            for rows in self.holders:
                _mark(rows[s].reshape(-1, rows.shape[-1]), OBS, OBS + 2 * planes, named)
            unnamed = np.flatnonzero(~named)[::-1]  # the lowest is taken first
            free[: len(unnamed)], self.n_free[s] = unnamed, len(unnamed)


@kernel
def _mark(rows: np.ndarray, start: int, stop: int, named: np.ndarray) -> None:
    for i in range(len(rows)):
        for column in range(start, min(stop, rows.shape[1])):
            named[int(rows[i, column])] = True


@kernel
def _store(
    obs: np.ndarray,
    earlier: np.ndarray,
    shift: int,
    frames: np.ndarray,
    free: np.ndarray,
    n_free: np.ndarray,
    active: np.ndarray,
) -> np.ndarray:
    """The numbers [S, E, K] of the frames of `obs`, whose stacks may be `earlier` moved along."""
    numbers, planes = earlier.copy(), obs.shape[2]
    for s in range(obs.shape[0]):
        for e in range(obs.shape[1] if active[s] else 0):
            for k in range(planes):
                frame = obs[s, e, k]
                number = int(earlier[s, e, min(k + shift, planes - 1)])
                if _differ(frame, frames[s, number]):
                    number = int(numbers[s, e, k - 1]) if k else _BLANK
                    if _differ(frame, frames[s, number]):
                        n_free[s] -= 1
                        number = free[s, n_free[s]]
                        place = frames[s, number]
                        for i in range(len(frame)):
                            place[i] = frame[i]
                numbers[s, e, k] = number
    return numbers


@kernel
def _differ(first: np.ndarray, second: np.ndarray) -> bool:
    differ = False
    for i in range(len(first)):
        differ |= first[i] != second[i]
    return differ
