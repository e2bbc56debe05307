"""The shapes, names and starting values of an MLP's weights."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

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

    @property
    def widths(self) -> tuple[int, ...]:
        """Of the input and of each hidden layer."""
        *earlier, last = self.n_inputs, *self.hidden
        return (*earlier, 2 * last if self.dueling else last)

    def linear_layers(self) -> dict[str, tuple[int, int]]:
        """Each layer's inputs and outputs, by its name in a saved policy."""
        layers = {f"hidden.{i}": pair for i, pair in enumerate(pairwise(self.widths))}
        if self.dueling:
            stream = self.hidden[-1]
            return layers | {"value": (stream, 1), "advantage": (stream, self.n_actions)}
        return layers | {"output": (self.widths[-1], self.n_actions)}

    def initial_weights(self, seed: int) -> Arrays:
        """Uniform within 1 / sqrt(inputs), as in `torch.nn.Linear`."""
        random, arrays = generator(seed, "weights"), {}
        for name, (n_in, n_out) in self.linear_layers().items():
            for kind, shape in (("weight", (n_out, n_in)), ("bias", (n_out,))):
                values = random.uniform(-(n_in**-0.5), n_in**-0.5, shape)
                arrays[f"network.{name}.{kind}"] = values.astype(np.float32)
        return arrays
