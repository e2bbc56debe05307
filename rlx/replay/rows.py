"""How a transition is laid out in one float32 row, so that reading it touches little memory.

A row holds the five scalars below, then the observation, the next one and the next legal actions.
"""

from dataclasses import dataclass

import numpy as np

from rlx.interfaces import Batch
from rlx.kernels import kernel, lean_kernel
from rlx.spaces import Spaces

ACTION, REWARD, DISCOUNT, ENV, LAST, OBS = range(6)


@dataclass(slots=True)
class Rows:
    """New transitions: the first `count[s]` of `values[s]`, oldest first within each env."""

    values: np.ndarray  # [S, N, width] float32
    count: np.ndarray  # [S] int64


def row_width(spaces: Spaces) -> int:
    return OBS + 2 * spaces.n_columns + spaces.n_actions


def empty_batch(n_seeds: int, size: int, spaces: Spaces) -> Batch:
    return Batch(
        obs=np.zeros((n_seeds, size, spaces.n_columns), np.float32),
        action=np.zeros((n_seeds, size), np.int64),
        reward=np.zeros((n_seeds, size)),
        discount=np.zeros((n_seeds, size)),
        next_obs=np.zeros((n_seeds, size, spaces.n_columns), np.float32),
        next_mask=np.ones((n_seeds, size, spaces.n_actions), bool),
        weight=np.ones((n_seeds, size)),
        filled=np.zeros(n_seeds, bool),
    )


@kernel
def write_successor(row: np.ndarray, next_obs: np.ndarray, next_mask: np.ndarray) -> None:
    columns = len(next_obs)
    for d in range(columns):
        row[OBS + columns + d] = next_obs[d]
    for a in range(len(next_mask)):
        row[OBS + 2 * columns + a] = next_mask[a]


def unpack(stored: np.ndarray, slots: np.ndarray, batch: Batch) -> None:
    """Fill `batch` with the rows `slots` [S, B] of `stored` [S, capacity, width]."""
    _unpack(
        stored,
        slots,
        batch.obs,
        batch.action,
        batch.reward,
        batch.discount,
        batch.next_obs,
        batch.next_mask,
    )


@lean_kernel
def _unpack(
    stored: np.ndarray,
    slots: np.ndarray,
    obs: np.ndarray,
    action: np.ndarray,
    reward: np.ndarray,
    discount: np.ndarray,
    next_obs: np.ndarray,
    next_mask: np.ndarray,
) -> None:
    columns = obs.shape[2]
    for s in range(slots.shape[0]):
        # A loop of its own lets the processor wait for all these cache misses at once.
        for b in range(slots.shape[1]):
            action[s, b] = stored[s, slots[s, b], ACTION]
            next_mask[s, b, -1] = stored[s, slots[s, b], -1]
        for b in range(slots.shape[1]):
            slot = slots[s, b]
            reward[s, b] = stored[s, slot, REWARD]
            discount[s, b] = stored[s, slot, DISCOUNT]
            for d in range(columns):
                obs[s, b, d] = stored[s, slot, OBS + d]
                next_obs[s, b, d] = stored[s, slot, OBS + columns + d]
            for a in range(next_mask.shape[2]):
                next_mask[s, b, a] = stored[s, slot, OBS + 2 * columns + a]
