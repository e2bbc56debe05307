"""An MLP with Adam on the CPU, without torch's cost per call."""

import copy
import math
from itertools import pairwise

import msgspec
import numpy as np

from rlx.interfaces import Approximator, Arrays
from rlx.settings import NonNegative, Probability
from rlx.values import fused_kernels as kernels
from rlx.values.inputs import NetworkInputs
from rlx.values.mlp_layout import MLPLayout
from rlx.values.optimizer import Optimizer
from rlx.values.products import LANES, aligned_zeros

# A group's weights, gradients, moments and targets should fit in one core's cache.
_PARAMETERS_PER_GROUP = 32_768


class _AdamSettings(msgspec.Struct, forbid_unknown_fields=True):
    betas: tuple[Probability, Probability] = (0.9, 0.999)
    eps: NonNegative = 1e-8


def fused_adam_settings(optimizer: Optimizer) -> tuple[float, float, float] | None:
    """Adam's two betas and eps, or None for an optimizer that only torch computes exactly."""
    if optimizer.name != "torch.optim.Adam":
        return None
    try:
        settings = msgspec.convert(optimizer.options, _AdamSettings)
    except msgspec.ValidationError:
        return None
    return (*settings.betas, settings.eps)


class FusedMLP(Approximator):
    """Each seed's parameters are one flat vector: per layer, weights [in, out] and then biases.

    A dueling network's two heads share the last matrix, whose other entries stay zero.
    """

    stateful = ("inputs", "parameters", "moments", "adam_steps")

    def __init__(
        self, n_seeds: int, inputs: NetworkInputs, layout: MLPLayout, optimizer: Optimizer
    ) -> None:
        self.inputs, self.layout, self.dueling = inputs, layout, layout.dueling
        self.widths = np.array([*layout.widths, layout.n_actions + layout.dueling])
        self.padded = np.append(self.widths[0], self.widths[1:] + -self.widths[1:] % LANES)
        layer_sizes = (self.padded[:-1] + 1) * self.padded[1:]
        size, self._spare = int(layer_sizes.sum()), aligned_zeros((1, layer_sizes.max()))[0]
        self.group_size = max(1, _PARAMETERS_PER_GROUP // size)
        self.parameters = aligned_zeros((n_seeds, size))
        self.gradient = aligned_zeros((n_seeds, size))
        self.moments = aligned_zeros((2 * n_seeds, size)).reshape(n_seeds, 2, -1)
        self.adam_steps = np.zeros(n_seeds, np.int64)
        adam = fused_adam_settings(optimizer)
        assert adam is not None
        self.lr, self.adam = optimizer.lr, (*adam, optimizer.max_grad_norm or math.inf)
        self._buffers: dict[tuple[str, int], np.ndarray] = {}

    def observe(self, obs: np.ndarray, active: np.ndarray) -> None:
        self.inputs.observe(obs, active)

    def predict(self, obs: np.ndarray) -> np.ndarray:
        scratch = self._buffer("scratch", obs.shape[1])
        return kernels.forward(
            self.parameters, self.widths, self.dueling, self.inputs(obs), scratch
        )

    sample = predict

    def forward(self, obs: np.ndarray) -> np.ndarray:
        self._inputs, self._outputs = self.inputs(obs), self._buffer("outputs", obs.shape[1])
        return kernels.forward(
            self.parameters, self.widths, self.dueling, self._inputs, self._outputs
        )

    def backward(self, q_gradient: np.ndarray) -> None:
        kernels.backward(
            self.parameters,
            self.widths,
            self.dueling,
            self._inputs,
            self._outputs,
            q_gradient,
            self._buffer("scratch", q_gradient.shape[1]),
            self._spare,
            self.gradient,
        )

    def flat_gradient(self) -> np.ndarray:
        return self.gradient

    def set_flat_gradient(self, gradient: np.ndarray) -> None:
        self.gradient[:] = gradient

    def descend(self, step: int, active: np.ndarray) -> None:
        kernels.adam(
            self.parameters,
            self.gradient,
            self.moments,
            self.adam_steps,
            active,
            self.lr(step),
            *self.adam,
        )

    def frozen_copy(self) -> "FusedMLP":
        frozen = copy.copy(self)
        frozen.parameters = aligned_zeros(self.parameters.shape)
        frozen.follow(self, 1.0)
        return frozen

    def follow(self, source: Approximator, share: float) -> None:
        assert isinstance(source, FusedMLP)
        if share == 1.0:
            self.parameters[:] = source.parameters
        else:
            kernels.blend(self.parameters, source.parameters, share)

    def finite(self) -> np.ndarray:
        return np.isfinite(self.parameters).all(axis=1)

    def policy_arrays(self, s: int) -> Arrays:
        """Views in torch's [out, in] layout."""
        layers, start = [], 0
        for i, (n_in, n_out) in enumerate(pairwise(self.widths)):
            rows, columns = self.padded[i] + 1, self.padded[i + 1]
            block = self.parameters[s, start : start + rows * columns].reshape(rows, columns)
            layers.append((block[:n_in, :n_out].T, block[-1, :n_out]))
            start += block.size
        if self.dueling:
            (weight, bias), stream = layers.pop(), self.layout.hidden[-1]
            layers += [(weight[:1, :stream], bias[:1]), (weight[1:, stream:], bias[1:])]
        arrays = self.inputs.policy_arrays(s)
        for name, (weight, bias) in zip(self.layout.linear_layers(), layers, strict=True):
            arrays |= {f"network.{name}.weight": weight, f"network.{name}.bias": bias}
        return arrays

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        for name, view in self.policy_arrays(s).items():
            view[...] = arrays[name]

    def _buffer(self, purpose: str, rows: int) -> np.ndarray:
        """Room for every layer's outputs."""
        if (purpose, rows) not in self._buffers:
            size = rows * int(self.padded[1:].sum())
            self._buffers[purpose, rows] = aligned_zeros((len(self.parameters), size))
        return self._buffers[purpose, rows]
