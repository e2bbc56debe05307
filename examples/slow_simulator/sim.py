"""A heater, in a simulator that takes 20 ms a step and reports kelvins and watts."""

import time

import gymnasium
import numpy as np


class Sim(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (2,))
    action_space = gymnasium.spaces.Discrete(2)  # turn the power down, or up

    def __init__(self, wanted=294.0, seconds_per_step=0.02):
        self.wanted, self.seconds_per_step = wanted, seconds_per_step

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.kelvins, self.watts = self.np_random.uniform(288, 300), 2000.0
        return self.readings(), {}

    def step(self, action):
        time.sleep(self.seconds_per_step)
        self.watts = np.clip(self.watts + (1000 if action else -1000), 0, 4000)
        self.kelvins += self.watts / 2000 - (self.kelvins - 284) / 10
        return self.readings(), -1000 * abs(self.kelvins - self.wanted), False, False, {}

    def readings(self):
        return np.float32([self.kelvins, self.watts])
