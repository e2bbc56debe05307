"""An MLP on the CPU, without torch's cost per call."""

import copy
import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from rlx.interfaces import Approximator, Arrays
from rlx.values import fused_kernels as kernels
from rlx.values.inputs import NetworkInputs
from rlx.values.mlp_layout import MLPLayout
from rlx.values.optimizer import Optimizer
from rlx.values.products import aligned_zeros, padded

# A group's weights, gradients, moments and targets should fit in one core's cache.
_PARAMETERS_PER_GROUP = 32_768


class FusedMLP(Approximator):
    """Each seed's parameters are one flat vector: per layer, weights [in, out] and then biases.

    A dueling network's two heads share the last matrix, whose other entries stay zero.
    """

    stateful: tuple[str, ...] = ("inputs", "parameters", "moments", "adam_steps", "torch_steps")
    suffixes: tuple[str, ...] = ("",)  # of the names in each such vector that a seed has
    torch_order: np.ndarray | None = None  # once it has loaded torch's state: each weight's place

    def __init__(
        self, seeds: Sequence[int], inputs: NetworkInputs, layout: MLPLayout, optimizer: Optimizer
    ) -> None:
        self.inputs, self.layout, self.n_values = inputs, layout, layout.dueling * layout.atoms
        self.widths = np.array([*layout.widths, layout.n_actions * layout.atoms + self.n_values])
        self.padded = np.array([self.widths[0], *map(padded, self.widths[1:])])
        layer_sizes = (self.padded[:-1] + 1) * self.padded[1:]
        self._spare = aligned_zeros((1, layer_sizes.max()))[0]
        n_seeds, size = len(seeds), int(layer_sizes.sum()) * len(self.suffixes)
        self.group_size = max(1, _PARAMETERS_PER_GROUP // size)
        self.parameters = aligned_zeros((n_seeds, size))
        self.gradient = aligned_zeros((n_seeds, size))
        self.lr, self.max_norm = optimizer.lr, optimizer.max_grad_norm or math.inf
        self.adam, self.torch_steps = optimizer.plain_adam, None
        self.moments = aligned_zeros((n_seeds, 2, size if self.adam else 0))
        self.adam_steps = np.zeros(n_seeds, np.int64)
        if not self.adam:
            from rlx.values.torch_steps import TorchSteps

            self.torch_steps = TorchSteps(self.parameters, self.gradient, optimizer)
        self._buffers: dict[tuple[str, int], np.ndarray] = {}

    def observe(self, obs: np.ndarray, active: np.ndarray) -> None:
        self.inputs.observe(obs, active)

    def predict(self, obs: np.ndarray) -> np.ndarray:
        return self.predict_with(self.parameters, obs)

    sample = predict

    def forward(self, obs: np.ndarray) -> np.ndarray:
        return self.forward_with(self.parameters, obs)

    def predict_with(self, weights: np.ndarray, obs: np.ndarray) -> np.ndarray:
        scratch = self._buffer("scratch", obs.shape[1])
        return kernels.forward(weights, self.widths, self.n_values, self.inputs(obs), scratch)

    def forward_with(self, weights: np.ndarray, obs: np.ndarray) -> np.ndarray:
        self._weights, self._inputs = weights, self.inputs(obs)
        self._outputs = self._buffer("outputs", obs.shape[1])
        return kernels.forward(weights, self.widths, self.n_values, self._inputs, self._outputs)

    def backward(self, q_gradient: np.ndarray) -> None:
        kernels.backward(
            self._weights,
            self.widths,
            self.n_values,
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
        if self.adam:
            arrays = self.parameters, self.gradient, self.moments, self.adam_steps
            kernels.adam(*arrays, active, self.lr(step), *self.adam, self.max_norm)
        elif self.torch_steps:
            self.torch_steps.descend(self.lr(step), active)

    def frozen_copy(self) -> Self:
        frozen = copy.copy(self)
        frozen.torch_steps = None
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
        return self.inputs.policy_arrays(s) | self.by_name(self.parameters[s])

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        for name, view in self.policy_arrays(s).items():
            view[...] = arrays[name]

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if "modules" not in state:
            return super().load_state_dict(state)
        from rlx.values.torch_state import adopt_torch_state

        adopt_torch_state(self, state)

    def by_name(self, flat: np.ndarray) -> Arrays:
        """Views of a vector that is laid out as one seed's parameters."""
        arrays = {}
        for suffix, vector in zip(self.suffixes, np.split(flat, len(self.suffixes)), strict=True):
            layers = zip(self.layout.linear_layers(), self._layers(vector), strict=True)
            for name, (weight, bias) in layers:
                arrays[f"network.{name}.weight{suffix}"] = weight
                arrays[f"network.{name}.bias{suffix}"] = bias
        return arrays

    def _layers(self, vector: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        layers = []
        for i, (n_in, n_out) in enumerate(pairwise(self.widths)):
            weight, bias = kernels.layer_views.py_func(vector, self.widths, i)  # type: ignore
            layers.append((weight[:n_in, :n_out].T, bias[0, :n_out]))
        if n := self.n_values:
            (weight, bias), stream = layers.pop(), self.layout.hidden[-1]
            layers += [(weight[:n, :stream], bias[:n]), (weight[n:, stream:], bias[n:])]
        return layers

    def _buffer(self, purpose: str, rows: int) -> np.ndarray:
        """Room for every layer's outputs."""
        if (purpose, rows) not in self._buffers:
            size = rows * int(self.padded[1:].sum())
            self._buffers[purpose, rows] = aligned_zeros((len(self.parameters), size))
        return self._buffers[purpose, rows]
