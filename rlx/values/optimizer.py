"""What the `optimizer` group builds."""

from typing import Any

from rlx.interfaces import Part
from rlx.rules.schedules import Rate, as_schedule
from rlx.settings import Positive


class Optimizer(Part):
    """The name and settings of a torch optimizer.

    It is only a description, so that approximators with a step of their own need not load torch.
    """

    def __init__(
        self, name: str, lr: Rate, max_grad_norm: Positive | None = None, **options: Any
    ) -> None:
        self.name = name
        self.lr = as_schedule(lr)
        self.max_grad_norm = max_grad_norm
        self.options = options
