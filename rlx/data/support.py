"""Keeping the actions that the data lacks out of every maximum."""

import numpy as np

from rlx.data.transitions import Transitions
from rlx.interfaces import Arrays, QFunction
from rlx.spaces import Spaces
from rlx.values.features.discrete import OneHot, state_numbers

SUPPORT = "supported_actions"


class Supported(QFunction):
    """Values an action at minus infinity unless the data shows it.

    Where nothing carries over from one state to another, it must show it in that very state.
    """

    stateful = ("inner", "shown")

    def __init__(self, inner: QFunction, n_seeds: int, spaces: Spaces, by_state: bool) -> None:
        self.inner, self.group_size, self.categories = inner, inner.group_size, spaces.categories
        self.shown = np.ones((n_seeds, spaces.n_states if by_state else 1, spaces.n_actions), bool)
        self._seeds = np.arange(n_seeds)[:, None]

    def restrict(self, s: int, batch: Transitions) -> np.ndarray:
        """Hold seed `s` to `batch`. Returns the actions [N, A] that its next states are left."""
        shown = self.shown[s]
        shown[:] = False
        shown[self._states(batch.obs[None])[0], batch.action] = True
        shown[~shown.any(axis=1)] = shown.any(axis=0)  # states in which the data never acts
        return batch.next_mask & shown[self._states(batch.next_obs[None])[0]]

    def predict(self, obs: np.ndarray) -> np.ndarray:
        by_state = self.shown.shape[1] > 1
        shown = self.shown[self._seeds, self._states(obs)] if by_state else self.shown
        return np.where(shown, self.inner.predict(obs), -np.inf)

    def finite(self) -> np.ndarray:
        return self.inner.finite()

    def policy_arrays(self, s: int) -> Arrays:
        return self.inner.policy_arrays(s) | {SUPPORT: self.shown[s]}

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        self.inner.load_policy_arrays(s, arrays)
        self.shown[s] = arrays[SUPPORT]

    def _states(self, obs: np.ndarray) -> np.ndarray:
        if self.shown.shape[1] == 1:
            return np.zeros(obs.shape[:2], np.int64)
        return state_numbers(obs, self.categories)[:, :, 0]


def separates_states(value: QFunction, spaces: Spaces) -> bool:
    """Whether the observation is a bare state number, or the value a table of states."""
    tabular = isinstance(getattr(value, "features", None), OneHot)
    return spaces.n_states > 0 and (tabular or spaces.n_columns == 1)
