"""The shapes, names and starting values of an MLP's weights."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rlx.errors import UsageError
from rlx.interfaces import Arrays
from rlx.streams import generator


@dataclass(frozen=True)
class MLPLayout:
    """With `dueling`, the last hidden layer is doubled.

    Its first half feeds the state's value and its second half the advantages, and
    Q = V + A - mean over actions of A (Wang et al. 2016).
    """

    n_inputs: int
    hidden: tuple[int, ...]
    n_actions: int
    dueling: bool
    atoms: int = 1  # outputs for each action
    noisy: float = 0.0  # the starting deviation of a layer's noise, times the root of its inputs

    def __post_init__(self) -> None:
        if self.dueling and not self.hidden:
            raise UsageError(
                "value.dueling needs a hidden layer for its streams. Set value.hidden=[64]."
            )

    @property
    def ignored(self) -> dict[str, str]:
        return {} if self.noisy else {"value.noise": "it applies to value.noisy=true"}

    @property
    def noise_sizes(self) -> list[int]:
        """The factors of noise that each layer takes."""
        return [sum(sizes) for sizes in self.linear_layers().values()] if self.noisy else []

    @property
    def widths(self) -> tuple[int, ...]:
        """Of the input and of each hidden layer."""
        *earlier, last = self.n_inputs, *self.hidden
        return (*earlier, 2 * last if self.dueling else last)

    def linear_layers(self) -> dict[str, tuple[int, int]]:
        """Each layer's inputs and outputs, by its name in a saved policy."""
        layers = {f"hidden.{i}": pair for i, pair in enumerate(pairwise(self.widths))}
        outputs = self.n_actions * self.atoms
        if self.dueling:
            stream = self.hidden[-1]
            return layers | {"value": (stream, self.atoms), "advantage": (stream, outputs)}
        return layers | {"output": (self.widths[-1], outputs)}

    def initial_weights(self, seed: int, initial: float = 0.0) -> Arrays:
        """`initial` is added to every output."""
        random = generator(seed, "weights")
        arrays: Arrays = {}
        for name, (n_in, n_out) in self.linear_layers().items():
            layer = uniform_weights(name, (n_out, n_in), random)
            arrays |= layer
            for key, mean in layer.items() if self.noisy else ():
                arrays[f"{key}_sigma"] = np.full_like(mean, self.noisy * n_in**-0.5)
        arrays[f"network.{'value' if self.dueling else 'output'}.bias"] += initial
        return arrays


def uniform_weights(name: str, shape: tuple[int, ...], random: np.random.Generator) -> Arrays:
    """A layer's weights and biases, within 1 / sqrt(inputs), as torch's layers draw them."""
    bound = math.prod(shape[1:]) ** -0.5
    return {
        f"network.{name}.{kind}": random.uniform(-bound, bound, size).astype(np.float32)
        for kind, size in (("weight", shape), ("bias", shape[:1]))
    }
