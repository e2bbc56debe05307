"""Target rules: which next actions a bootstrap listens to."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from rlx.interfaces import Part
from rlx.kernels import kernel
from rlx.rules.greedy import greedy_weights


@dataclass(slots=True)
class NextState:
    """What a rule may know about the state that it bootstraps from."""

    q: np.ndarray  # [S, B, A], the values that the weights apply to: the target network's
    mask: np.ndarray  # [S, B, A]
    # Each of these holds its own value only if the rule lists it in `needs`.
    q_online: np.ndarray  # [S, B, A], the values being learned


class TargetRule(Part, ABC):
    """A pure function from the next state to weights [S, B, A] over its actions."""

    needs: frozenset[str] = frozenset()

    @abstractmethod
    def __call__(self, following: NextState) -> np.ndarray: ...


class Max(TargetRule):
    """Q-learning (Watkins 1989): the values choose the action that they then evaluate."""

    def __call__(self, following: NextState) -> np.ndarray:
        return greedy_weights(following.q, following.mask)


class Double(TargetRule):
    """Double Q-learning (van Hasselt 2010, 2016): one network chooses, the other evaluates."""

    needs = frozenset({"q_online"})

    def __call__(self, following: NextState) -> np.ndarray:
        return greedy_weights(following.q_online, following.mask)


@kernel
def bootstrap(
    reward: np.ndarray, discount: np.ndarray, weights: np.ndarray, q_next: np.ndarray
) -> np.ndarray:
    """The targets [S, B]: reward + discount * sum of weights * q_next."""
    target = reward.copy()
    for s in range(q_next.shape[0]):
        for b in range(q_next.shape[1]):
            for a in range(q_next.shape[2]):
                factor = discount[s, b] * weights[s, b, a]
                # The value of an illegal action or a terminal state may be anything, even NaN.
                term = factor * q_next[s, b, a]
                target[s, b] += term if factor != 0.0 else 0.0
    return target
