"""What an online agent is after: the best policy, or the value of a given one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from rlx.agents.fixed_policy import FixedPolicy
from rlx.errors import UsageError
from rlx.interfaces import QFunction
from rlx.kernels import kernel
from rlx.rules.exploration import Exploration, draw_actions
from rlx.rules.greedy import best_value
from rlx.rules.targets import NextState, TargetRule
from rlx.state import Stateful
from rlx.streams import streams


class Aim(Stateful, ABC):
    """A policy to act by, and a policy to learn about."""

    needs: frozenset[str] = frozenset()
    random: np.ndarray  # the streams that actions are drawn from

    @abstractmethod
    def choose(
        self, value: QFunction, obs: np.ndarray, mask: np.ndarray, step: int, ratio: np.ndarray
    ) -> np.ndarray:
        """Draw actions [S, 1]. `ratio` gets how far each counts for the policy learned about."""

    @abstractmethod
    def weights(self, obs: np.ndarray, following: NextState, step: int) -> np.ndarray:
        """The weights [S, 1, A] of a bootstrap from `obs`."""

    def rates(self, step: int) -> dict[str, float]:
        return {}


class Control(Aim):
    """With `cuts`, the ratio of an action that is not greedy is zero (Watkins 1989)."""

    stateful = ("exploration", "rule")

    def __init__(self, exploration: Exploration, rule: TargetRule, has_traces: bool) -> None:
        self.exploration, self.rule = exploration, rule
        self.needs, self.random = rule.needs, exploration.random
        self.cuts = has_traces and not rule.needs & {"action", "behaviour"}

    def choose(
        self, value: QFunction, obs: np.ndarray, mask: np.ndarray, step: int, ratio: np.ndarray
    ) -> np.ndarray:
        q = value.predict(obs)
        self.exploration.see(obs)
        action = self.exploration.choose(q, mask, step)
        if self.cuts:
            _mark_greedy(q, mask, action, ratio)
        return action

    def weights(self, obs: np.ndarray, following: NextState, step: int) -> np.ndarray:
        self.exploration.see(obs)
        if "action" in self.needs:
            following.action = self.exploration.choose(following.q, following.mask, step)
        if "behaviour" in self.needs:
            following.behaviour = self.exploration.probabilities(following.q, following.mask, step)
        return self.rule(following)

    def rates(self, step: int) -> dict[str, float]:
        return self.exploration.rates(step)


class Prediction(Aim):
    """Learns about `policy` while following `behaviour`; the ratio is that of their chances."""

    stateful = ("random",)

    def __init__(
        self, seeds: Sequence[int], policy: FixedPolicy, behaviour: FixedPolicy | None
    ) -> None:
        self.policy, self.behaviour = policy, behaviour
        self.random = streams(seeds, "exploration")
        if behaviour and behaviour.table is not None and policy.table is not None:
            self._check_coverage(policy.table, behaviour.table)

    def choose(
        self, value: QFunction, obs: np.ndarray, mask: np.ndarray, step: int, ratio: np.ndarray
    ) -> np.ndarray:
        wanted = self.policy(obs, mask)
        if self.behaviour is None:
            return draw_actions(wanted, mask, self.random)
        followed = self.behaviour(obs, mask)
        action = draw_actions(followed, mask, self.random)
        self._check_coverage(wanted, followed)
        _divide_chances(wanted, followed, action, ratio)
        return action

    def weights(self, obs: np.ndarray, following: NextState, step: int) -> np.ndarray:
        return self.policy(obs, following.mask)

    @staticmethod
    def _check_coverage(wanted: np.ndarray, followed: np.ndarray) -> None:
        if ((wanted > 0) & (followed == 0)).any():
            raise UsageError(
                "agent.behaviour never takes an action that agent.policy does, so it cannot tell "
                "that policy's value. Give each such action some chance."
            )


@kernel
def _mark_greedy(q: np.ndarray, mask: np.ndarray, action: np.ndarray, ratio: np.ndarray) -> None:
    for s in range(len(q)):
        ratio[s, 0] = q[s, 0, action[s, 0]] == best_value(q, mask, s, 0)[0]


@kernel
def _divide_chances(
    wanted: np.ndarray, followed: np.ndarray, action: np.ndarray, ratio: np.ndarray
) -> None:
    for s in range(len(action)):
        chance = followed[s, 0, action[s, 0]]
        ratio[s, 0] = wanted[s, 0, action[s, 0]] / chance if chance else 0.0
