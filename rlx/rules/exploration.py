"""How actions are chosen while learning."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from rlx.interfaces import Part
from rlx.kernels import kernel
from rlx.rules.greedy import best_value, greedy_action, greedy_weights, legal_count, random_action
from rlx.rules.schedules import ProbabilityRate, Rate, as_schedule
from rlx.streams import streams, uniform


class Exploration(Part, ABC):
    """A behaviour policy: a distribution over the legal actions, given their values."""

    stateful = ("random",)

    def __init__(self, seeds: Sequence[int]) -> None:
        self.random = streams(seeds, "exploration")

    def see(self, obs: np.ndarray) -> None:
        """Hear which observations [S, B, D] the next call is about."""

    @abstractmethod
    def probabilities(self, q: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        """The chance [S, B, A] of each action."""

    def choose(self, q: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        """Draw action indices [S, B]."""
        return draw_actions(self.probabilities(q, mask, step), mask, self.random)

    def rates(self, step: int) -> dict[str, float]:
        """The scheduled values to log."""
        return {}


class EpsilonGreedy(Exploration):
    """Any legal action with chance epsilon, otherwise a best one."""

    def __init__(self, seeds: Sequence[int], epsilon: ProbabilityRate) -> None:
        super().__init__(seeds)
        self.epsilon = as_schedule(epsilon)

    def probabilities(self, q: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        return _epsilon_greedy_probabilities(q, mask, self.epsilon(step))

    def choose(self, q: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        return epsilon_greedy_actions(q, mask, self.epsilon(step), self.random)

    def rates(self, step: int) -> dict[str, float]:
        return {"epsilon": self.epsilon(step)}


class Boltzmann(Exploration):
    """Chances in proportion to exp(Q / temperature); greedy at temperature zero."""

    def __init__(self, seeds: Sequence[int], temperature: Rate) -> None:
        super().__init__(seeds)
        self.temperature = as_schedule(temperature)

    def probabilities(self, q: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        temperature = self.temperature(step)
        return softmax(q, mask, temperature) if temperature else greedy_weights(q, mask)

    def rates(self, step: int) -> dict[str, float]:
        return {"temperature": self.temperature(step)}


@kernel
def epsilon_greedy_actions(
    q: np.ndarray, mask: np.ndarray, epsilon: float, random: np.ndarray
) -> np.ndarray:
    action = np.empty(q.shape[:2], np.int64)
    for s in range(q.shape[0]):
        for b in range(q.shape[1]):
            action[s, b] = epsilon_greedy_action(q, mask, s, b, epsilon, random)
    return action


@kernel
def epsilon_greedy_action(
    q: np.ndarray, mask: np.ndarray, s: int, b: int, epsilon: float, random: np.ndarray
) -> int:
    if uniform(random, s) < epsilon:
        return random_action(mask, s, b, random)
    return greedy_action(q, mask, s, b, random)


@kernel
def _epsilon_greedy_probabilities(q: np.ndarray, mask: np.ndarray, epsilon: float) -> np.ndarray:
    chance = greedy_weights(q, mask)
    for s in range(q.shape[0]):
        for b in range(q.shape[1]):
            share = epsilon / legal_count(mask, s, b)
            for a in range(q.shape[2]):
                if mask[s, b, a]:
                    chance[s, b, a] = share + (1.0 - epsilon) * chance[s, b, a]
    return chance


@kernel
def softmax(q: np.ndarray, mask: np.ndarray, temperature: float) -> np.ndarray:
    chance = np.zeros(q.shape)
    for s in range(q.shape[0]):
        for b in range(q.shape[1]):
            best, total = best_value(q, mask, s, b)[0], 0.0
            for a in range(q.shape[2]):
                if mask[s, b, a]:
                    chance[s, b, a] = math.exp((q[s, b, a] - best) / temperature)
                    total += chance[s, b, a]
            for a in range(q.shape[2]):
                if mask[s, b, a]:
                    chance[s, b, a] /= total
    return chance


@kernel
def draw_actions(chance: np.ndarray, mask: np.ndarray, random: np.ndarray) -> np.ndarray:
    action = np.empty(chance.shape[:2], np.int64)
    for s in range(chance.shape[0]):
        for b in range(chance.shape[1]):
            rest = uniform(random, s)
            for a in range(chance.shape[2]):
                rest -= chance[s, b, a]
                if rest < 0.0:
                    action[s, b] = a
                    break
            else:  # reached only through rounding or NaN
                action[s, b] = random_action(mask, s, b, random)
    return action
