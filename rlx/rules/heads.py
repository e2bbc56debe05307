"""Heads that learn the distribution of the return, with N outputs for each action."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from rlx.errors import UsageError
from rlx.interfaces import Batch
from rlx.rules import head_kernels as kernels
from rlx.rules.losses import Loss
from rlx.settings import Count, Finite, NonNegative

_TINY = np.finfo(float).tiny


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
        return kernels.expectations(_odds(outputs), self.support)

    def __call__(
        self,
        outputs: np.ndarray,
        batch: Batch,
        reward: np.ndarray,
        next_weights: np.ndarray,
        next_outputs: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        target = kernels.project(
            _odds(next_outputs), next_weights, reward, batch.discount, self.support
        )
        logits = kernels.below_top(kernels.of_actions(outputs, batch.action))[:, :, 0]
        # NumPy's exponentials and logarithms are vectorised, and a kernel's are not.
        own, wanted = (logits, np.exp(logits)), (np.log(np.maximum(target, _TINY)), target)
        gradient = np.zeros_like(outputs)
        rows = batch.action, batch.weight
        return gradient, kernels.divergence(
            *own, *wanted, *rows, self.support, self.totals, gradient
        )


class Quantile(Head):
    """QR-DQN (Dabney et al. 2018): the returns at the midpoints of N equal shares of chance.

    The loss, which is also the priority, is the quantile loss smoothed within `kappa` of zero.
    """

    def __init__(self, seeds: Sequence[int], quantiles: Count, kappa: NonNegative = 1.0) -> None:
        super().__init__(seeds)
        self.size, self.kappa = quantiles, float(kappa)

    def values(self, outputs: np.ndarray) -> np.ndarray:
        return kernels.means(outputs)

    def __call__(
        self,
        outputs: np.ndarray,
        batch: Batch,
        reward: np.ndarray,
        next_weights: np.ndarray,
        next_outputs: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        target = kernels.shifted_quantiles(next_outputs, next_weights, reward, batch.discount)
        return kernels.quantile_loss(
            outputs, batch.action, target, batch.weight, self.kappa, self.totals
        )


def _odds(logits: np.ndarray) -> np.ndarray:
    """The softmax over the last axis, but for its division by the sum."""
    odds = kernels.below_top(logits)
    return np.exp(odds, out=odds)
