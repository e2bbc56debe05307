"""Riedmiller's (2005) Q-network: state and action in, sigmoids throughout, full-batch Rprop."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from rlx.errors import UsageError
from rlx.fitting import rprop_kernels as kernels
from rlx.fitting.fit import Regressor
from rlx.fitting.per_seed import per_seed
from rlx.interfaces import Arrays, QFunction
from rlx.settings import Count, Finite, NonNegative, Positive
from rlx.spaces import Spaces
from rlx.streams import generator
from rlx.values.inputs import NetworkInputs

_WEIGHT_RANGE = 0.5
# Targets that are scaled to the output keep this far from the sigmoid's flat ends.
_MARGIN = 0.1

Bounds = tuple[Finite, Finite] | Literal["targets", "returns"]


def sigmoid_net(
    seeds: Sequence[int],
    spaces: Spaces,
    *,
    hidden: Sequence[Count],
    epochs: Count,
    reinitialise: bool,
    actions: Literal["inputs", "number"] = "inputs",
    bounds: Bounds = "targets",
    first_step: Positive = 0.1,
    largest_step: Positive = 50.0,
    weight_decay: NonNegative = 0.0,
) -> QFunction:
    """`bounds` are the values that outputs 0 and 1 stand for, or the range that they follow."""
    if not isinstance(bounds, str) and bounds[0] >= bounds[1]:
        raise UsageError("value.bounds must rise. Write value.bounds=[lowest,highest].")
    rprop = (float(first_step), float(largest_step), float(weight_decay))
    count = spaces.n_actions
    codes = 2 * np.eye(count) - 1 if actions == "inputs" else np.linspace(-1, 1, count)[:, None]
    settings = hidden, codes, epochs, reinitialise, bounds, rprop
    return per_seed([SigmoidNet(seed, spaces, *settings) for seed in seeds])


class SigmoidNet(Regressor):
    """Continuous inputs are standardised over the batch. Action `a` enters as `codes[a]`."""

    stateful = ("inputs", "parameters", "bounds", "fits")
    group_size = 1

    def __init__(
        self,
        seed: int,
        spaces: Spaces,
        hidden: Sequence[int],
        codes: np.ndarray,
        epochs: int,
        reinitialise: bool,
        bounds: Bounds,
        rprop: tuple[float, float, float],
    ) -> None:
        self.seed, self.spaces, self.epochs, self.rprop = seed, spaces, epochs, rprop
        self.reinitialise, self.follows = reinitialise, bounds
        self.inputs = NetworkInputs(1, spaces, "running")
        self.codes = codes.astype(np.float32)
        self.widths = np.array([self.inputs.size + codes.shape[1], *hidden, 1])
        self.bounds = np.zeros(2) if isinstance(bounds, str) else np.array(bounds, np.float64)
        self.fits = 0
        self.parameters = self._fresh_parameters()

    def expect(self, lowest: float, highest: float) -> None:
        if self.follows == "returns":
            if highest - lowest == np.inf or np.isinf(lowest):
                raise UsageError("Undiscounted returns have no bounds. Set value.bounds=targets.")
            self.bounds[:] = lowest, highest

    def fit(self, obs: np.ndarray, action: np.ndarray, target: np.ndarray) -> None:
        if self.reinitialise:
            self.parameters = self._fresh_parameters()
        self.fits += 1
        self.inputs = NetworkInputs(1, self.spaces, "running")
        self.inputs.observe(obs[None], np.ones(1, bool))
        if self.follows == "targets":
            spare = np.ptp(target) * _MARGIN / (1 - 2 * _MARGIN)
            self.bounds[:] = target.min() - spare, target.max() + spare
        low, span = self.bounds[0], np.ptp(self.bounds)
        if span > 0:
            wanted = np.clip((target - low) / span, 0, 1).astype(np.float32)
            blocks = kernels.in_blocks(self.inputs(obs[None])[0], action, self.codes)
            kernels.rprop(self.parameters, self.widths, blocks, wanted, self.epochs, *self.rprop)

    def predict(self, obs: np.ndarray) -> np.ndarray:
        outputs = kernels.every_action(
            self.parameters, self.widths, self.inputs(obs)[0], self.codes
        )
        return self.bounds[0] + (self.bounds[1] - self.bounds[0]) * outputs[None]

    def finite(self) -> np.ndarray:
        return np.array([np.isfinite(self.parameters).all() and np.isfinite(self.bounds).all()])

    def policy_arrays(self, s: int) -> Arrays:
        """Views. Weights are in torch's [out, in] layout."""
        arrays = self.inputs.policy_arrays(0) | {"bounds": self.bounds}
        for i in range(len(self.widths) - 1):
            layer = kernels.layer(self.parameters, self.widths, i)
            arrays |= {f"network.{i}.weight": layer[:, :-1], f"network.{i}.bias": layer[:, -1]}
        return arrays

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        for name, view in self.policy_arrays(0).items():
            view[...] = arrays[name]

    def _fresh_parameters(self) -> np.ndarray:
        size = sum((n_in + 1) * n_out for n_in, n_out in pairwise(self.widths))
        random = generator(self.seed, f"weights/{self.fits}")
        return random.uniform(-_WEIGHT_RANGE, _WEIGHT_RANGE, size).astype(np.float32)
