"""Policies that are given rather than learned."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from rlx.errors import UsageError
from rlx.kernels import kernel
from rlx.policy import Policy
from rlx.rules.greedy import greedy_weights, legal_count
from rlx.settings import Probability
from rlx.spaces import Spaces
from rlx.values.features.discrete import state_numbers

# The chance of each action: the same for all, the same in every state, or listed state by state.
Chances = Literal["uniform"] | list[Probability | list[Probability]]


class FixedPolicy:
    """From `Chances`, from a loaded run, or from a function of one flat observation.

    Its chances are shared out again among the actions that are legal.
    """

    def __init__(self, key: str, given: Chances | Policy | Callable, spaces: Spaces) -> None:
        self.key, self.given, self.spaces = key, given, spaces
        self.table: np.ndarray | None = None  # a row for each state, or one for all
        if isinstance(given, Policy):
            if not given.spaces.is_like(spaces):
                raise UsageError(
                    f"{key} was trained on other observations or actions. Use its env."
                )
        elif given == "uniform":
            self.table = np.full((1, spaces.n_actions), 1 / spaces.n_actions)
        elif not callable(given):
            self.table = self._checked(given, (1, spaces.n_states or 1))

    def __call__(self, obs: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The chance [S, B, A] of each action."""
        rows = obs.reshape(1, -1, obs.shape[2])
        if isinstance(self.given, Policy):
            return greedy_weights(self.given.value.predict(rows).reshape(mask.shape), mask)
        if callable(self.given):
            table = self._checked([self.given(row) for row in rows[0]], (rows.shape[1],))
            return _among_legal(table, np.arange(len(table)).reshape(*obs.shape[:2], 1), mask)
        assert self.table is not None
        columns = self.spaces.categories[: None if len(self.table) > 1 else 0]
        return _among_legal(self.table, state_numbers(obs, columns), mask)

    def _checked(self, chances: object, row_counts: tuple[int, ...]) -> np.ndarray:
        try:
            table = np.array(chances, float, ndmin=2)
        except (ValueError, TypeError):
            table = np.zeros((0, 0))
        if table.shape not in [(rows, self.spaces.n_actions) for rows in row_counts]:
            raise UsageError(
                f"{self.key} needs a chance for each of {self.spaces.n_actions} actions: "
                "one such list, or one for every discrete observation."
            )
        if not (table.min() >= 0 and np.allclose(table.sum(axis=1), 1, rtol=0, atol=1e-3)):
            raise UsageError(f"{self.key} has chances that do not add up to 1. Correct them.")
        return table


@kernel
def _among_legal(table: np.ndarray, row: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Where no legal action has a chance, they all get the same."""
    chance = np.zeros(mask.shape)
    for s in range(mask.shape[0]):
        for b in range(mask.shape[1]):
            given, total = table[row[s, b, 0]], 0.0
            for a in range(mask.shape[2]):
                total += given[a] * mask[s, b, a]
            for a in range(mask.shape[2]):
                if mask[s, b, a]:
                    chance[s, b, a] = given[a] / total if total else 1 / legal_count(mask, s, b)
    return chance
