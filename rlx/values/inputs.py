"""Turning flat observations into a network's inputs."""

from typing import Literal

import numpy as np

from rlx.interfaces import Arrays
from rlx.kernels import kernel, lean_kernel
from rlx.spaces import Spaces
from rlx.state import Stateful

Scaling = Literal["running", "none"]

# A value far outside all that came before must not swamp the other inputs.
_MAX_DEVIATIONS = 10.0


class NetworkInputs(Stateful):
    """Discrete columns become one-hot. Continuous ones can be standardised.

    Each seed keeps its own mean and deviation of the training observations. Only `observe` moves
    them, so they are fixed in evaluation.
    """

    stateful = ("count", "mean", "squares", "scale")

    def __init__(self, n_seeds: int, spaces: Spaces, scaling: Scaling) -> None:
        self.categories = spaces.categories
        self.size = int(np.maximum(spaces.categories, 1).sum())
        only_one_array = len(spaces.fields) == 1 and not spaces.fields[0].discrete
        self.shape = (spaces.fields[0].shape or (1,)) if only_one_array else (self.size,)
        self.adapts = scaling == "running"
        self.limit = _MAX_DEVIATIONS if self.adapts else np.inf
        self.count = np.zeros(n_seeds)
        self.mean = np.zeros((n_seeds, spaces.n_columns))
        self.squares = np.zeros_like(self.mean)  # summed squared distances from the mean
        self.scale = np.ones_like(self.mean)

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        """Inputs [S, B, size] for observations [S, B, D]."""
        return _encode(obs, self.categories, self.size, self.mean, self.scale, self.limit)

    def observe(self, obs: np.ndarray, active: np.ndarray) -> None:
        if self.adapts:
            _welford(obs, active, self.count, self.mean, self.squares, self.scale)

    def policy_arrays(self, s: int) -> Arrays:
        """Views, so that writing to them loads a policy."""
        return {
            "inputs.mean": self.mean[s],
            "inputs.scale": self.scale[s],
            # With these two, a run that starts from the policy carries the statistics on.
            "inputs.count": self.count[s : s + 1],
            "inputs.squares": self.squares[s],
        }


@kernel
def _encode(
    obs: np.ndarray,
    categories: np.ndarray,
    size: int,
    mean: np.ndarray,
    scale: np.ndarray,
    limit: float,
) -> np.ndarray:
    inputs = np.zeros((obs.shape[0], obs.shape[1], size), np.float32)
    for s in range(obs.shape[0]):
        at = 0
        for d in range(obs.shape[2]):
            if categories[d]:
                for b in range(obs.shape[1]):
                    inputs[s, b, at + int(obs[s, b, d])] = 1.0
            else:
                centre, factor = mean[s, d], scale[s, d]
                for b in range(obs.shape[1]):
                    inputs[s, b, at] = min(max((obs[s, b, d] - centre) * factor, -limit), limit)
            at += max(categories[d], 1)
    return inputs


@lean_kernel
def _welford(
    obs: np.ndarray,
    active: np.ndarray,
    count: np.ndarray,
    mean: np.ndarray,
    squares: np.ndarray,
    scale: np.ndarray,
) -> None:
    for s in range(obs.shape[0]):
        for e in range(obs.shape[1] if active[s] else 0):
            count[s] += 1.0
            for d in range(obs.shape[2]):
                distance = obs[s, e, d] - mean[s, d]
                mean[s, d] += distance / count[s]
                squares[s, d] += distance * (obs[s, e, d] - mean[s, d])
                scale[s, d] = np.sqrt(count[s] / squares[s, d]) if squares[s, d] > 0.0 else 1.0
