"""A trained policy, for use outside rlx."""

from typing import Any

import numpy as np

from rlx.errors import UsageError
from rlx.interfaces import QFunction
from rlx.rules.greedy import greedy_actions
from rlx.spaces import Spaces
from rlx.streams import streams


class Policy:
    """One seed's greedy policy. It takes observations and gives actions in the env's own terms."""

    def __init__(self, value: QFunction, spaces: Spaces, seed: int) -> None:
        self.value, self.spaces, self.seed = value, spaces, seed
        self._ties = streams([seed], "policy/ties")

    @property
    def actions(self) -> tuple[Any, ...]:
        """The action that each entry of `q_values`, and of a mask, stands for."""
        return self.spaces.actions

    def q_values(self, obs: Any) -> np.ndarray:
        """The value of each action, for one observation."""
        row = np.empty((1, 1, self.spaces.n_columns), np.float32)
        try:
            self.spaces.flatten(obs, row[0, 0])
        except (ValueError, TypeError) as error:
            raise UsageError(
                f"The observation does not fit the policy: {error}. Pass one, as the env gives it."
            ) from None
        if not np.isfinite(row).all():
            raise UsageError(
                f"The observation {row[0, 0]} is not finite. Check where it came from."
            )
        return self.value.predict(row)[0, 0]

    def act(self, obs: Any, mask: Any = None) -> Any:
        """A best action among those that `mask` allows. Ties are broken at random."""
        q = self.q_values(obs)
        legal = np.ones(len(q), bool) if mask is None else np.array(mask, bool).ravel()
        if len(legal) != len(q) or not legal.any():
            raise UsageError(
                f"mask needs one flag for each of {len(q)} actions, at least one true."
            )
        index = greedy_actions(q[None, None], legal[None, None], self._ties).item()
        action = self.actions[index]
        return np.array(action) if isinstance(action, list) else action
