"""One of rlx's own tasks as a Gymnasium env, played by the same code that trains on it."""

from itertools import islice
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces as gym

from rlx.interfaces import Envs, Task
from rlx.spaces import Field

_ACTIVE = np.ones(1, bool)


class GymView(gymnasium.Env):
    """The time limit is left to Gymnasium's wrapper. `info` holds the `action_mask`."""

    def __init__(self, task: Task) -> None:
        self.task = task
        parts = [_space(field) for field in task.spaces.fields]
        self.observation_space = parts[0] if len(parts) == 1 else gym.Tuple(parts)
        self.action_space = gym.Discrete(task.spaces.n_actions)
        self.afterstates = task.spaces.afterstates
        self._envs: Envs | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._envs = self.task.make([int(self.np_random.integers(2**53))], "gym", 1, 0)
        return self._shown(self._envs.obs, self._envs.mask)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._envs is None:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        if not self.action_space.contains(action):
            raise gymnasium.error.InvalidAction(f"{action!r} is not in {self.action_space}.")
        moved = self._envs.step(np.full((1, 1), action, np.int64), _ACTIVE)
        observation, info = self._shown(moved.next_obs, moved.next_mask)
        return observation, moved.reward.item(), moved.terminated.item(), False, info

    def _shown(self, obs: np.ndarray, mask: np.ndarray) -> tuple[Any, dict[str, Any]]:
        observation = observation_from(self.observation_space, obs[0, 0])
        return observation, {"action_mask": mask[0, 0].astype(np.int8)}


def observation_from(space: gymnasium.Space, row: np.ndarray) -> Any:
    """The observation that `Spaces.flatten` turned into `row`."""
    columns = iter(row.tolist())

    def take(part: Any) -> Any:
        if isinstance(part, gym.Tuple):
            return tuple(take(inner) for inner in part)
        if isinstance(part, gym.Dict):
            return {key: take(inner) for key, inner in part.items()}
        values = np.reshape(list(islice(columns, int(np.prod(part.shape)))), part.shape)
        values = np.asarray(values + getattr(part, "start", 0), part.dtype)
        return values.item() if isinstance(part, gym.Discrete) else values

    return take(space)


def _space(field: Field) -> gymnasium.Space:
    low = np.reshape([-np.inf if x is None else x for x in field.low], field.shape)
    high = np.reshape([np.inf if x is None else x for x in field.high], field.shape)
    if not field.discrete:
        return gym.Box(low.astype(np.float32), high.astype(np.float32))
    if field.shape:
        return gym.MultiDiscrete((high - low + 1).astype(int), start=low.astype(int))
    return gym.Discrete(int(high - low + 1), start=int(low))
