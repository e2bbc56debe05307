"""The multilayer perceptron, and the choice between its two implementations."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from rlx.errors import UsageError
from rlx.interfaces import Approximator
from rlx.settings import Count, Finite
from rlx.spaces import Spaces
from rlx.values.encodings import Actions, SeparateNetworks, encoding
from rlx.values.fused_mlp import FusedMLP, fused_adam_settings
from rlx.values.inputs import NetworkInputs, Scaling
from rlx.values.mlp_layout import MLPLayout
from rlx.values.optimizer import Optimizer


def mlp(
    seeds: Sequence[int],
    spaces: Spaces,
    optimizer: Optimizer,
    device: str = "auto",
    precision: str = "float32",
    *,
    hidden: Sequence[Count],
    dueling: bool = False,
    scaling: Scaling = "running",
    backend: Literal["auto", "fused", "torch"] = "auto",
    initial: Finite = 0.0,
    actions: Actions = "outputs",
) -> Approximator:
    """A Linear/ReLU stack. Both paths start from the same weights and save the same arrays."""
    if dueling and not hidden:
        raise UsageError(
            "value.dueling needs a hidden layer for its streams. Set value.hidden=[64]."
        )
    optimizer, outer = optimizer.for_kind("mlp"), encoding(actions, spaces)
    if dueling and outer:
        raise UsageError(
            f"value.dueling needs an output for each action, which value.actions={actions} lacks. "
            "Use value.actions=outputs."
        )
    seeds = outer.network_seeds(seeds) if isinstance(outer, SeparateNetworks) else seeds
    spaces = outer.inner_spaces if outer else spaces
    inputs = NetworkInputs(len(seeds), spaces, scaling)
    layout = MLPLayout(inputs.size, tuple(hidden), spaces.n_actions, dueling)
    # At these sizes a GPU's launches cost more than the arithmetic, so only a request uses it.
    device = "cpu" if device == "auto" else device
    fusable = (device, precision) == ("cpu", "float32") and fused_adam_settings(optimizer)
    if backend == "fused" and not fusable:
        raise UsageError(
            "value.backend=fused runs plain Adam (lr, betas, eps) in float32 on the CPU only. "
            "Use value.backend=auto."
        )

    network: Approximator
    if fusable and backend != "torch":
        network = FusedMLP(len(seeds), inputs, layout, optimizer)
    else:
        from rlx.values.networks import MLP
        from rlx.values.torch_network import TorchNetwork

        network = TorchNetwork(seeds, inputs, partial(MLP, layout), optimizer, device, precision)
    for s, seed in enumerate(seeds):
        weights = layout.initial_weights(seed)
        weights[f"network.{'value' if dueling else 'output'}.bias"] += initial
        network.load_policy_arrays(s, inputs.policy_arrays(s) | weights)
    return outer.around(network) if outer else network
