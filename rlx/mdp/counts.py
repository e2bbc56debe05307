"""Estimating a table by counting the transitions that were seen."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlx.kernels import kernel
from rlx.mdp.model import Model
from rlx.state import Stateful

# A row names an outcome, and then holds its totals.
_SEED, _STATE, _ACTION, _NEXT, _TERMINATED, _COUNT, _REWARD, _STARTS = range(8)
_FIRST_CAPACITY = 2**14


class Counts(Stateful):
    """Memory follows the number of different outcomes, however many steps are taken."""

    stateful = ("fresh",)

    def __init__(self, n_seeds: int, num_envs: int, shape: tuple[int, int]) -> None:
        self.shape = shape
        self.fresh = np.ones((n_seeds, num_envs), bool)  # whether an episode is about to begin
        self.rows, self.size = np.empty((_FIRST_CAPACITY, _STARTS + 1)), 0

    def add(self, step: tuple[np.ndarray, ...], active: np.ndarray) -> None:
        """`step` holds arrays [S, E]: state, action, next state, reward, terminated and ended."""
        if self.size + self.fresh.size > len(self.rows):
            self._merge(room=self.fresh.size)
        self.size = _append(self.rows, self.size, self.fresh, step, active)

    def models(self) -> list[Model]:
        """Each seed's most likely table.

        Actions that were never tried are left out, and a state that was never acted in ends the
        episode.
        """
        self._merge(room=0)
        rows = self.rows[: self.size]
        cuts = np.searchsorted(rows[:, _SEED], np.arange(1, len(self.fresh)))
        return [self._model(own) for own in np.split(rows, cuts)]

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"rows": self.rows[: self.size].copy()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.rows, self.size = state["rows"].copy(), len(state["rows"])

    def _merge(self, room: int) -> None:
        """Add up the rows of each outcome, oldest first, so that no sum depends on when."""
        rows = self.rows[: self.size]
        rows = rows[np.lexsort(rows[:, :_COUNT].T[::-1])]
        is_new = np.ones(len(rows), bool)
        is_new[1:] = (rows[1:, :_COUNT] != rows[:-1, :_COUNT]).any(axis=1)
        outcome, self.size = is_new.cumsum() - 1, int(is_new.sum())
        self.rows = np.empty((max(_FIRST_CAPACITY, 4 * (self.size + room)), rows.shape[1]))
        self.rows[: self.size] = rows[is_new]
        for total in (_COUNT, _REWARD, _STARTS):
            self.rows[: self.size, total] = np.bincount(outcome, rows[:, total])

    def _model(self, rows: np.ndarray) -> Model:
        state, action, next_state = rows[:, _STATE:_TERMINATED].astype(np.int64).T
        pair, count = state * self.shape[1] + action, rows[:, _COUNT]
        return Model.from_columns(
            self.shape,
            state,
            action,
            chance=count / np.bincount(pair, count)[pair],
            next_state=next_state,
            reward=rows[:, _REWARD] / count,
            terminated=(rows[:, _TERMINATED] > 0) | ~np.isin(next_state, state),
            start=np.bincount(state, rows[:, _STARTS], self.shape[0]),
        )


@kernel
def _append(
    rows: np.ndarray, size: int, fresh: np.ndarray, step: tuple[np.ndarray, ...], active: np.ndarray
) -> int:
    state, action, next_state, reward, terminated, ended = step
    for s in range(action.shape[0]):
        for e in range(action.shape[1] if active[s] else 0):
            row = rows[size]
            row[_SEED], row[_STATE], row[_ACTION] = s, state[s, e], action[s, e]
            row[_NEXT], row[_TERMINATED] = next_state[s, e], terminated[s, e]
            row[_COUNT], row[_REWARD], row[_STARTS] = 1, reward[s, e], fresh[s, e]
            fresh[s, e] = ended[s, e]
            size += 1
    return size
