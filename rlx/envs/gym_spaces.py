"""Describing Gymnasium's spaces in rlx's terms."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any

import numpy as np
from gymnasium import Space
from gymnasium import spaces as gym
from msgspec import Meta

from rlx.errors import UsageError
from rlx.spaces import Afterstates, Field, Spaces

_MAX_ACTIONS = 100_000
Candidates = Annotated[int, Meta(ge=2)]


def describe(
    observation_space: Space,
    action_space: Space,
    candidates: int | None = None,
    afterstates: Any = None,
) -> Spaces:
    actions = _grid(action_space, candidates) if candidates else _actions(action_space)
    declared = afterstates if isinstance(afterstates, Afterstates) else None
    return Spaces(tuple(_fields(observation_space, ())), actions, declared)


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
    if isinstance(space, gym.Tuple | gym.Dict):
        raise UsageError(
            f"env: rlx cannot list the actions of {space}. Use a MultiDiscrete space, "
            "or add a wrapper to env.wrappers that offers one."
        )
    if not isinstance(space, gym.Discrete | gym.MultiDiscrete | gym.MultiBinary):
        raise UsageError(
            f"env: value-based methods need discrete actions, but the action space is {space}.\n"
            "Add +env.candidates=5 to choose among a grid of them, or "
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


def _grid(space: Space, count: int) -> tuple[Any, ...]:
    """Evenly spaced actions from bound to bound, with the last dimension changing fastest."""
    if not (isinstance(space, gym.Box) and space.is_bounded()):
        raise UsageError(
            f"env.candidates needs a bounded Box of actions, but the space is {space}. Remove it."
        )
    if count**space.low.size > _MAX_ACTIONS:
        raise UsageError(
            f"env.candidates={count} in {space.low.size} dimensions makes more than "
            f"{_MAX_ACTIONS:,} actions, too many to value one by one. Lower it."
        )
    axes = np.linspace(space.low.ravel(), space.high.ravel(), count).astype(space.dtype).T
    return tuple(np.reshape(parts, space.shape).tolist() for parts in product(*axes))


def _whole_bounds(
    space: gym.Discrete | gym.MultiDiscrete | gym.MultiBinary,
) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(space, gym.MultiBinary):
        return np.zeros(space.shape, np.int64), np.ones(space.shape, np.int64)
    low = np.asarray(space.start, np.int64)
    return low, low + np.asarray(space.n if isinstance(space, gym.Discrete) else space.nvec) - 1
