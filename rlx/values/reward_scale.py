"""Learning from rescaled rewards, while giving values in the env's own units."""

import math
from typing import Literal

import numpy as np

from rlx.interfaces import Arrays, QFunction
from rlx.kernels import kernel
from rlx.settings import Positive

RewardScale = Positive | Literal["auto"]
REWARD_SCALE = "reward.scale"
# Networks cope with a largest reward in this range, so `auto` leaves such rewards alone.
_LEAST, _MOST = 0.05, 200.0


class Rescaled(QFunction):
    """`inner` learns the values of the rewards times `scale` [S].

    Under `auto`, that is the power of ten that brings the largest reward so far nearest to 1.
    """

    stateful = ("inner", "scale", "largest", "adapts")

    def __init__(self, inner: QFunction, n_seeds: int, scale: RewardScale = 1.0) -> None:
        self.inner, self.group_size, self.adapts = inner, inner.group_size, scale == "auto"
        self.scale = np.full(n_seeds, 1.0 if scale == "auto" else float(scale))
        self.largest = np.zeros(n_seeds)

    def observe(self, reward: np.ndarray, active: np.ndarray) -> None:
        """See training rewards [S, N]. Nothing else moves the scale."""
        if self.adapts:
            _adapt(reward, active, self.largest, self.scale)

    def predict(self, obs: np.ndarray) -> np.ndarray:
        return self.inner.predict(obs) / self.scale[:, None, None]

    def finite(self) -> np.ndarray:
        return self.inner.finite()

    def policy_arrays(self, s: int) -> Arrays:
        return self.inner.policy_arrays(s) | {REWARD_SCALE: self.scale[s : s + 1]}

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        self.inner.load_policy_arrays(s, arrays)
        self.scale[s : s + 1] = arrays[REWARD_SCALE]


@kernel
def _adapt(reward: np.ndarray, active: np.ndarray, largest: np.ndarray, scale: np.ndarray) -> None:
    for s in range(len(reward)):
        for i in range(reward.shape[1] if active[s] else 0):
            size = abs(reward[s, i])
            if size > max(largest[s], 1e-30):
                largest[s] = size
                scale[s] = 1.0 if _LEAST <= size <= _MOST else 10.0 ** -np.rint(math.log10(size))
