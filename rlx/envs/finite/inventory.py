"""A shop that orders stock each morning and meets a Poisson demand, losing what it cannot sell."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from rlx.envs.finite.problem import Mdp, Problem
from rlx.mdp.model import Model, numbered_spaces
from rlx.settings import NonNegative, Positive
from rlx.spaces import Afterstates, Spaces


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
        bill = _bill(order, self.unit_cost, self.order_cost)
        exactly = np.exp(levels * np.log(self.demand) - self.demand - gammaln(levels + 1))
        at_least = exactly + pdtrc(levels, self.demand)
        model = Model.from_columns(
            (len(levels), len(levels)),
            state=stock,
            action=order,
            chance=np.where(left > 0, exactly[sold], at_least[sold]),
            next_state=left,
            reward=self.price * sold - self.holding_cost * left - bill,
            terminated=np.zeros(len(left), bool),
            start=0,
            spaces=self._spaces(),
        )
        return Mdp(model)

    def _spaces(self) -> Spaces:
        plain = numbered_spaces(self.capacity + 1, self.capacity + 1)
        options = {name: getattr(self, name) for name in ("capacity", "unit_cost", "order_cost")}
        declared = Afterstates(f"{__name__}.afterstates", plain.fields, options)
        return Spaces(plain.fields, plain.actions, declared)


def afterstates(
    obs: np.ndarray, capacity: int, unit_cost: float, order_cost: float
) -> tuple[np.ndarray, np.ndarray]:
    """The stock once the order is in. Saved policies refer to this function by name."""
    orders = np.arange(capacity + 1)
    shelves = np.minimum(obs + orders, capacity).astype(np.float32)
    return shelves[..., None], np.zeros(shelves.shape) - _bill(orders, unit_cost, order_cost)


def _bill(order: np.ndarray, unit_cost: float, order_cost: float) -> np.ndarray:
    return unit_cost * order + order_cost * (order > 0)
