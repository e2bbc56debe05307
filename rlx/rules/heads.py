"""Heads that learn the distribution of the return, with N outputs for each action."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from rlx.errors import UsageError
from rlx.interfaces import Batch
from rlx.kernels import kernel
from rlx.rules.losses import Loss, tally
from rlx.settings import Count, Finite, NonNegative


def scalar() -> None:
    """Plain Q-values need no head."""


class Head(Loss, ABC):
    """Turns outputs [S, B, A, N] into Q-values, and is their loss."""

    size: int  # N

    @abstractmethod
    def values(self, outputs: np.ndarray) -> np.ndarray:
        """The means [S, B, A]."""

    @abstractmethod
    def __call__(
        self,
        outputs: np.ndarray,
        batch: Batch,
        reward: np.ndarray,
        next_weights: np.ndarray,
        next_outputs: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weighted mean loss's gradient on `outputs`, and each row's priority [S, B]."""


class Categorical(Head):
    """C51 (Bellemare, Dabney & Munos 2017): logits over evenly spaced returns.

    The loss is the KL divergence from the projected target, which is also the priority.
    """

    def __init__(
        self, seeds: Sequence[int], low: Finite | None, high: Finite | None, atoms: Count = 51
    ) -> None:
        super().__init__(seeds)
        if low is None or high is None:
            raise UsageError(
                "head=categorical needs the range of this env's discounted returns. "
                "Set head.low and head.high, or use head=quantile, which needs none."
            )
        if atoms < 2 or low >= high:
            raise UsageError("head needs 2 or more atoms and low < high. Change head.atoms or low.")
        self.size, self.support = atoms, np.linspace(low, high, atoms)

    def values(self, outputs: np.ndarray) -> np.ndarray:
        return np.einsum("...n,n", _softmax(outputs), self.support)

    def __call__(
        self,
        outputs: np.ndarray,
        batch: Batch,
        reward: np.ndarray,
        next_weights: np.ndarray,
        next_outputs: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        target = project(_softmax(next_outputs), next_weights, reward, batch.discount, self.support)
        return _divergence(outputs, batch.action, target, batch.weight, self.support, self.totals)


class Quantile(Head):
    """QR-DQN (Dabney et al. 2018): the returns at the midpoints of N equal shares of chance.

    The loss, which is also the priority, is the quantile loss smoothed within `kappa` of zero.
    """

    def __init__(self, seeds: Sequence[int], quantiles: Count, kappa: NonNegative = 1.0) -> None:
        super().__init__(seeds)
        self.size, self.kappa = quantiles, float(kappa)

    def values(self, outputs: np.ndarray) -> np.ndarray:
        return outputs.mean(axis=-1)

    def __call__(
        self,
        outputs: np.ndarray,
        batch: Batch,
        reward: np.ndarray,
        next_weights: np.ndarray,
        next_outputs: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        following = np.einsum("sba,sban->sbn", next_weights, next_outputs)
        target = (reward[..., None] + batch.discount[..., None] * following).astype(np.float32)
        return _quantile_loss(outputs, batch.action, target, batch.weight, self.kappa, self.totals)


def _softmax(logits: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # a seed that has diverged is retired elsewhere
        chances = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return chances / chances.sum(axis=-1, keepdims=True)


@kernel
def project(
    chances: np.ndarray,
    weights: np.ndarray,
    reward: np.ndarray,
    discount: np.ndarray,
    support: np.ndarray,
) -> np.ndarray:
    """The chances [S, B, N] of reward + discount * next return, shared among nearest atoms."""
    n = len(support)
    target, spacing = np.zeros((reward.shape[0], reward.shape[1], n)), support[1] - support[0]
    for s in range(reward.shape[0]):
        for b in range(reward.shape[1]):
            for j in range(n):
                mass = 1.0 / n  # a terminal state may have no legal action to weigh
                if discount[s, b] != 0.0:
                    mass = 0.0
                    for a in range(weights.shape[2]):
                        mass += weights[s, b, a] * chances[s, b, a, j]
                place = (reward[s, b] + discount[s, b] * support[j] - support[0]) / spacing
                place = min(place, n - 1.0) if place > 0.0 else 0.0
                below = min(int(place), n - 2)
                target[s, b, below] += mass * (below + 1 - place)
                target[s, b, below + 1] += mass * (place - below)
    return target


@kernel
def _divergence(
    logits: np.ndarray,
    action: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    support: np.ndarray,
    totals: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    gradient, losses, rows = np.zeros_like(logits), np.empty(action.shape), action.shape[1]
    chance = np.empty(len(support))
    for s in range(action.shape[0]):
        for b in range(rows):
            taken, top, total = logits[s, b, action[s, b]], -np.inf, 0.0
            for logit in taken:
                top = max(top, logit)
            for j in range(len(taken)):
                chance[j] = math.exp(taken[j] - top)
                total += chance[j]
            loss, q, goal, normaliser = 0.0, 0.0, 0.0, top + math.log(total)
            for j in range(len(taken)):
                own, wanted = chance[j] / total, target[s, b, j]
                if wanted > 0.0:
                    loss += wanted * (math.log(wanted) - taken[j] + normaliser)
                q, goal = q + own * support[j], goal + wanted * support[j]
                gradient[s, b, action[s, b], j] = (own - wanted) * weight[s, b] / rows
            losses[s, b] = loss
            if weight[s, b] != 0.0:
                tally(totals, s, loss, goal - q, q)
    return gradient, losses


@kernel
def _quantile_loss(
    quantiles: np.ndarray,
    action: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    kappa: float,
    totals: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    gradient, losses, rows = np.zeros_like(quantiles), np.empty(action.shape), action.shape[1]
    n, one = quantiles.shape[3], np.float32(1.0)
    width = np.float32(max(kappa, 1e-20))
    sharpness, half_width = one / width, width / np.float32(2.0)
    shares = ((np.arange(n) + 0.5) / n).astype(np.float32)
    for s in range(action.shape[0]):
        for b in range(rows):
            taken = quantiles[s, b, action[s, b]]
            slopes, costs = np.zeros(n, np.float32), np.zeros(n, np.float32)
            for goal in target[s, b]:
                # Each quantile has sums of its own, which lets this loop be vectorised.
                for i in range(n):
                    error = goal - taken[i]
                    slope = min(max(error * sharpness, -one), one)
                    tilted = slope * (one - shares[i] if error < 0 else shares[i])
                    slopes[i] += tilted
                    costs[i] += tilted * (error - half_width * slope)
            loss, q, mean_goal = 0.0, 0.0, 0.0
            for i in range(n):
                gradient[s, b, action[s, b], i] = -slopes[i] / n * weight[s, b] / rows
                loss, q = loss + costs[i] / n, q + taken[i] / n
                mean_goal += target[s, b, i] / n
            losses[s, b] = loss
            if weight[s, b] != 0.0:
                tally(totals, s, loss, mean_goal - q, q)
    return gradient, losses
