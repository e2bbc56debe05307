"""Image envs such as a user might write."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Lamp(gymnasium.Env):
    """The upper or the lower half is lit. Naming it pays 1."""

    action_space = spaces.Discrete(2)

    def __init__(self, shape, row_axis, dtype="uint8"):
        self.top, self.row_axis = 255 if dtype == "uint8" else 1, row_axis
        self.observation_space = spaces.Box(0, self.top, tuple(shape), np.dtype(dtype).type)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.lit = self.np_random.integers(2)
        self.screen = np.zeros(self.observation_space.shape, self.observation_space.dtype)
        np.array_split(self.screen, 2, self.row_axis)[self.lit][:] = self.top
        return self.screen, {}

    def step(self, action):
        return self.screen, float(action == self.lit), True, False, {}
