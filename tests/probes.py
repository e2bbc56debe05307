"""Tiny Gymnasium envs whose Q-values are known.

Use an env as `env=gym env.id=tests.probes:Name-v0`.
"""

import random

import gymnasium
import numpy as np
from gymnasium import spaces


def probe(name):
    return ["env=gym", f"env.id=tests.probes:{name}-v0"]


def _register(cls):
    gymnasium.register(f"{cls.__name__}-v0", cls)
    return cls


@_register
class Corridor(gymnasium.Env):
    """Three steps. Action 6 pays 1 and action 5 nothing, so Q(t, 6) = 1 + ... + gamma^(2-t).

    States and actions do not start at zero.
    """

    observation_space = spaces.Discrete(4, start=-1)
    action_space = spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = -1
        return self.state, {}

    def step(self, action):
        assert action in (5, 6)
        self.state += 1
        return self.state, float(action == 6), self.state == 2, False, {}


@_register
class Endless(gymnasium.Env):
    """Moves from 0 to 1 for nothing, then pays 1 forever: Q(1) = 1 / (1 - gamma).

    It hands out one array, which it changes in place.
    """

    observation_space = spaces.Box(0, 1, (1,))
    action_space = spaces.Discrete(1)

    def __init__(self, truncate_at=None, discrete=False):
        self.obs, self.truncate_at = np.zeros(1, np.float32), truncate_at
        if discrete:
            self.obs, self.observation_space = np.zeros(1, np.int64), spaces.MultiDiscrete([2])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.obs[0], self.steps = 0, 0
        return self.obs, {}

    def step(self, action):
        reward, self.obs[0] = float(self.obs[0]), 1
        self.steps += 1
        return self.obs, reward, False, self.steps == self.truncate_at, {}


@_register
class Forbidden(gymnasium.Env):
    """Two steps that look alike, where action 1 pays 1 but is legal only in the first.

    With the mask in the bootstrap Q = (0, 1); without it, both would grow.
    """

    observation_space = spaces.Discrete(1)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.first = True
        return 0, {"action_mask": np.array([1, 1], np.int8)}

    def step(self, action):
        assert self.first or action == 0, "an illegal action was taken"
        done, self.first = not self.first, False
        return 0, float(action), done, False, {"action_mask": np.array([not done, 0], np.int8)}


@_register
class Nested(gymnasium.Env):
    """One step, which pays 1 for naming the two hints deep inside the observation."""

    observation_space = spaces.Dict(
        noise=spaces.Box(-np.inf, np.inf, (2, 2)),
        hints=spaces.Tuple((spaces.Discrete(2, start=3), spaces.MultiDiscrete([2, 3]))),
    )
    action_space = spaces.MultiDiscrete([2, 3])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.answer = self.np_random.integers([2, 3])
        return self.show(self.answer, self.np_random.normal(size=(2, 2))), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.show(self.answer), float((action == self.answer).all()), True, False, {}

    @staticmethod
    def show(answer, noise=((0, 0), (0, 0))):
        return {"hints": (3 + answer[0], np.array([0, answer[1]])), "noise": np.float32(noise)}


@_register
class Careless(Corridor):
    """A corridor whose rewards come from the global generators, and whose info is None."""

    def __init__(self):
        self.bonus = random.random() + np.random.normal()

    def step(self, action):
        state, _, done, _, _ = super().step(action)
        return state, self.bonus + random.random() + np.random.normal(), done, False, None


@_register
class Broken(Corridor):
    """A corridor whose second step goes wrong."""

    def __init__(self, fault):
        self.fault = fault
        if fault == "nan":
            self.observation_space = spaces.Box(-1, 2, ())

    def step(self, action):
        state, reward, done, _, info = super().step(action)
        if state == 1:
            if self.fault == "crash":
                raise ZeroDivisionError("the simulator broke")
            if self.fault == "old_step":
                return state, reward, done, info
            state = {"range": 7, "shape": [1, 1], "nan": np.nan}.get(self.fault, state)
            reward = np.inf if self.fault == "reward" else reward
            masks = {"short_mask": [1], "empty_mask": [0, 0]}
            info = {"action_mask": masks[self.fault]} if self.fault in masks else {}
        return state, reward, done, False, info
