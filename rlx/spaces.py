"""What a task's observations and actions look like, in a form that a saved policy can carry.

Inside rlx an observation is a flat float32 vector and an action is an index. A discrete quantity
takes one column, which holds its index from zero.
"""

import math
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from rlx.errors import UsageError
from rlx.kernels import kernel

# Larger indices are not exact in float32.
MAX_CATEGORIES = 2**24


class Field(msgspec.Struct, frozen=True):
    """One array inside an observation, reached by the keys in `path`.

    `low` and `high` hold one inclusive bound per element; None is unbounded.
    """

    path: tuple[str | int, ...]
    shape: tuple[int, ...]
    low: tuple[float | None, ...]
    high: tuple[float | None, ...]
    discrete: bool = False
    labels: tuple[str | int | float, ...] = ()  # what a table's column calls each discrete value
    pixels: bool = False  # whether the env gives it as bytes or booleans

    @classmethod
    def between(
        cls, low: Any, high: Any, discrete: bool = False, path: tuple[str | int, ...] = ()
    ) -> "Field":
        """A field with the shape of its bounds. Bounds near float32's limit mean 'unbounded'."""

        def bounds(array: Any) -> tuple[float | None, ...]:
            return tuple(float(x) if abs(x) < 1e30 else None for x in np.ravel(array).tolist())

        pixels = np.asarray(low).dtype in (np.uint8, np.bool_)
        return cls(path, np.shape(low), bounds(low), bounds(high), discrete, pixels=pixels)


class Afterstates(msgspec.Struct, frozen=True):
    """The deterministic part of every move, named so that a saved policy can find it again.

    `function(obs, **options)` takes flat observations [S, B, D]. It returns each action's
    afterstate [S, B, A, D'], laid out as `fields`, and the reward [S, B, A] earned on the way
    there. The afterstate of an illegal action must lie within `fields` too.
    """

    function: str
    fields: tuple[Field, ...]
    options: dict[str, Any] = {}


class Spaces(msgspec.Struct, frozen=True, dict=True):
    """The fields of an observation, and the value that the env expects for each action index."""

    fields: tuple[Field, ...]
    actions: tuple[Any, ...]
    afterstates: Afterstates | None = None

    def __post_init__(self) -> None:
        if self.categories.max(initial=0) > MAX_CATEGORIES:
            raise UsageError(
                f"env: a discrete observation has more than {MAX_CATEGORIES:,} values. "
                "Split it into a MultiDiscrete space."
            )

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    @property
    def n_columns(self) -> int:
        return len(self.low)

    @cached_property
    def column_fields(self) -> list[Field]:
        """The field that each column belongs to."""
        return [field for field in self.fields for _ in field.low]

    @cached_property
    def low(self) -> np.ndarray:
        """Each column's lower bound, in the env's own terms."""
        return np.array([-math.inf if x is None else x for f in self.fields for x in f.low])

    @cached_property
    def high(self) -> np.ndarray:
        return np.array([math.inf if x is None else x for f in self.fields for x in f.high])

    @cached_property
    def categories(self) -> np.ndarray:
        """How many values each column takes; zero for a continuous one."""
        discrete = [field.discrete for field in self.column_fields]
        return np.where(discrete, self.high - self.low + 1, 0).astype(np.int64)

    @cached_property
    def n_states(self) -> int:
        """How many observations there are; zero when any column is continuous."""
        return math.prod(self.categories.tolist())

    @cached_property
    def origin(self) -> np.ndarray:
        """What a flat observation's columns count from: only a discrete one is shifted."""
        return np.where(self.categories > 0, self.low, 0.0)

    def every_state(self) -> np.ndarray:
        """The flat observations [n_states, D], with the last column changing fastest."""
        columns = np.indices(self.categories.tolist(), np.float32)
        return columns.reshape(self.n_columns, -1).T.copy()

    def sample(self, random: np.random.Generator, count: int) -> np.ndarray:
        """Made-up observations [count, D]: uniform between bounds, normal where one is missing."""
        shape, low, high = (count, self.n_columns), self.low, self.high
        bounded = np.isfinite(low) & np.isfinite(high)
        share = random.random(shape)
        uniform = np.where(bounded, low, 0.0) * (1 - share) + np.where(bounded, high, 0.0) * share
        normal = random.normal(size=shape)
        free = np.where(np.isfinite(low), low + abs(normal), normal)
        free = np.where(np.isfinite(high), high - abs(normal), free)
        rows = np.where(bounded, uniform, free)
        rows = np.where([field.pixels for field in self.column_fields], rows.round(), rows)
        return np.where(self.categories > 0, share * self.categories // 1, rows).astype(np.float32)

    def is_like(self, other: "Spaces") -> bool:
        """Whether a value function for one can be asked about the other."""
        same_columns = np.array_equal(self.categories, other.categories)
        return same_columns and self.n_actions == other.n_actions

    def holds(self, obs: np.ndarray) -> bool:
        """Whether flat observations [S, B, D] are finite, with every discrete column in range."""
        return _holds(obs, self.categories)

    def flatten(self, observation: Any, out: np.ndarray) -> None:
        """Copy an observation, as the env gives it, into the vector `out`.

        Raises ValueError when it has the wrong layout or a discrete value is out of range.
        """
        if type(observation) in (int, np.int64) and int(observation) in self._whole_numbers:
            out[0] = observation - self._whole_numbers.start  # a tenth of the cost of the rest
            return
        start = 0
        for field in self.fields:
            value = observation
            try:
                for key in field.path:
                    value = value[key]
            except (LookupError, TypeError):
                raise ValueError(f"it has no entry {list(field.path)}") from None
            value = np.asarray(value)
            stop = start + len(field.low)
            if value.shape != field.shape and (value.size, stop - start) != (1, 1):
                raise ValueError(f"its shape is {value.shape}, not {field.shape}")
            if field.discrete:
                value = self._indices(value.ravel(), slice(start, stop))
            out[start:stop] = value.ravel()
            start = stop

    @cached_property
    def _whole_numbers(self) -> range:
        """The observations of a space that is a single Discrete; otherwise none."""
        is_single = self.n_columns == 1 and self.fields[0].discrete and not self.fields[0].path
        return range(int(self.low[0]), int(self.high[0]) + 1) if is_single else range(0)

    def _indices(self, values: np.ndarray, columns: slice) -> np.ndarray:
        indices = values - self.low[columns]
        for index, count in zip(indices.tolist(), self.categories[columns].tolist(), strict=True):
            if not (0 <= index < count and index.is_integer()):
                low, high = self.low[columns].astype(int), self.high[columns].astype(int)
                raise ValueError(f"{values} is not a whole number from {low} to {high}")
        return indices


@kernel
def _holds(obs: np.ndarray, categories: np.ndarray) -> bool:
    fine = True
    for s in range(obs.shape[0]):
        for b in range(obs.shape[1]):
            for d in range(obs.shape[2]):
                value = obs[s, b, d]
                fine &= 0 <= value < categories[d] if categories[d] else np.isfinite(value)
    return fine
