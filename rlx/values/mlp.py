"""The multilayer perceptron, and the choice between its two implementations."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from rlx.errors import UsageError
from rlx.interfaces import Approximator
from rlx.rules.heads import Head
from rlx.settings import Count, Finite, Positive
from rlx.spaces import Spaces
from rlx.values.distributions import with_head
from rlx.values.encodings import Actions, SeparateNetworks, encoding
from rlx.values.fused_mlp import FusedMLP
from rlx.values.inputs import NetworkInputs, Scaling
from rlx.values.mlp_layout import MLPLayout
from rlx.values.noise import NoisyMLP
from rlx.values.optimizer import Optimizer


def mlp(
    seeds: Sequence[int],
    spaces: Spaces,
    optimizer: Optimizer,
    head: Head | None = None,
    device: str = "auto",
    precision: str = "float32",
    *,
    hidden: Sequence[Count],
    dueling: bool = False,
    noisy: bool = False,
    noise: Positive = 0.5,
    scaling: Scaling = "running",
    backend: Literal["auto", "fused", "torch"] = "auto",
    initial: Finite = 0.0,
    actions: Actions = "outputs",
) -> Approximator:
    """A Linear/ReLU stack. Both paths start from the same weights and save the same arrays."""
    optimizer, outer = optimizer.for_kind("mlp"), encoding(actions, spaces)
    for key, wanted in (("value.dueling", dueling), ("value.noisy", noisy), ("head", head)):
        if wanted and outer:
            raise UsageError(
                f"{key} needs an output for each action, which value.actions={actions} lacks. "
                "Use value.actions=outputs."
            )
    seeds = outer.network_seeds(seeds) if isinstance(outer, SeparateNetworks) else seeds
    spaces = outer.inner_spaces if outer else spaces
    inputs = NetworkInputs(len(seeds), spaces, scaling)
    atoms = head.size if head else 1
    layout = MLPLayout(inputs.size, tuple(hidden), spaces.n_actions, dueling, atoms, noisy * noise)
    # At these sizes a GPU's launches cost more than the arithmetic, so only a request uses it.
    device = "cpu" if device == "auto" else device
    precision = "float32" if precision == "auto" else precision
    fusable = (device, precision) == ("cpu", "float32") and optimizer.is_elementwise
    if backend == "fused" and not fusable:
        raise UsageError(
            "value.backend=fused runs Adam, AdamW, RMSprop or SGD in float32 on the CPU only. "
            "Use value.backend=auto."
        )

    network: Approximator
    if fusable and backend != "torch":
        network = (NoisyMLP if noisy else FusedMLP)(seeds, inputs, layout, optimizer)
    else:
        from rlx.values.cuda_network import network_kind
        from rlx.values.networks import MLP

        make_module = partial(MLP, layout)
        network = network_kind(backend, device)(
            seeds, inputs, make_module, optimizer, device, precision
        )
    for s, seed in enumerate(seeds):
        weights = layout.initial_weights(seed, initial)
        network.load_policy_arrays(s, inputs.policy_arrays(s) | weights)
    network.ignored = layout.ignored
    return outer.around(network) if outer else with_head(network, head, spaces.n_actions)
