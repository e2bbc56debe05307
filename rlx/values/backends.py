"""Choosing how a built-in torch module is run."""

from collections.abc import Callable, Sequence

from rlx.values.cuda_network import CudaNetwork
from rlx.values.networks import MLP
from rlx.values.optimizer import Optimizer
from rlx.values.torch_network import Inputs, TorchNetwork, choose_device


def torch_backend(
    backend: str,
    seeds: Sequence[int],
    inputs: Inputs,
    make_module: Callable[[], MLP],
    optimizer: Optimizer,
    device: str,
    precision: str,
) -> TorchNetwork:
    """`backend=torch` is plain autograd, call by call."""
    graphs = backend != "torch" and choose_device(device).type == "cuda"
    kind = CudaNetwork if graphs else TorchNetwork
    return kind(seeds, inputs, make_module, optimizer, device, precision)
