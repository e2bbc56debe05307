"""CartPole with more actions: the even ones push left, and the odd ones right."""

import gymnasium
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv


class ManyActions(gymnasium.Env):
    def __init__(self, count, masked=False):
        self.pole = CartPoleEnv()
        self.observation_space = self.pole.observation_space
        self.action_space = gymnasium.spaces.Discrete(count)
        self.info = {"action_mask": (np.arange(count) % 3 > 0).astype(np.int8)} if masked else {}

    def reset(self, seed=None, options=None):
        return self.pole.reset(seed=seed)[0], dict(self.info)

    def step(self, action):
        return *self.pole.step(int(action) % 2)[:4], dict(self.info)


for name, count in (("ManyActions-v0", 500), ("SixActions-v0", 6)):
    gymnasium.register(name, ManyActions, max_episode_steps=500, kwargs={"count": count})
