"""What the fitted agent asks of a method."""

from abc import ABC, abstractmethod

import numpy as np

from rlx.data.transitions import Transitions
from rlx.fitting.per_seed import predict_rows
from rlx.interfaces import QFunction
from rlx.rules.targets import bootstrap
from rlx.state import Stateful


class Regressor(QFunction):
    """One seed's action values, which are replaced by each fit."""

    @abstractmethod
    def fit(self, obs: np.ndarray, action: np.ndarray, target: np.ndarray) -> None:
        """Fit Q(obs [N, D], action [N]) to target [N]."""

    def newest(self) -> QFunction:
        """The values of the last fit, from which the next targets come."""
        return self

    def expect(self, lowest: float, highest: float) -> None:
        """Hear the range of the returns that the rows allow."""


class Fit(Stateful, ABC):
    """One seed's value, bound to the rows that it learns from."""

    def __init__(self, value: QFunction, rows: Transitions, gamma: float) -> None:
        self.value, self.rows, self.discount = value, rows, rows.discount(gamma)
        self.q_next = predict_rows(value, rows.next_obs)[0]

    def iterate(self, weights: np.ndarray, q_next: np.ndarray) -> float:
        """Learn, with `weights` [N, A] on `q_next`. Returns the largest change in a next value."""
        self.learn(weights, q_next)
        before, self.q_next = self.q_next, predict_rows(self.value, self.rows.next_obs)[0]
        return float(np.abs(self.q_next - before).max(initial=0.0, where=self.rows.next_mask))

    @abstractmethod
    def learn(self, weights: np.ndarray, q_next: np.ndarray) -> None: ...

    def targets(self, weights: np.ndarray, q_next: np.ndarray) -> np.ndarray:
        reward, discount = self.rows.reward[None], self.discount[None]
        return bootstrap(reward, discount, weights[None], q_next[None])[0]


class Regression(Fit):
    """Fitted Q-iteration (Ernst, Geurts & Wehenkel 2005): regress on the one-step targets."""

    def __init__(self, value: Regressor, rows: Transitions, gamma: float) -> None:
        value.expect(*rows.return_range(gamma))
        super().__init__(value.newest(), rows, gamma)
        self.regressor = value

    def learn(self, weights: np.ndarray, q_next: np.ndarray) -> None:
        self.regressor.fit(self.rows.obs, self.rows.action, self.targets(weights, q_next))
