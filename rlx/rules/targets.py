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
    action: np.ndarray | None = None  # [S, B], the action that the agent takes there
    behaviour: np.ndarray | None = None  # [S, B, A], the chance that it takes each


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


class Sarsa(TargetRule):
    """On-policy (Rummery & Niranjan 1994): the action that is in fact taken next."""

    needs = frozenset({"action"})

    def __call__(self, following: NextState) -> np.ndarray:
        assert following.action is not None
        return only_taken(following.action, following.q.shape[2])


class Expected(TargetRule):
    """Expected SARSA (van Seijen et al. 2009): each action by the chance of taking it."""

    needs = frozenset({"behaviour"})

    def __call__(self, following: NextState) -> np.ndarray:
        assert following.behaviour is not None
        return following.behaviour


@kernel
def only_taken(action: np.ndarray, n_actions: int) -> np.ndarray:
    weights = np.zeros((action.shape[0], action.shape[1], n_actions))
    for s in range(action.shape[0]):
        for b in range(action.shape[1]):
            weights[s, b, action[s, b]] = 1.0
    return weights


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
