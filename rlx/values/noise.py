"""Learned, factorised Gaussian noise on the fused MLP's weights (Fortunato et al. 2018)."""

import math
from collections.abc import Sequence

import numpy as np

from rlx.kernels import kernel
from rlx.streams import streams, uniform
from rlx.values.fused_kernels import layer_views
from rlx.values.fused_mlp import FusedMLP
from rlx.values.inputs import NetworkInputs
from rlx.values.mlp_layout import MLPLayout
from rlx.values.optimizer import Optimizer
from rlx.values.products import aligned_zeros


class NoisyMLP(FusedMLP):
    """A seed's vector of means is followed by one of sigmas. `predict` uses the means alone."""

    stateful = ("random",)
    suffixes = ("", "_sigma")

    def __init__(
        self, seeds: Sequence[int], inputs: NetworkInputs, layout: MLPLayout, optimizer: Optimizer
    ) -> None:
        super().__init__(seeds, inputs, layout, optimizer)
        self.group_size = 1  # an online agent runs a whole group when one seed's update is due
        self.random, self.order = streams(seeds, "noise"), _fused_order(layout)
        # The noise and the noisy weights. Those of `forward` must last until `backward`.
        self._sampled, self._learning = (
            [aligned_zeros((len(seeds), self.parameters.shape[1] // 2)) for _ in range(2)]
            for _ in range(2)
        )

    def sample(self, obs: np.ndarray) -> np.ndarray:
        return self.predict_with(self._perturbed(*self._sampled), obs)

    def forward(self, obs: np.ndarray) -> np.ndarray:
        return self.forward_with(self._perturbed(*self._learning), obs)

    def backward(self, q_gradient: np.ndarray) -> None:
        super().backward(q_gradient)
        _on_sigmas(self.gradient, self._learning[0])

    def _perturbed(self, noise: np.ndarray, weights: np.ndarray) -> np.ndarray:
        _perturb(self.parameters, self.widths, self.order, self.random, noise, weights)
        return weights


def _fused_order(layout: MLPLayout) -> np.ndarray:
    """Where each factor lies in a draw, for the inputs and then the outputs of each matrix."""
    sizes = np.ravel(list(layout.linear_layers().values()))
    pieces = np.split(np.arange(sizes.sum()), np.cumsum(sizes)[:-1])
    if layout.dueling:  # its two heads share a matrix
        pieces[-3], pieces[-2] = pieces[-2], pieces[-3]
    return np.concatenate(pieces)


@kernel
def draw_factors(random: np.ndarray, s: int, size: int) -> np.ndarray:
    """Signed roots of normal draws, which come in pairs (Box & Muller 1958)."""
    factors = np.empty(size + 1, np.float32)
    for i in range(0, size, 2):
        radius = np.sqrt(np.float32(-2.0) * np.log(np.float32(1.0 - uniform(random, s))))
        angle = np.float32(2.0 * math.pi * uniform(random, s))
        factors[i], factors[i + 1] = radius * np.cos(angle), radius * np.sin(angle)
    for i in range(size):
        factors[i] = np.copysign(np.sqrt(abs(factors[i])), factors[i])
    return factors[:size]


@kernel
def _perturb(
    parameters: np.ndarray,
    widths: np.ndarray,
    order: np.ndarray,
    random: np.ndarray,
    noise: np.ndarray,
    weights: np.ndarray,
) -> None:
    size = noise.shape[1]
    for s in range(len(parameters)):
        drawn, at = draw_factors(random, s, len(order)), 0
        for layer in range(len(widths) - 1):
            on_weights, on_biases = layer_views(noise[s], widths, layer)
            for j in range(widths[layer + 1]):
                on_biases[0, j] = drawn[order[at + widths[layer] + j]]
            for i in range(widths[layer]):
                into = drawn[order[at + i]]
                for j in range(on_weights.shape[1]):
                    on_weights[i, j] = into * on_biases[0, j]
            at += widths[layer] + widths[layer + 1]
        sigmas = parameters[s, size:]
        for i in range(size):
            weights[s, i] = parameters[s, i] + sigmas[i] * noise[s, i]


@kernel
def _on_sigmas(gradient: np.ndarray, noise: np.ndarray) -> None:
    size = noise.shape[1]
    for s in range(len(noise)):
        on_sigmas = gradient[s, size:]
        for i in range(size):
            on_sigmas[i] = gradient[s, i] * noise[s, i]
