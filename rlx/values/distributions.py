"""A network whose outputs describe the distribution of each action's return."""

import numpy as np

from rlx.errors import UsageError
from rlx.interfaces import Approximator
from rlx.rules.heads import Head
from rlx.values.encodings import Encoded


class Distributions(Encoded):
    """Predicts the means. The replay agent trains `inner`, which has N outputs for each action."""

    def __init__(self, head: Head, n_actions: int) -> None:
        self.head, self.n_actions = head, n_actions

    def encode(self, obs: np.ndarray) -> tuple[np.ndarray, float]:
        return obs, 0.0

    def by_action(self, outputs: np.ndarray) -> np.ndarray:
        """The inner outputs as [S, B, A, N]."""
        return outputs.reshape(*outputs.shape[:2], self.n_actions, -1)

    def outward(self, outputs: np.ndarray) -> np.ndarray:
        return self.head.values(self.by_action(outputs))

    def sample(self, obs: np.ndarray) -> np.ndarray:
        return self.outward(self.inner.sample(obs))

    def forward(self, obs: np.ndarray) -> np.ndarray:
        raise UsageError("Only a replay agent learns a distribution. Use agent=dqn or head=scalar.")


def with_head(network: Approximator, head: Head | None, n_actions: int) -> Approximator:
    return Distributions(head, n_actions).around(network) if head else network
