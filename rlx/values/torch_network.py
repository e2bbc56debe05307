"""The general path: any torch module, with any torch optimizer, on any device."""

import copy
import inspect
import pkgutil
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from rlx.errors import UsageError
from rlx.interfaces import Approximator, Arrays
from rlx.rules.heads import Head
from rlx.spaces import Spaces
from rlx.streams import integer, streams
from rlx.values.cnn import ImageInputs
from rlx.values.distributions import with_head
from rlx.values.inputs import NetworkInputs, Scaling
from rlx.values.networks import MLP
from rlx.values.noise import draw_factors
from rlx.values.optimizer import ADAM, Optimizer

Inputs = NetworkInputs | ImageInputs


def module_network(
    seeds: Sequence[int],
    spaces: Spaces,
    optimizer: Optimizer,
    module: Callable[..., nn.Module],
    head: Head | None = None,
    device: str = "auto",
    precision: str = "float32",
    scaling: Scaling = "running",
    **options: Any,
) -> Approximator:
    """A user's module. It receives whichever of the three sizes below its constructor names."""
    inputs = NetworkInputs(len(seeds), spaces, scaling)
    outputs = spaces.n_actions * (head.size if head else 1)
    sizes = {"in_features": inputs.size, "in_shape": inputs.shape, "out_features": outputs}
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
    if network.output_shape != (2, outputs):
        raise UsageError(
            f"value: {module.__name__} returns shape {network.output_shape} for a batch of 2. "
            f"Make it return {'`out_features` values' if head else 'one value per action'}: "
            f"(2, {outputs})."
        )
    return with_head(network, head, spaces.n_actions)


class TorchNetwork(Approximator):
    """A module and an optimizer for each seed. A module is in training mode only in `forward`."""

    stateful = ("inputs", "random")
    group_size = 1

    def __init__(
        self,
        seeds: Sequence[int],
        inputs: Inputs,
        make_module: Callable[[], nn.Module],
        optimizer: Optimizer,
        device: str,
        precision: str,
    ) -> None:
        optimizer = optimizer.for_kind("mlp")
        self.inputs, self.settings = inputs, optimizer
        self.device = choose_device(device)
        self.bf16 = has_bf16(self.device) if precision == "auto" else precision == "bf16"
        self.random = streams(seeds, "torch")
        self.modules = []
        for s in range(len(seeds)):
            with self.lent_generators(integer(self.random, s, 2**53)):
                module = make_module().to(self.device).eval()
                self.output_shape = _probe(module, inputs.shape, self.device)
            self.modules.append(module)
        self.optimizers = [build_optimizer(optimizer, m.parameters()) for m in self.modules]
        self._parameters = [p for module in self.modules for p in module.parameters()]
        # A built-in module is handed its noise, and has no other randomness and no buffers.
        self.built_in = type(module).__module__ == MLP.__module__
        self.noise_size = sum(module.layout.noise_sizes) if self.built_in else 0  # type: ignore
        self._buffers_before: list[list[torch.Tensor]] = [[] for _ in seeds]

    def observe(self, obs: np.ndarray, active: np.ndarray) -> None:
        self.inputs.observe(obs, active)

    @torch.no_grad()
    def predict(self, obs: np.ndarray) -> np.ndarray:
        outputs = []
        for s, (module, x) in enumerate(zip(self.modules, self.tensors(obs), strict=True)):
            lent: AbstractContextManager[None] = nullcontext()
            if not self.built_in:
                # Derived from the stream without advancing it: evaluating never changes training.
                lent = self.lent_generators(int(self.random[s]) ^ zlib.crc32(obs[s].tobytes()))
            with lent, self.autocast():
                outputs.append(module(x))
        return _to_numpy(outputs)

    @torch.no_grad()
    def sample(self, obs: np.ndarray) -> np.ndarray:
        return _to_numpy([self.run(s, x) for s, x in enumerate(self.tensors(obs))])

    def forward(self, obs: np.ndarray) -> np.ndarray:
        self._q = []
        for s, x in enumerate(self.tensors(obs)):
            with self.training(s):
                try:
                    self._q.append(self.run(s, x))
                except ValueError as error:
                    if "more than 1 value per channel" not in str(error):
                        raise
                    raise UsageError(
                        "value: batch normalisation cannot learn from one row at a time.\n"
                        "Use nn.LayerNorm, or a replay agent with agent.batch_size above 1."
                    ) from None
        return _to_numpy(self._q)

    def run(self, s: int, x: torch.Tensor) -> torch.Tensor:
        """Seed `s`'s outputs in float32, with any noise or dropout drawn from its own stream."""
        with self.autocast():
            if self.noise_size:
                return self.modules[s](x, torch.from_numpy(self.draw_noise(s)).to(self.device))
            if self.built_in:
                return self.modules[s](x)
            with self.lent_generators(integer(self.random, s, 2**53)):
                return self.modules[s](x).float()

    @contextmanager
    def training(self, s: int) -> Iterator[None]:
        """Training mode. `descend` undoes what it does to the buffers of a seed that stopped."""
        if self.built_in:  # it has no modes, and switching them costs as much as a layer
            yield
            return
        module = self.modules[s]
        self._buffers_before[s] = [buffer.clone() for buffer in module.buffers()]
        module.train()
        try:
            yield
        finally:
            module.eval()

    def draw_noise(self, s: int) -> np.ndarray:
        """The factors of a noisy network, the same on any device."""
        return draw_factors(self.random, s, self.noise_size)

    def backward(self, q_gradient: np.ndarray) -> None:
        for parameter in self._parameters:
            parameter.grad = None
        torch.autograd.backward(self._q, torch.from_numpy(q_gradient).to(self.device).unbind())

    def flat_gradient(self) -> np.ndarray:
        return _to_numpy([torch.cat([g.ravel() for g in _gradients(m)]) for m in self.modules])

    def set_flat_gradient(self, gradient: np.ndarray) -> None:
        for module, flat in zip(self.modules, torch.from_numpy(gradient), strict=True):
            own = _gradients(module)
            for tensor, piece in zip(own, flat.split([g.numel() for g in own]), strict=True):
                tensor.copy_(piece.view_as(tensor))

    def descend(self, step: int, active: np.ndarray) -> None:
        for s, module in enumerate(self.modules):
            if active[s]:
                self.step_optimizer(s, self.settings.lr(step))
            else:  # the forward pass has moved running statistics, such as batch norm's
                for buffer, before in zip(module.buffers(), self._buffers_before[s], strict=True):
                    buffer.copy_(before)

    def step_optimizer(self, s: int, lr: Any) -> None:
        groups = self.optimizers[s].param_groups
        if self.settings.max_grad_norm:
            parameters = [parameter for group in groups for parameter in group["params"]]
            nn.utils.clip_grad_norm_(parameters, self.settings.max_grad_norm)
        for group in groups:
            group["lr"] = lr
        self.optimizers[s].step()

    def frozen_copy(self) -> Self:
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
            "optimizers": optimizer_states(self.optimizers),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if state.keys() != self._stateful_attributes().keys() | {"modules", "optimizers"}:
            raise UsageError(
                "The checkpoint holds the optimizer of a CNN on another kind of device. "
                "Resume it on a machine like the one that wrote it."
            )
        super().load_state_dict(state)
        for module, saved in zip(self.modules, state["modules"], strict=True):
            module.load_state_dict(saved)
        load_optimizer_states(self.optimizers, state["optimizers"])

    def arrays(self, obs: np.ndarray) -> np.ndarray:
        """The modules' inputs [S, B, ...]."""
        return self.inputs(obs).reshape(*obs.shape[:2], *self.inputs.shape)

    def tensors(self, obs: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(self.arrays(obs)).to(self.device)

    def autocast(self) -> AbstractContextManager[Any]:
        if not self.bf16:
            return nullcontext()
        return torch.autocast(self.device.type, torch.bfloat16, cache_enabled=False)

    @contextmanager
    def lent_generators(self, seed: int) -> Iterator[None]:
        """Lend torch's global generators, which initialisers and dropout use, to one seed."""
        generators = [torch.default_generator]
        if self.device.type == "cuda":
            generators.append(torch.cuda.default_generators[self.device.index])
        states = [generator.get_state() for generator in generators]
        for generator in generators:
            generator.manual_seed(seed)
        try:
            yield
        finally:
            for generator, state in zip(generators, states, strict=True):
                generator.set_state(state)


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise UsageError(f"device={name} is not available ({cause}). Use device=cpu.") from None
    if device.type == "cuda":  # runs must repeat, and float32 must mean float32
        torch.backends.cudnn.deterministic, torch.backends.cudnn.allow_tf32 = True, False
    return device


def has_bf16(device: torch.device) -> bool:
    """Whether it multiplies bfloat16 in hardware; emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@torch.no_grad()
def _probe(module: nn.Module, shape: tuple[int, ...], device: torch.device) -> tuple[int, ...]:
    """The shape of the outputs for a batch of 2. The call also gives lazy layers their weights."""
    try:
        return tuple(module(torch.zeros(2, *shape, device=device)).shape)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise UsageError(
            f"value: {type(module).__name__} fails on inputs of shape {(2, *shape)} ({cause}).\n"
            "Make it map them to one tensor, sized by in_features or in_shape and out_features."
        ) from error


def build_optimizer(settings: Optimizer, parameters: Iterable[Any]) -> torch.optim.Optimizer:
    options = settings.options
    if settings.name in (ADAM, f"{ADAM}W") and not options.keys() & {"foreach", "differentiable"}:
        options = {"fused": True} | options
    try:
        kind = pkgutil.resolve_name(settings.name)
        optimizer = kind(parameters, lr=settings.lr(0), **options)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise UsageError(
            f"optimizer: cannot build {settings.name}: {error}. "
            "Check optimizer._target_ and the arguments added with +optimizer.NAME=..."
        ) from None
    try:
        inspect.signature(optimizer.step).bind()
    except TypeError:
        raise UsageError(
            f"optimizer: {settings.name} needs a closure to evaluate the loss again, which rlx "
            "does not give. Use one that steps without, such as optimizer=adam."
        ) from None
    return optimizer


def optimizer_states(optimizers: Sequence[torch.optim.Optimizer]) -> list[dict[str, Any]]:
    return copy.deepcopy([optimizer.state_dict() for optimizer in optimizers])


def load_optimizer_states(optimizers: Sequence[torch.optim.Optimizer], states: list[Any]) -> None:
    for optimizer, saved in zip(optimizers, states, strict=True):
        optimizer.load_state_dict(copy.deepcopy(saved))
        # A file keeps no strides, but fused Adam needs each moment laid out as its parameter.
        for parameter, own in optimizer.state.items():
            for name, moment in own.items():
                if isinstance(moment, torch.Tensor) and moment.shape == parameter.shape:
                    own[name] = torch.empty_like(parameter, dtype=moment.dtype).copy_(moment)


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
    return np.array([tensor.float().numpy(force=True) for tensor in tensors])
