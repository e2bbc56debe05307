"""Describing Gymnasium's spaces in rlx's terms."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium import spaces as gym

from rlx.errors import UsageError
from rlx.spaces import Field, Spaces

_MAX_ACTIONS = 100_000


def describe(observation_space: Space, action_space: Space) -> Spaces:
    return Spaces(tuple(_fields(observation_space, ())), _actions(action_space))


def _fields(space: Space, path: tuple[str | int, ...]) -> Iterator[Field]:
    if isinstance(space, gym.Box):
        yield Field.between(space.low, space.high, path=path)
    elif isinstance(space, gym.Discrete | gym.MultiDiscrete | gym.MultiBinary):
        yield Field.between(*_whole_bounds(space), discrete=True, path=path)
    elif isinstance(space, gym.Tuple | gym.Dict):
        parts: Any = space.items() if isinstance(space, gym.Dict) else enumerate(space)
        for key, part in parts:
            yield from _fields(part, (*path, key))
    else:
        raise UsageError(
            f"env: rlx cannot read observations from {type(space).__name__} spaces. Add a wrapper "
            "to env.wrappers that gives Box, Discrete, MultiDiscrete, Tuple or Dict ones."
        )


def _actions(space: Space) -> tuple[Any, ...]:
    """Every action. Those of a multi-part space are listed with the last part changing fastest."""
    if not isinstance(space, gym.Discrete | gym.MultiDiscrete | gym.MultiBinary):
        raise UsageError(
            f"env: value-based methods need discrete actions, but the action space is {space}.\n"
            "Choose another env.id, or add "
            "'env.wrappers=[{_target_:gymnasium.wrappers.DiscretizeAction,bins:5}]'."
        )
    low, high = _whole_bounds(space)
    if np.prod(high - low + 1.0) > _MAX_ACTIONS:
        raise UsageError(
            f"env: {space} has more than {_MAX_ACTIONS:,} actions, too many to value one by one. "
            "Add a wrapper to env.wrappers that offers fewer."
        )
    ranges = [range(first, last + 1) for first, last in zip(low.flat, high.flat, strict=True)]
    return tuple(np.reshape(parts, low.shape).tolist() for parts in product(*ranges))


def _whole_bounds(
    space: gym.Discrete | gym.MultiDiscrete | gym.MultiBinary,
) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(space, gym.MultiBinary):
        return np.zeros(space.shape, np.int64), np.ones(space.shape, np.int64)
    low = np.asarray(space.start, np.int64)
    return low, low + np.asarray(space.n if isinstance(space, gym.Discrete) else space.nvec) - 1
