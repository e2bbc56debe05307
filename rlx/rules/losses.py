"""Losses on the TD error, as gradients on the Q-values."""

import math
from collections.abc import Sequence

import numpy as np

from rlx.interfaces import Arrays, Part
from rlx.kernels import kernel
from rlx.settings import Positive

_LOSS, _TD_ERROR, _Q, _ROWS = range(4)


class Loss(Part):
    """Keeps the sums behind the diagnostics that every loss reports."""

    stateful: tuple[str, ...] = ("totals",)
    needs_network = False  # whether it runs the torch network itself

    def __init__(self, seeds: Sequence[int]) -> None:
        self.totals = np.zeros((len(seeds), 4))

    def diagnostics(self) -> Arrays:
        """Means over the rows seen since the last call."""
        with np.errstate(invalid="ignore"):
            means = self.totals / self.totals[:, [_ROWS]]
        self.totals[:] = 0.0
        return {"loss": means[:, _LOSS], "td_error": means[:, _TD_ERROR], "q": means[:, _Q]}


class Huber(Loss):
    """Half the squared error up to `delta`, and linear beyond: DQN's error clipping."""

    def __init__(self, seeds: Sequence[int], delta: Positive = 1.0) -> None:
        super().__init__(seeds)
        self.delta = float(delta)

    def __call__(
        self, q: np.ndarray, action: np.ndarray, target: np.ndarray, weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The gradient [S, B, A] of the weighted mean loss, and the TD errors [S, B]."""
        return huber(q, action, target, weight, self.delta, self.totals)


class Squared(Huber):
    """Half the squared error, so that plain gradient descent is the textbook's TD update."""

    def __init__(self, seeds: Sequence[int]) -> None:
        super().__init__(seeds, delta=math.inf)


@kernel
def huber(
    q: np.ndarray,
    action: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    delta: float,
    totals: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    gradient, td_error = np.zeros_like(q), np.empty_like(target)
    rows = q.shape[1]
    for s in range(q.shape[0]):
        for b in range(rows):
            q_taken = q[s, b, action[s, b]]
            error = td_error[s, b] = target[s, b] - q_taken
            if weight[s, b] == 0.0:
                continue
            slope = np.minimum(np.maximum(error, -delta), delta)
            gradient[s, b, action[s, b]] = -slope * weight[s, b] / rows
            tally(totals, s, slope * (error - 0.5 * slope), error, q_taken)
    return gradient, td_error


@kernel
def tally(totals: np.ndarray, s: int, loss: float, td_error: float, q: float) -> None:
    totals[s, _LOSS] += loss
    totals[s, _TD_ERROR] += abs(td_error)
    totals[s, _Q] += q
    totals[s, _ROWS] += 1.0
