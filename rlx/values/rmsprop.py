"""The RMSprop of the 2015 DQN paper, which torch's own cannot express."""

from collections.abc import Iterable
from typing import Any

import torch


class CentredRMSprop(torch.optim.Optimizer):
    """Divides by the root of the gradient's running variance plus `eps`, which is inside it."""

    def __init__(self, params: Iterable[Any], lr: float, decay: float, eps: float) -> None:
        super().__init__(params, {"lr": lr, "decay": decay, "eps": eps, "capturable": False})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if (gradient := parameter.grad) is None:
                    continue
                if not (state := self.state[parameter]):
                    state.update(mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
                mean = state["mean"].lerp_(gradient, 1 - group["decay"])
                square = state["square"].lerp_(gradient.square(), 1 - group["decay"])
                deviation = square.addcmul(mean, mean, value=-1).add_(group["eps"]).sqrt_()
                parameter.addcdiv_(gradient, deviation.div_(group["lr"]), value=-1)
