"""What every kind of features offers, and the box that most of them cover."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from rlx.errors import UsageError, listed
from rlx.interfaces import Part
from rlx.spaces import Spaces
from rlx.streams import generator

# One entry for each column; None keeps the space's own bound.
Bounds = Sequence[float | None] | None
Entries = tuple[np.ndarray, np.ndarray]
# The path of the field that an action encoding appends to the observation.
ACTION_PATH = ("<action>",)

MAX_SPARSE_FEATURES, MAX_DENSE_FEATURES = 2**28, 100_000
_SAMPLE_SIZE = 256


class Features(Part, ABC):
    """A fixed map from an observation to a vector, the same for every seed."""

    size: int  # the length of the vector
    binary: bool  # whether every entry is 0 or 1
    squared_norm: float  # of a typical vector; step sizes are divided by it
    _latest: tuple[tuple[tuple[int, ...], bytes], Entries] | None = None

    def __call__(self, obs: np.ndarray) -> Entries:
        """For observations [S, B, D], the positions (int64) and values (float64) of K entries.

        Both are [S, B, K] and must not be written to. All other entries are zero, and entries
        at the same position add up.
        """
        # An online agent asks about each observation two or three times in a row.
        key = obs.shape, obs.tobytes()
        if self._latest is None or self._latest[0] != key:
            self._latest = key, self.entries(obs)
        return self._latest[1]

    @abstractmethod
    def entries(self, obs: np.ndarray) -> Entries: ...

    @abstractmethod
    def unit_weights(self) -> np.ndarray:
        """Weights that value every observation at 1."""


class SparseFeatures(Features):
    """Binary, with the same number of ones in every vector."""

    binary = True

    def __init__(self, size: int, ones: int) -> None:
        check_size(size, MAX_SPARSE_FEATURES)
        self.size, self.ones, self.squared_norm = size, ones, float(ones)

    @abstractmethod
    def positions(self, obs: np.ndarray) -> np.ndarray:
        """Where the ones are: [S, B, ones]."""

    def entries(self, obs: np.ndarray) -> Entries:
        positions = self.positions(obs)
        return positions, _ones(positions.shape)

    def unit_weights(self) -> np.ndarray:
        return np.full(self.size, 1 / self.ones)


class DenseFeatures(Features):
    """Every entry is computed. The first is the constant 1."""

    binary = False

    def measure(self, box: "Box") -> None:
        """Set the size and the typical norm, once `vectors` works."""
        sample = generator(0, "features/sample").uniform(
            box.low, box.high, (1, _SAMPLE_SIZE, len(box.low))
        )
        vectors = self.vectors(sample.astype(np.float32))[0]
        self.size, self.squared_norm = vectors.shape[1], float((vectors**2).sum(axis=1).mean())

    @abstractmethod
    def vectors(self, obs: np.ndarray) -> np.ndarray:
        """The features [S, B, size]."""

    def entries(self, obs: np.ndarray) -> Entries:
        vectors = self.vectors(obs)
        return _every_position(vectors.shape), vectors

    def unit_weights(self) -> np.ndarray:
        return np.eye(1, self.size)[0]


class Box:
    """Finite bounds for each column, in the columns' terms: a discrete one counts from zero."""

    def __init__(self, spaces: Spaces, low: Bounds = None, high: Bounds = None) -> None:
        self.discrete = spaces.categories > 0
        self.given = spaces.n_columns - sum(
            len(field.low) for field in spaces.fields if field.path == ACTION_PATH
        )
        self.low = self._replace("low", spaces.low, low) - spaces.origin
        self.high = self._replace("high", spaces.high, high) - spaces.origin
        if unbounded := np.flatnonzero(~np.isfinite(self.high - self.low)).tolist():
            raise UsageError(
                f"features: dimensions {listed(unbounded)} of the observation have no finite "
                f"bounds.\nSet features.low=[...] and features.high=[...], with {self.given} "
                "entries each (null keeps the env's bound), or use value=mlp."
            )
        if crossed := np.flatnonzero(self.low > self.high).tolist():
            raise UsageError(
                f"features.low is above features.high in dimensions {listed(crossed)}. Swap them."
            )
        self.span = np.where(self.high > self.low, self.high - self.low, 1.0)

    def per_column(self, key: str, setting: float | Sequence[float]) -> np.ndarray:
        """A setting that is one number, or one for each column."""
        if np.ndim(setting) and np.size(setting) != len(self.low):
            raise UsageError(
                f"features.{key} has {np.size(setting)} entries for {len(self.low)} dimensions. "
                "Give one number, or one for each."
            )
        return np.broadcast_to(setting, self.low.shape).copy()

    def _replace(self, key: str, own: np.ndarray, bounds: Bounds) -> np.ndarray:
        if bounds is None:
            return own
        if len(bounds) not in (self.given, len(own)):
            raise UsageError(
                f"features.{key} has {len(bounds)} entries for {self.given} dimensions. "
                "Give one for each; null keeps the env's bound."
            )
        padded = [*bounds, *[None] * (len(own) - len(bounds))]
        return np.array([old if new is None else new for old, new in zip(own, padded, strict=True)])


def check_size(size: int, most: int) -> None:
    if size > most:
        raise UsageError(
            f"features: these settings need more than {most:,} features. "
            "Make them coarser, or use features=tile (which hashes) or value=mlp."
        )


@functools.lru_cache(maxsize=16)
def _ones(shape: tuple[int, ...]) -> np.ndarray:
    return np.ones(shape)


@functools.lru_cache(maxsize=16)
def _every_position(shape: tuple[int, ...]) -> np.ndarray:
    return np.broadcast_to(np.arange(shape[-1]), shape).copy()
