"""Going on, in a fused MLP, from a checkpoint that the torch path wrote of the same network."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch


def adopt_torch_state(network: Any, state: Mapping[str, Any]) -> None:
    def flat(tensors: Iterable[torch.Tensor]) -> torch.Tensor:
        vector = np.zeros_like(network.parameters[0])
        vector[network.torch_order] = torch.cat([tensor.ravel() for tensor in tensors]).numpy()
        return torch.from_numpy(vector)

    places = network.by_name(np.arange(network.parameters.shape[1]))
    names = [f"network.{name}" for name in state["modules"][0]]
    network.torch_order = np.concatenate([places[name].ravel() for name in names])
    network.inputs.load_state_dict(state["inputs"])
    if network.layout.noisy:
        network.random[:] = state["random"]
    for s, module in enumerate(state["modules"]):
        network.parameters[s] = flat(module.values()).numpy()
    for s, optimizer in enumerate(state["optimizers"]):  # a target network has none
        each = [own for _, own in sorted(optimizer["state"].items())]
        if not each:
            continue
        whole = {k: each[0][k] if k == "step" else flat(own[k] for own in each) for k in each[0]}
        if network.adam:
            network.moments[s] = whole["exp_avg"].numpy(), whole["exp_avg_sq"].numpy()
            network.adam_steps[s] = whole["step"].item()
        else:
            stepper = network.torch_steps.optimizers[s]
            stepper.load_state_dict(stepper.state_dict() | {"state": {0: whole}})
