"""A built-in module on a GPU, where launching kernels costs more than running them.

Each pass is recorded once as a CUDA graph and then replayed. Arrays cross through pinned memory,
and only reading the outputs waits for the device, so the envs step while it learns.
"""

import gc
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch

from rlx.values.torch_network import TorchNetwork, choose_device

_WARM_UPS = 2  # libraries set themselves up on their first calls, which a graph cannot hold


class _Port:
    """A tensor on the device, with a pinned twin on the host."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor = tensor
        self.pinned = torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=True)
        self.array = self.pinned.numpy()

    def send(self, array: np.ndarray) -> None:
        self.array[...] = array
        self.tensor.copy_(self.pinned, non_blocking=True)

    def receive(self) -> np.ndarray:
        self.pinned.copy_(self.tensor)  # waits for all that was sent and launched
        return self.array.copy()


class _Pass:
    """One seed's forward pass at one batch size and, if it `learns`, its backward pass."""

    def __init__(
        self, network: TorchNetwork, s: int, x: np.ndarray, noisy: bool, learns: bool
    ) -> None:
        module, device = network.modules[s], network.device
        self.x = _Port(torch.tensor(x, device=device))
        self.noise = _Port(torch.zeros(network.noise_size, device=device)) if noisy else None
        self.parameters = list(module.parameters())

        def run() -> torch.Tensor:
            with torch.set_grad_enabled(learns), network.autocast():
                return module(self.x.tensor, self.noise and self.noise.tensor)

        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(_WARM_UPS):
                torch.autograd.grad(run().sum(), self.parameters) if learns else run()
        torch.cuda.current_stream().wait_stream(side)

        self.forward, outputs = _record(run)
        self.outputs = _Port(outputs.detach())
        if learns:
            self.slope = _Port(torch.zeros_like(outputs))
            module.zero_grad()
            # The graph then writes each parameter's `grad` afresh.
            self.backward, _ = _record(lambda: outputs.backward(self.slope.tensor))
            self.gradients = [parameter.grad for parameter in self.parameters]


class CudaNetwork(TorchNetwork):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        torch.cuda.set_device(self.device)
        self._passes: dict[tuple[int, int, bool, bool], _Pass] = {}
        self._learning: list[_Pass] = []
        self._steps: dict[int, torch.cuda.CUDAGraph] = {}
        self._lr = torch.zeros((), device=self.device)

    def predict(self, obs: np.ndarray) -> np.ndarray:
        return self._run(obs, noisy=False, learns=False)[0]

    def sample(self, obs: np.ndarray) -> np.ndarray:
        return self._run(obs, self.noise_size > 0, learns=False)[0]

    def forward(self, obs: np.ndarray) -> np.ndarray:
        outputs, passes = self._run(obs, self.noise_size > 0, learns=True)
        if passes != self._learning:  # another batch size has gradients of its own
            self._learning, self._steps = passes, {}
            for own in passes:
                for parameter, gradient in zip(own.parameters, own.gradients, strict=True):
                    parameter.grad = gradient
        return outputs

    def backward(self, q_gradient: np.ndarray) -> None:
        for own, slope in zip(self._learning, q_gradient, strict=True):
            own.slope.send(slope)
            own.backward.replay()

    def step_optimizer(self, s: int, lr: float) -> None:
        optimizer = self.optimizers[s]
        if "capturable" not in optimizer.defaults:
            return super().step_optimizer(s, lr)
        self._lr.fill_(lr)
        if s in self._steps:
            return self._steps[s].replay()
        [group], step = optimizer.param_groups, super().step_optimizer
        group["capturable"] = True
        for state in optimizer.state.values():  # a saved count of steps loads onto the host
            state.update({name: tensor.to(self.device) for name, tensor in state.items()})
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "This instance was constructed with capturable")
            step(s, self._lr)  # the real one, which also makes the moments
        self._steps[s], _ = _record(lambda: step(s, self._lr))
        group["capturable"], group["lr"] = False, lr  # so that its state loads on any device

    def frozen_copy(self) -> "CudaNetwork":
        frozen = super().frozen_copy()
        frozen._passes = {}
        return frozen

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self._steps = {}  # the optimizers have new tensors

    def _run(self, obs: np.ndarray, noisy: bool, learns: bool) -> tuple[np.ndarray, list[_Pass]]:
        passes = []
        for s, x in enumerate(self.arrays(obs)):
            key = s, len(x), noisy, learns
            if key not in self._passes:
                self._passes[key] = _Pass(self, s, x, noisy, learns)
            passes.append(own := self._passes[key])
            own.x.send(x)
            if own.noise:
                own.noise.send(self.draw_noise(s))
            own.forward.replay()
        return np.stack([own.outputs.receive() for own in passes]), passes


def network_kind(backend: str, device: str) -> type[TorchNetwork]:
    """`backend=torch` is plain autograd, call by call."""
    graphs = backend != "torch" and choose_device(device).type == "cuda"
    return CudaNetwork if graphs else TorchNetwork


def _record(work: Callable[[], Any]) -> tuple[torch.cuda.CUDAGraph, Any]:
    """Recording runs nothing."""
    gc.collect()  # an earlier run's graph, if it were collected midway, would spoil the recording
    # Graphs share cuBLAS's cached workspace, which the end of any one frees. So each gets its own.
    torch._C._cuda_clearCublasWorkspaces()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work()
    torch._C._cuda_clearCublasWorkspaces()
    return graph, result
