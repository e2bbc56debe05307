"""The two learners of Double Q-learning (van Hasselt 2010), behind the face of one."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from rlx.interfaces import Approximator, Arrays
from rlx.kernels import kernel
from rlx.streams import streams, uniform


class Pair(Approximator):
    """Acts on the mean of two values. After each `toss`, one of them learns.

    Linear learners are saved as their mean. The mean of two networks is not a network, so there
    the first is the one that is evaluated and saved.
    """

    stateful = ("first", "second", "random")

    def __init__(self, seeds: Sequence[int], first: Approximator, second: Approximator) -> None:
        self.first, self.second, self.random = first, second, streams(seeds, "double")
        self.group_size, self.counts_visits = max(1, first.group_size // 2), first.counts_visits
        self.first_learns = np.zeros(len(seeds), bool)

    def policy(self) -> Approximator:
        """What is evaluated and saved."""
        return self.first if self.first.weights is None else self

    def toss(self, obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Choose who learns next. Returns the learner's values of `obs`, and the other's."""
        _toss(self.random, self.first_learns)
        one, other = self.first.predict(obs), self.second.predict(obs)
        return _pick(self.first_learns, one, other), _pick(self.first_learns, other, one)

    def predict(self, obs: np.ndarray) -> np.ndarray:
        return (self.first.predict(obs) + self.second.predict(obs)) / 2

    def observe(self, obs: np.ndarray, active: np.ndarray) -> None:
        self.first.observe(obs, active)
        self.second.observe(obs, active)

    def forward(self, obs: np.ndarray) -> np.ndarray:
        return _pick(self.first_learns, self.first.forward(obs), self.second.forward(obs))

    def count_visits(self, visited: np.ndarray) -> None:
        self.first.count_visits(visited * self.first_learns[:, None, None])
        self.second.count_visits(visited * ~self.first_learns[:, None, None])

    def backward(self, q_gradient: np.ndarray) -> None:
        self.first.backward(q_gradient)
        self.second.backward(q_gradient)

    def descend(self, step: int, active: np.ndarray) -> None:
        self.first.descend(step, active & self.first_learns)
        self.second.descend(step, active & ~self.first_learns)

    def frozen_copy(self) -> NoReturn:
        raise NotImplementedError("each learner is the other's target")

    def follow(self, source: Approximator, share: float) -> None:
        raise NotImplementedError("each learner is the other's target")

    def finite(self) -> np.ndarray:
        return self.first.finite() & self.second.finite()

    def policy_arrays(self, s: int) -> Arrays:
        other = self.second.policy_arrays(s)
        return {name: (own + other[name]) / 2 for name, own in self.first.policy_arrays(s).items()}

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        self.first.load_policy_arrays(s, arrays)
        self.second.load_policy_arrays(s, arrays)


@kernel
def _toss(random: np.ndarray, heads: np.ndarray) -> None:
    for s in range(len(heads)):
        heads[s] = uniform(random, s) < 0.5


@kernel
def _pick(first: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    picked = np.empty_like(one)
    for s in range(one.shape[0]):
        for b in range(one.shape[1]):
            for a in range(one.shape[2]):
                picked[s, b, a] = one[s, b, a] if first[s] else other[s, b, a]
    return picked
