"""Target rules: which next actions a bootstrap listens to."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from rlx.errors import UsageError
from rlx.interfaces import Batch, Part
from rlx.kernels import kernel
from rlx.rules.exploration import softmax
from rlx.rules.greedy import greedy_weights
from rlx.settings import Finite, Positive, Probability


@dataclass(slots=True)
class NextState:
    """What a rule may know about the state that it bootstraps from."""

    q: np.ndarray  # [S, B, A], the values that the weights apply to: the target network's
    mask: np.ndarray  # [S, B, A]
    # Each of these holds its own value only if the rule lists it in `needs`.
    q_online: np.ndarray  # [S, B, A], the values being learned
    action: np.ndarray | None = None  # [S, B], the action that the agent takes there
    behaviour: np.ndarray | None = None  # [S, B, A], the chance that it takes each
    q_before: np.ndarray | None = None  # [S, B, A], the target network's, where the action was


class TargetRule(Part, ABC):
    """A pure function from the next state to weights [S, B, A] over its actions."""

    needs: frozenset[str] = frozenset()

    @abstractmethod
    def __call__(self, following: NextState) -> np.ndarray: ...

    def bonus(self, following: NextState, batch: Batch) -> np.ndarray:
        """What to add to the rewards [S, B]. Only a rule that needs `q_before` is asked."""
        return np.zeros_like(batch.reward)


class Max(TargetRule):
    """Q-learning (Watkins 1989): the values choose the action that they then evaluate."""

    def __call__(self, following: NextState) -> np.ndarray:
        return greedy_weights(following.q, following.mask)


class Double(TargetRule):
    """Double Q-learning (van Hasselt 2010, 2016): one network chooses, the other evaluates."""

    needs = frozenset({"q_online"})

    def __call__(self, following: NextState) -> np.ndarray:
        return greedy_weights(following.q_online, following.mask)


class Munchausen(TargetRule):
    """Soft values, and a reward for what the policy would do (Vieillard, Pietquin & Geist 2020).

    The policy is the softmax of the target network's values over `temperature`. The reward gains
    alpha * max(temperature * log policy(action), clip).
    """

    needs = frozenset({"q_before"})

    def __init__(
        self, temperature: Positive = 0.03, alpha: Probability = 0.9, clip: Finite = -1.0
    ) -> None:
        if clip > 0:
            raise UsageError("target.clip bounds a log-probability from below. Make it negative.")
        self.temperature, self.alpha, self.clip = float(temperature), alpha, clip

    def __call__(self, following: NextState) -> np.ndarray:
        if following.q_before is None:
            raise UsageError("target=munchausen needs a replay agent. Use agent=munchausen_dqn.")
        return softmax(following.q, following.mask, self.temperature)

    def bonus(self, following: NextState, batch: Batch) -> np.ndarray:
        if not following.mask.all():
            raise UsageError(
                "target=munchausen needs every action to be legal, but this env masks some. "
                "Use target=max or double."
            )
        assert following.q_before is not None
        log_chance, entropy = _log_chance_and_entropy(
            softmax(following.q_before, following.mask, self.temperature),
            batch.action,
            self(following),
        )
        taken = np.maximum(self.temperature * log_chance, self.clip)
        return self.alpha * taken + batch.discount * self.temperature * entropy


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
def _log_chance_and_entropy(
    policy: np.ndarray, action: np.ndarray, next_policy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    log_chance, entropy = np.empty(action.shape), np.zeros(action.shape)
    for s in range(action.shape[0]):
        for b in range(action.shape[1]):
            log_chance[s, b] = np.log(policy[s, b, action[s, b]])
            for chance in next_policy[s, b]:
                entropy[s, b] -= chance * np.log(chance) if chance > 0.0 else 0.0
    return log_chance, entropy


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
