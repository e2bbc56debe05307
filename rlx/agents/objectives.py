"""What a replay agent lowers. An objective turns a batch into a gradient on the parameters."""

from abc import ABC, abstractmethod

import numpy as np

from rlx.interfaces import Approximator, Arrays, Batch, Part
from rlx.rules.losses import Huber
from rlx.rules.targets import NextState, TargetRule, bootstrap
from rlx.values.distributions import Distributions


class Objective(Part, ABC):
    @abstractmethod
    def __call__(self, batch: Batch) -> np.ndarray:
        """Leave the network ready to `descend`, and return each row's error [S, B]."""

    @abstractmethod
    def diagnostics(self) -> Arrays:
        """Named [S] arrays about the batches since the last call."""


class Bootstrapping(Objective):
    stateful: tuple[str, ...] = ("rule",)

    def __init__(self, network: Approximator, target: Approximator, rule: TargetRule) -> None:
        self.network, self.target, self.rule = network, target, rule
        self.needs_online, self.needs_before = "q_online" in rule.needs, "q_before" in rule.needs

    def look_ahead(self, batch: Batch, q_next: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rule's rewards [S, B], and its weights [S, B, A] over the next actions."""
        q_online = self.network.sample(batch.next_obs) if self.needs_online else q_next
        following = NextState(q_next, batch.next_mask, q_online)
        if not self.needs_before:
            return batch.reward, self.rule(following)
        following.q_before = self.target.sample(batch.obs)
        return batch.reward + self.rule.bonus(following, batch), self.rule(following)


class TemporalDifference(Bootstrapping):
    """A loss on the gap between a Q-value and its target."""

    stateful = ("loss",)

    def __init__(
        self, network: Approximator, target: Approximator, rule: TargetRule, loss: Huber
    ) -> None:
        super().__init__(network, target, rule)
        self.loss = loss

    def __call__(self, batch: Batch) -> np.ndarray:
        q_next = self.target.sample(batch.next_obs)
        reward, weights = self.look_ahead(batch, q_next)
        target = bootstrap(reward, batch.discount, weights, q_next)
        q = self.network.forward(batch.obs)
        q_gradient, td_error = self.loss(q, batch.action, target, batch.weight)
        self.network.backward(q_gradient)
        return td_error

    def diagnostics(self) -> Arrays:
        return self.loss.diagnostics()


class Distributional(Bootstrapping):
    """The head's loss on the gap between a distribution of returns and its target."""

    stateful = ("head",)
    network: Distributions
    target: Distributions

    def __init__(self, network: Distributions, target: Approximator, rule: TargetRule) -> None:
        super().__init__(network, target, rule)
        self.head = network.head

    def __call__(self, batch: Batch) -> np.ndarray:
        inner, by_action = self.network.inner, self.network.by_action
        following = by_action(self.target.inner.sample(batch.next_obs))
        reward, weights = self.look_ahead(batch, self.head.values(following))
        outputs = by_action(inner.forward(batch.obs))
        gradient, priority = self.head(outputs, batch, reward, weights, following)
        inner.backward(gradient.reshape(*batch.action.shape, -1))
        return priority

    def diagnostics(self) -> Arrays:
        return self.head.diagnostics()
