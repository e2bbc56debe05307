"""An elementwise torch optimizer, stepping each seed's flat vector of parameters in place."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from rlx.state import Stateful
from rlx.values.fused_kernels import clip_factor
from rlx.values.optimizer import Optimizer
from rlx.values.torch_network import build_optimizer, load_optimizer_states, optimizer_states


class TorchSteps(Stateful):
    def __init__(self, parameters: np.ndarray, gradient: np.ndarray, settings: Optimizer) -> None:
        self.gradient, self.max_norm = gradient, settings.max_grad_norm or math.inf
        self.optimizers = []
        for weights, slopes in zip(parameters, gradient, strict=True):
            flat = torch.from_numpy(weights)
            flat.grad = torch.from_numpy(slopes)
            self.optimizers.append(build_optimizer(settings, [flat]))

    def descend(self, lr: float, active: np.ndarray) -> None:
        for optimizer, slopes, learns in zip(self.optimizers, self.gradient, active, strict=True):
            if learns:
                slopes *= clip_factor(slopes, self.max_norm)
                optimizer.param_groups[0]["lr"] = lr
                optimizer.step()

    def state_dict(self) -> dict[str, Any]:
        return {"optimizers": optimizer_states(self.optimizers)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        load_optimizer_states(self.optimizers, state["optimizers"])
