"""A shop that orders stock each morning and meets a Poisson demand, losing what it cannot sell."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from rlx.envs.finite.problem import Mdp, Problem
from rlx.mdp.afterstates import Afterstates
from rlx.mdp.model import Model
from rlx.settings import NonNegative, Positive


class Inventory(Problem, frozen=True):
    """The state is the stock, the action is the order, and the afterstate is their sum."""

    max_steps = 100
    capacity: Annotated[int, Meta(ge=1, le=300)] = 50  # the table grows with its cube
    demand: Positive = 10.0
    price: NonNegative = 4.0
    unit_cost: NonNegative = 2.0
    order_cost: NonNegative = 10.0  # for an order of any size
    holding_cost: NonNegative = 0.2  # for each unit left at night

    def build(self) -> Mdp:
        from scipy.special import gammaln, pdtrc

        levels = np.arange(self.capacity + 1)
        shelves = levels[:, None] + levels
        possible = (shelves <= self.capacity)[:, :, None] & (levels <= shelves[:, :, None])
        stock, order, sold = np.nonzero(possible)
        left = stock + order - sold
        exactly = np.exp(levels * np.log(self.demand) - self.demand - gammaln(levels + 1))
        at_least = exactly + pdtrc(levels, self.demand)
        model = Model.from_columns(
            (len(levels), len(levels)),
            state=stock,
            action=order,
            chance=np.where(left > 0, exactly[sold], at_least[sold]),
            next_state=left,
            reward=self.price * sold - self.holding_cost * left - self._cost(order),
            terminated=np.zeros(len(left), bool),
            start=0,
        )
        return Mdp(model, afterstates=Afterstates(model.spaces, self._afterstates))

    def _cost(self, order: np.ndarray) -> np.ndarray:
        return self.unit_cost * order + self.order_cost * (order > 0)

    def _afterstates(self, obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        orders = np.arange(self.capacity + 1)
        shelves = np.minimum(obs + orders, self.capacity).astype(np.float32)
        return shelves[..., None], np.zeros(shelves.shape) - self._cost(orders)
