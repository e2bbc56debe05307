"""What the `optimizer` group builds."""

from typing import Any, Literal

import msgspec

from rlx.errors import UsageError
from rlx.interfaces import Part
from rlx.rules.schedules import Rate, as_schedule
from rlx.settings import NonNegative, Positive, Probability

Kind = Literal["table", "linear", "mlp"]
SGD, ADAM = "torch.optim.SGD", "torch.optim.Adam"
_ELEMENTWISE = {SGD, ADAM, f"{ADAM}W", "torch.optim.RMSprop", "rlx.values.rmsprop.CentredRMSprop"}


class _AdamSettings(msgspec.Struct, forbid_unknown_fields=True):
    betas: tuple[Probability, Probability] = (0.9, 0.999)
    eps: NonNegative = 1e-8


class Optimizer(Part):
    """The name and settings of a torch optimizer, or "auto" to let the approximator choose.

    It is only a description, so that approximators with a step of their own need not load torch.
    """

    def __init__(
        self,
        name: str,
        lr: Rate | None,
        max_grad_norm: Positive | None = None,
        visit_power: Probability = 0.0,
        default_lr: dict[Kind, Rate] | None = None,
        **options: Any,
    ) -> None:
        if lr is None and default_lr is None:
            raise UsageError("optimizer.lr needs a value. Give a number or a schedule.")
        self.name = name
        self.lr = as_schedule(lr or 0.0)
        self.default_lr = default_lr if lr is None else None
        self.max_grad_norm, self.visit_power = max_grad_norm, float(visit_power)
        self.options = options

    @property
    def is_plain_sgd(self) -> bool:
        return self.name == SGD and not self.options and not self.max_grad_norm

    @property
    def plain_adam(self) -> tuple[float, float, float] | None:
        """Adam's two betas and eps, or None for an optimizer that only torch computes exactly."""
        try:
            settings = msgspec.convert(self.options, _AdamSettings)
        except msgspec.ValidationError:
            return None
        return (*settings.betas, settings.eps) if self.name == ADAM else None

    @property
    def is_elementwise(self) -> bool:
        """Whether it treats every parameter alike and alone, and so can take them as one vector."""
        return self.name in _ELEMENTWISE

    def for_kind(self, kind: Kind) -> "Optimizer":
        """With "auto" resolved: Adam for a network, otherwise plain gradient descent."""
        name = self.name if self.name != "auto" else ADAM if kind == "mlp" else SGD
        lr = self.default_lr[kind] if self.default_lr else self.lr
        chosen = Optimizer(name, lr, self.max_grad_norm, self.visit_power, **self.options)
        if self.visit_power and (kind == "mlp" or not chosen.is_plain_sgd):
            raise UsageError(
                "optimizer.visit_power counts the visits of each weight, which needs value=table "
                "or linear and plain optimizer=sgd. Use those, or set it to 0."
            )
        return chosen
