"""Gymnasium envs as a user would write them: one with a table, and one with afterstates."""

import gymnasium
from gymnasium.spaces import Discrete


class TollRoad(gymnasium.Env):
    """Cells 10 to 13. Action -1 stays and 0 moves on; each step costs 1, plus an unlisted toll."""

    def __init__(self, toll=0.0, chance=1.0):
        self.observation_space, self.action_space = Discrete(4, start=10), Discrete(2, start=-1)
        self.toll = toll
        self.P = {
            cell: {-1: [(chance, cell, -1, False)], 0: [(1.0, cell + 1, -1, cell == 12)]}
            for cell in (10, 11, 12)
        }

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 10
        return self.cell, {}

    def step(self, action):
        [(_, self.cell, reward, terminated)] = self.P[self.cell][action]
        return self.cell, reward - self.toll, terminated, False, {}


class Nim(gymnasium.Env):
    """Take 1 to 3 sticks, and then a random opponent does. Whoever takes the last one wins."""

    def __init__(self, sticks=10):
        self.sticks = sticks
        self.observation_space, self.action_space = Discrete(sticks + 1), Discrete(3, start=1)

    def afterstate(self, observation, action):
        left = observation - action
        return None if left < 0 else (left, float(left == 0))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = self.sticks
        return self.left, self._info()

    def step(self, action):
        self.left, reward = self.afterstate(self.left, action)
        if self.left:
            self.left -= int(self.np_random.integers(1, min(3, self.left) + 1))
            reward = -float(self.left == 0)
        return self.left, reward, self.left == 0, False, self._info()

    def _info(self):
        return {"action_mask": [take <= self.left for take in (1, 2, 3)]}


gymnasium.register("TollRoad-v0", TollRoad)
gymnasium.register("Nim-v0", Nim)
