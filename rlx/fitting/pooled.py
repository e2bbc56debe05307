"""A policy made of the trees of several iterations."""

from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from rlx.fitting.fit import Regressor
from rlx.fitting.forest import Forest
from rlx.interfaces import Arrays, QFunction

if TYPE_CHECKING:
    from rlx.fitting.estimator import Estimator


class Pooled(Regressor):
    """Targets come from the newest forest alone, and the policy from the last `count` together.

    Actions often differ by less than a small forest's noise. Once the values have settled, pooling
    gives the policy a large forest without the cost of fitting one in every iteration.
    """

    stateful = ("inner",)
    group_size = 1

    def __init__(self, inner: "Estimator", policy: "Estimator", count: int) -> None:
        self.inner, self.policy, self.is_stale = inner, policy, False
        self.recent: deque[dict[int, Forest]] = deque(maxlen=count)

    def fit(self, obs: np.ndarray, action: np.ndarray, target: np.ndarray) -> None:
        self.inner.fit(obs, action, target)
        self.recent.append(self.inner.models)
        self.is_stale = True

    def newest(self) -> QFunction:
        return self.inner

    def predict(self, obs: np.ndarray) -> np.ndarray:
        return self._current().predict(obs)

    def finite(self) -> np.ndarray:
        return self.inner.finite()

    def policy_arrays(self, s: int) -> Arrays:
        return self._current().policy_arrays(s)

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        self.policy.load_policy_arrays(s, arrays)

    def state_dict(self) -> dict[str, Any]:
        recent = [{str(key): vars(forest) for key, forest in fit.items()} for fit in self.recent]
        return super().state_dict() | {"recent": recent}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.recent.clear()
        for fit in state["recent"]:
            self.recent.append({int(k): self.inner.forest_from(v) for k, v in fit.items()})
        self.is_stale = bool(self.recent)

    def _current(self) -> "Estimator":
        if self.is_stale:
            self.policy.models = {
                key: Forest.joined([fit[key] for fit in self.recent if key in fit])
                for key in self.recent[-1]
            }
            self.is_stale = False
        return self.policy
