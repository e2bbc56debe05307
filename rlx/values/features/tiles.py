"""Grids over the observation: tile coding, and state aggregation as its simplest case."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from rlx.kernels import kernel
from rlx.settings import Count
from rlx.spaces import MAX_CATEGORIES, Spaces
from rlx.streams import generator
from rlx.values.features.base import (
    MAX_DENSE_FEATURES,
    MAX_SPARSE_FEATURES,
    Bounds,
    Box,
    SparseFeatures,
    check_size,
)

# Keeps a value at the upper bound inside the last tile.
_JUST_UNDER_ONE = 1.0 - 1e-9
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)

# A step visits a tile of every tiling, and float32 observations cannot tell finer tiles apart.
Tilings = Annotated[int, Meta(ge=1, le=MAX_DENSE_FEATURES)]
Tiles = Annotated[int, Meta(ge=1, le=MAX_CATEGORIES)]


class TileCoding(SparseFeatures):
    """Offset grids, with one active tile in each (Sutton & Barto, section 9.5.4).

    Tiling t is moved by t / tilings of a tile, times 1, 3, 5, ... along successive dimensions.
    When the grids have more than `memory` tiles, they are hashed into that many features. Values
    outside the bounds count as on them. A discrete column has at most one tile for each value.
    """

    def __init__(
        self,
        spaces: Spaces,
        tilings: Tilings = 8,
        tiles: Tiles | Sequence[Tiles] = 8,
        memory: Count = 2**16,
        low: Bounds = None,
        high: Bounds = None,
        variant: int = 0,
    ) -> None:
        box = Box(spaces, low, high)
        # Each discrete value stands in the middle of a stretch of length one.
        start = box.low - 0.5 * box.discrete
        span = np.where(box.discrete, box.high - box.low + 1.0, box.span)
        counts = box.per_column("tiles", tiles)
        exact = box.discrete & (counts >= span)
        counts = np.where(exact, np.ceil(span), counts).astype(np.int64)

        offsets = np.outer(np.arange(tilings), 2 * np.arange(len(counts)) + 1) % tilings / tilings
        if variant:
            offsets = (offsets + generator(variant, "features/tiles").random(len(counts))) % 1.0
        self.offsets = np.where(exact, 0.0, offsets)
        self.cells = counts + self.offsets.any(axis=0)  # a moved grid needs one tile more
        self.axes = np.array([start, counts / span, counts * _JUST_UNDER_ONE])
        needed = tilings * math.prod(self.cells.tolist())
        self.hash_into = memory if needed > memory else 0
        super().__init__(self.hash_into or needed, ones=tilings)

    def positions(self, obs: np.ndarray) -> np.ndarray:
        return _active_tiles(obs, self.axes, self.offsets, self.cells, self.hash_into)


def aggregation(
    spaces: Spaces, bins: Tiles | Sequence[Tiles] = 10, low: Bounds = None, high: Bounds = None
) -> TileCoding:
    """One grid, whose cells each share a weight."""
    box = Box(spaces, low, high)
    counts = box.per_column("bins", bins)
    counts = np.where(box.discrete, np.minimum(counts, box.high - box.low + 1), counts)
    cells = [math.ceil(count) for count in counts]
    check_size(math.prod(cells), MAX_SPARSE_FEATURES)
    return TileCoding(spaces, 1, cells, MAX_SPARSE_FEATURES, low, high)


@kernel
def _active_tiles(
    obs: np.ndarray, axes: np.ndarray, offsets: np.ndarray, cells: np.ndarray, hash_into: int
) -> np.ndarray:
    tiles = np.empty((obs.shape[0], obs.shape[1], len(offsets)), np.int64)
    for s in range(obs.shape[0]):
        for b in range(obs.shape[1]):
            for t in range(len(offsets)):
                tiles[s, b, t] = t
            for d in range(len(cells)):
                place = (obs[s, b, d] - axes[0, d]) * axes[1, d]
                place = min(place, axes[2, d]) if place > 0.0 else 0.0
                # With many dimensions the number wraps around; an odd factor loses no bits then.
                factor = (cells[d] << 16 | 0x9E37) if hash_into else cells[d]
                for t in range(len(offsets)):
                    tiles[s, b, t] = tiles[s, b, t] * factor + int(place + offsets[t, d])
            for t in range(len(offsets) if hash_into else 0):
                # Multiplicative hashing: the product's high bits depend on all of the number's.
                bits = np.uint64(tiles[s, b, t]) * GOLDEN_RATIO
                bits = (bits ^ (bits >> np.uint64(32))) * GOLDEN_RATIO
                tiles[s, b, t] = (bits >> np.uint64(32)) * np.uint64(hash_into) >> np.uint64(32)
    return tiles
