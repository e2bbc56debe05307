"""The general path: any torch module, with any torch optimizer, on any device."""

import copy
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from rlx.errors import UsageError
from rlx.interfaces import Approximator, Arrays
from rlx.spaces import Spaces
from rlx.streams import integer, streams
from rlx.values.inputs import NetworkInputs, Scaling
from rlx.values.optimizer import Optimizer


def module_network(
    seeds: Sequence[int],
    spaces: Spaces,
    optimizer: Optimizer,
    module: Callable[..., nn.Module],
    device: str = "auto",
    precision: str = "float32",
    scaling: Scaling = "running",
    **options: Any,
) -> "TorchNetwork":
    """A user's module. It receives whichever of the three sizes below its constructor names."""
    inputs = NetworkInputs(len(seeds), spaces, scaling)
    sizes = {"in_features": inputs.size, "in_shape": inputs.shape, "out_features": spaces.n_actions}
    signature = inspect.signature(module)
    options |= {name: size for name, size in sizes.items() if name in signature.parameters}
    try:
        signature.bind(**options)
    except TypeError as error:
        raise UsageError(
            f"value: cannot build {module.__name__}: {error}. rlx passes in_features, in_shape "
            "and out_features; add any other argument with +value.NAME=..."
        ) from None
    network = TorchNetwork(seeds, inputs, partial(module, **options), optimizer, device, precision)
    shape = network.predict(np.zeros((len(seeds), 2, spaces.n_columns), np.float32)).shape[1:]
    if shape != (2, spaces.n_actions):
        raise UsageError(
            f"value: {module.__name__} returns shape {shape} for a batch of 2. "
            f"Make it return one value per action: (2, {spaces.n_actions})."
        )
    return network


class TorchNetwork(Approximator):
    """A module and an optimizer for each seed. A module is in training mode only in `forward`."""

    stateful = ("inputs", "random")
    group_size = 1

    def __init__(
        self,
        seeds: Sequence[int],
        inputs: NetworkInputs,
        make_module: Callable[[], nn.Module],
        optimizer: Optimizer,
        device: str,
        precision: str,
    ) -> None:
        optimizer = optimizer.for_kind("mlp")
        self.inputs, self.settings = inputs, optimizer
        self.device, self.precision = _choose_device(device), precision
        self.random = streams(seeds, "torch")
        self.modules = []
        for s in range(len(seeds)):
            with self._own_randomness(s):
                module = make_module().to(self.device).eval()
                with torch.no_grad():  # gives lazy layers their weights
                    module(torch.zeros(2, *inputs.shape, device=self.device))
            self.modules.append(module)
        self.optimizers = [_build_optimizer(optimizer, module) for module in self.modules]

    def observe(self, obs: np.ndarray, active: np.ndarray) -> None:
        self.inputs.observe(obs, active)

    def predict(self, obs: np.ndarray) -> np.ndarray:
        with torch.no_grad(), self._autocast():
            pairs = zip(self.modules, self._tensors(obs), strict=True)
            return _to_numpy([module(x) for module, x in pairs])

    def forward(self, obs: np.ndarray) -> np.ndarray:
        self._q = []
        self._buffers_before = [[b.clone() for b in module.buffers()] for module in self.modules]
        for s, (module, x) in enumerate(zip(self.modules, self._tensors(obs), strict=True)):
            with self._own_randomness(s), self._autocast():
                self._q.append(module.train()(x).float())
            module.eval()
        return _to_numpy(self._q)

    def backward(self, q_gradient: np.ndarray) -> None:
        for optimizer in self.optimizers:
            optimizer.zero_grad()
        torch.autograd.backward(self._q, torch.from_numpy(q_gradient).to(self.device).unbind())

    def flat_gradient(self) -> np.ndarray:
        return _to_numpy([torch.cat([g.ravel() for g in _gradients(m)]) for m in self.modules])

    def set_flat_gradient(self, gradient: np.ndarray) -> None:
        for module, flat in zip(self.modules, torch.from_numpy(gradient), strict=True):
            own = _gradients(module)
            for tensor, piece in zip(own, flat.split([g.numel() for g in own]), strict=True):
                tensor.copy_(piece.view_as(tensor))

    @torch.no_grad()
    def descend(self, step: int, active: np.ndarray) -> None:
        for s, (module, optimizer) in enumerate(zip(self.modules, self.optimizers, strict=True)):
            if not active[s]:
                # The forward pass has moved running statistics, such as batch norm's.
                for buffer, before in zip(module.buffers(), self._buffers_before[s], strict=True):
                    buffer.copy_(before)
                continue
            if self.settings.max_grad_norm:
                nn.utils.clip_grad_norm_(module.parameters(), self.settings.max_grad_norm)
            for group in optimizer.param_groups:
                group["lr"] = self.settings.lr(step)
            optimizer.step()

    def frozen_copy(self) -> "TorchNetwork":
        frozen = copy.copy(self)
        frozen.modules, frozen.optimizers = copy.deepcopy(self.modules), []
        return frozen

    def follow(self, source: Approximator, share: float) -> None:
        assert isinstance(source, TorchNetwork)
        for own, other in zip(self.modules, source.modules, strict=True):
            pairs = zip(own.state_dict().values(), other.state_dict().values(), strict=True)
            for tensor, goal in pairs:
                if share < 1.0 and tensor.is_floating_point():
                    tensor.lerp_(goal, share)
                else:
                    tensor.copy_(goal)

    def finite(self) -> np.ndarray:
        return np.array([all(p.isfinite().all() for p in m.parameters()) for m in self.modules])

    def policy_arrays(self, s: int) -> Arrays:
        tensors = self.modules[s].state_dict(prefix="network.")
        arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        return self.inputs.policy_arrays(s) | arrays

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        for name, view in self.inputs.policy_arrays(s).items():
            view[...] = arrays[name]
        names = self.modules[s].state_dict()
        self.modules[s].load_state_dict({n: torch.tensor(arrays[f"network.{n}"]) for n in names})

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {
            "modules": copy.deepcopy([module.state_dict() for module in self.modules]),
            "optimizers": copy.deepcopy([optimizer.state_dict() for optimizer in self.optimizers]),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        for module, saved in zip(self.modules, state["modules"], strict=True):
            module.load_state_dict(saved)
        for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(copy.deepcopy(saved))

    def _tensors(self, obs: np.ndarray) -> torch.Tensor:
        inputs = self.inputs(obs).reshape(*obs.shape[:2], *self.inputs.shape)
        return torch.from_numpy(inputs).to(self.device)

    def _autocast(self) -> AbstractContextManager[Any]:
        if self.precision == "float32":
            return nullcontext()
        return torch.autocast(self.device.type, torch.bfloat16)

    @contextmanager
    def _own_randomness(self, s: int) -> Iterator[None]:
        """Lend torch's global generators, which initialisers and dropout use, to one seed."""
        generators = [torch.default_generator]
        if self.device.type == "cuda":
            generators.append(torch.cuda.default_generators[self.device.index])
        states = [generator.get_state() for generator in generators]
        for generator in generators:
            generator.manual_seed(integer(self.random, s, 2**53))
        try:
            yield
        finally:
            for generator, state in zip(generators, states, strict=True):
                generator.set_state(state)


def _choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise UsageError(f"device={name} is not available ({cause}). Use device=cpu.") from None


def _build_optimizer(settings: Optimizer, module: nn.Module) -> torch.optim.Optimizer:
    try:
        optimizer = pkgutil.resolve_name(settings.name)
        return optimizer(module.parameters(), lr=settings.lr(0), **settings.options)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise UsageError(
            f"optimizer: cannot build {settings.name}: {error}. "
            "Check optimizer._target_ and the arguments added with +optimizer.NAME=..."
        ) from None


def _gradients(module: nn.Module) -> list[torch.Tensor]:
    """Zeros stand in for those of parameters that the last pass did not use."""
    gradients = []
    for parameter in module.parameters():
        if parameter.requires_grad:
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
            gradients.append(parameter.grad)
    return gradients


def _to_numpy(tensors: list[torch.Tensor]) -> np.ndarray:
    return torch.stack(tensors).detach().float().cpu().numpy()
