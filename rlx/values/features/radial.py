"""Features that respond near a centre: coarse coding and radial basis functions."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from rlx.kernels import kernel
from rlx.settings import Count, Fraction, Positive
from rlx.spaces import Spaces
from rlx.streams import generator
from rlx.values.features.base import MAX_DENSE_FEATURES, Bounds, Box, DenseFeatures, check_size


class CoarseCoding(DenseFeatures):
    """A constant, and a 1 for each ball that holds the observation (Sutton & Barto, 9.5.3).

    The balls lie at random in the box, scaled to a cube. Their radius is such that a typical
    observation is in the share `overlap` of them.
    """

    binary = True

    def __init__(
        self,
        spaces: Spaces,
        fields: Count = 512,
        overlap: Fraction = 0.05,
        low: Bounds = None,
        high: Bounds = None,
        variant: int = 0,
    ) -> None:
        check_size(fields, MAX_DENSE_FEATURES)
        self.box = box = Box(spaces, low, high)
        random = generator(variant, "features/coarse")
        self.centres = random.uniform(box.low, box.high, (fields, len(box.low))).T.copy()
        probes = random.uniform(box.low, box.high, (1, 64, len(box.low))).astype(np.float32)
        distances = _squared_distances(probes, self.centres, box.span)[:, :, 1:]
        self.squared_radius = np.quantile(distances, overlap)
        self.measure(box)

    def vectors(self, obs: np.ndarray) -> np.ndarray:
        inside = np.minimum(np.maximum(obs, self.box.low), self.box.high).astype(np.float32)
        distances = _squared_distances(inside, self.centres, self.box.span)
        return (distances <= self.squared_radius).astype(np.float64)


class RadialBasis(DenseFeatures):
    """A constant, and Gaussians on a grid of centres that reaches from bound to bound.

    `sigma` is in the observation's units; by default it is the distance between centres.
    """

    def __init__(
        self,
        spaces: Spaces,
        centres: Count | Sequence[Count] = 5,
        sigma: Positive | Sequence[Positive] | None = None,
        low: Bounds = None,
        high: Bounds = None,
    ) -> None:
        box = Box(spaces, low, high)
        counts = box.per_column("centres", centres)
        check_size(math.prod(counts.tolist()), MAX_DENSE_FEATURES)
        axes = [
            np.linspace(first, last, count) if count > 1 else [(first + last) / 2]
            for first, last, count in zip(box.low, box.high, counts, strict=True)
        ]
        self.centres = np.array(list(product(*axes))).T.copy()
        spacing = box.span / np.maximum(counts - 1, 1)
        self.sigma = spacing if sigma is None else box.per_column("sigma", sigma).astype(float)
        self.measure(box)

    def vectors(self, obs: np.ndarray) -> np.ndarray:
        return np.exp(-0.5 * _squared_distances(obs, self.centres, self.sigma))


@kernel
def _squared_distances(obs: np.ndarray, centres: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """[S, B, 1 + N] for centres [D, N]. The leading zero becomes the constant feature."""
    distances = np.zeros((obs.shape[0], obs.shape[1], 1 + centres.shape[1]))
    for s in range(obs.shape[0]):
        for b in range(obs.shape[1]):
            for d in range(len(unit)):
                x, scale = obs[s, b, d], 1.0 / unit[d]
                for i in range(centres.shape[1]):
                    distances[s, b, 1 + i] += ((x - centres[d, i]) * scale) ** 2
    return distances
