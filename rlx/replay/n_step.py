"""Turning single steps into n-step transitions."""

import numpy as np

from rlx.interfaces import Transition
from rlx.kernels import lean_kernel
from rlx.replay.rows import (
    ACTION,
    DISCOUNT,
    ENV,
    LAST,
    OBS,
    REWARD,
    Rows,
    row_width,
    write_successor,
)
from rlx.spaces import Spaces
from rlx.state import Stateful


class NStep(Stateful):
    """Holds each env's last steps until n rewards have followed them or the episode ends."""

    stateful = ("window", "oldest", "held")

    def __init__(self, n_seeds: int, num_envs: int, spaces: Spaces, n: int, gamma: float) -> None:
        self.gamma = float(gamma)
        self.window = np.zeros((n_seeds, num_envs, n, OBS + spaces.n_columns))
        self.oldest = np.zeros((n_seeds, num_envs), np.int64)
        self.held = np.zeros((n_seeds, num_envs), np.int64)
        self.complete = Rows(
            np.zeros((n_seeds, num_envs * n, row_width(spaces)), np.float32),
            np.zeros(n_seeds, np.int64),
        )

    def push(self, transition: Transition, active: np.ndarray) -> Rows:
        """Take in a step, and return the transitions that it completes."""
        _push(
            self.window,
            self.oldest,
            self.held,
            self.gamma,
            transition.obs,
            transition.action,
            transition.reward,
            transition.next_obs,
            transition.next_mask,
            transition.terminated,
            transition.ended,
            active,
            self.complete.values,
            self.complete.count,
        )
        return self.complete


@lean_kernel
def _push(
    window: np.ndarray,
    oldest: np.ndarray,
    held: np.ndarray,
    gamma: float,
    obs: np.ndarray,
    action: np.ndarray,
    reward: np.ndarray,
    next_obs: np.ndarray,
    next_mask: np.ndarray,
    terminated: np.ndarray,
    ended: np.ndarray,
    active: np.ndarray,
    rows: np.ndarray,
    count: np.ndarray,
) -> None:
    n_seeds, num_envs, n, head_width = window.shape
    for s in range(n_seeds):
        count[s] = 0
        for e in range(num_envs if active[s] else 0):
            newest = window[s, e, (oldest[s, e] + held[s, e]) % n]
            newest[ACTION], newest[REWARD], newest[DISCOUNT], newest[ENV] = action[s, e], 0, 1, e
            for d in range(obs.shape[2]):
                newest[OBS + d] = obs[s, e, d]
            held[s, e] += 1

            for k in range(held[s, e]):
                waiting = window[s, e, (oldest[s, e] + k) % n]
                waiting[REWARD] += waiting[DISCOUNT] * reward[s, e]
                waiting[DISCOUNT] *= 0.0 if terminated[s, e] else gamma

            while held[s, e] == n or (ended[s, e] and held[s, e] > 0):
                row = rows[s, count[s]]
                for column in range(head_width):
                    row[column] = window[s, e, oldest[s, e], column]
                row[LAST] = ended[s, e] and held[s, e] == 1
                write_successor(row, next_obs[s, e], next_mask[s, e])
                oldest[s, e] = (oldest[s, e] + 1) % n
                held[s, e] -= 1
                count[s] += 1
