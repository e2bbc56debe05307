"""CartPole, read through sensors whose units and offsets differ by many orders of magnitude."""

import gymnasium
import numpy as np

SCALE, OFFSET = np.array([1e6, 1e3, 1e-3, 1.0]), np.array([3e7, -5e4, 2.0, 100.0])


def make():
    space = gymnasium.spaces.Box(-np.inf, np.inf, (4,))
    return gymnasium.wrappers.TransformObservation(
        gymnasium.make("CartPole-v1"), lambda obs: np.float32(obs * SCALE + OFFSET), space
    )
