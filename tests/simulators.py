"""Envs such as a user might write, with no registration: `env=custom env.factory=MODULE:Name`."""

import os
import random
import sys
import time

import gymnasium
import numpy as np
from gymnasium import spaces

from tests.probes import Corridor


def custom(name):
    return ["env=custom", f"env.factory=tests.simulators:{name}"]


class Drift(gymnasium.Env):
    """A walk whose noise comes from `source`. An episode takes `length` steps."""

    observation_space = spaces.Box(-np.inf, np.inf, (2,))
    action_space = spaces.Discrete(2)

    def __init__(self, source="np_random", length=7, sleep=0.0, fault=None, shows_pid=False):
        self.source, self.length, self.sleep = source, length, sleep
        self.fault, self.shows_pid, self.resets = fault, shows_pid, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.own = np.random.default_rng(seed)
        self.x, self.t, self.resets = 0.0, 0, self.resets + 1
        return self.show(), {"lock": (x for x in "cannot be pickled")}

    def step(self, action):
        time.sleep(self.sleep)
        self.x, self.t = self.x + action - 0.5 + self.noise(), self.t + 1
        if self.t == 3 and self.fault == "raise":
            raise ZeroDivisionError("the simulator broke")
        if self.t == 3 and self.fault == "exit":
            os._exit(3)
        reward = np.nan if self.t == 3 and self.fault == "nan" else -abs(self.x)
        return self.show(), reward, self.t == self.length, False, {}

    def show(self):
        return np.float32([self.x, os.getpid() if self.shows_pid else self.t])

    def noise(self):
        return {
            "np_random": self.np_random.random,
            "own": self.own.random,
            "globals": lambda: random.random() + np.random.normal(),
            "torch": lambda: sys.modules["torch"].rand(()).item(),
            "spaces": lambda: self.observation_space.sample()[0],
            "unseeded": lambda: np.random.default_rng().random(),
            "memory": lambda: self.resets,
        }[self.source]()


class Toll(Corridor):
    def __init__(self, pay=1.0):
        self.pay = pay

    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, self.pay * reward, *rest


class Screen(Drift):
    observation_space = spaces.Box(0, 255, (12, 12, 3), np.uint8)

    def show(self):
        return self.np_random.integers(256, size=(12, 12, 3), dtype=np.uint8)


def limited_cartpole():
    return gymnasium.make("CartPole-v1", max_episode_steps=5)


def normalised_cartpole():
    return gymnasium.wrappers.NormalizeObservation(gymnasium.make("CartPole-v1"))


class Spaceless(gymnasium.Env):
    pass


an_instance = Drift()
