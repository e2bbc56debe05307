"""The record of finished training episodes, which also enforces a budget of episodes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlx.interfaces import Arrays, Envs
from rlx.kernels import lean_kernel
from rlx.state import Stateful

_COLUMNS = ("seed", "episode", "step", "return", "length")


class EpisodeLog(Stateful):
    stateful = ("counts",)

    def __init__(self, n_seeds: int, budget: int | None) -> None:
        self.budget = budget or np.iinfo(np.int64).max
        self.counts = np.zeros(n_seeds, np.int64)
        self.rows, self.size = np.empty((0, len(_COLUMNS))), 0

    def record(
        self, envs: Envs, ended: np.ndarray, step: int, steps: np.ndarray, active: np.ndarray
    ) -> bool:
        """Note the episodes that just ended, and retire the seeds that have had their share.

        Returns whether any seed is still active.
        """
        if self.size + ended.size > len(self.rows):
            self.rows = np.resize(self.rows, (2 * (self.size + ended.size), len(_COLUMNS)))
        self.size, running = _record(
            self.rows,
            self.size,
            self.counts,
            self.budget,
            ended,
            envs.episode_return,
            envs.episode_length,
            step,
            steps,
            active,
        )
        return running

    def take(self, seeds: np.ndarray) -> Arrays:
        """The rows since the last call, as columns."""
        rows, self.size = self.rows[: self.size], 0
        table = {
            name: column.astype(np.float64 if name == "return" else np.int64)
            for name, column in zip(_COLUMNS, rows.T, strict=True)
        }
        return table | {"seed": seeds[table["seed"]]}

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"rows": self.rows[: self.size]}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.rows, self.size = state["rows"].copy(), len(state["rows"])


@lean_kernel
def _record(
    rows: np.ndarray,
    size: int,
    counts: np.ndarray,
    budget: int,
    ended: np.ndarray,
    episode_return: np.ndarray,
    episode_length: np.ndarray,
    step: int,
    steps: np.ndarray,
    active: np.ndarray,
) -> tuple[int, bool]:
    running = False
    for s in range(ended.shape[0]):
        for e in range(ended.shape[1]):
            # An episode lost at a resume has no length, and its part return is no score.
            if ended[s, e] and active[s] and episode_length[s, e]:
                counts[s] += 1
                rows[size, 0], rows[size, 1], rows[size, 2] = s, counts[s], step
                rows[size, 3], rows[size, 4] = episode_return[s, e], episode_length[s, e]
                size += 1
                steps[s], active[s] = step, counts[s] < budget
        running |= active[s]
    return size, running
