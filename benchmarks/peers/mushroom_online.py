"""MushroomRL's Q-learning on cliff walking and SARSA(lambda) on mountain car, keeping every step.

The cliff is a table in its FiniteMDP, as ours is a table. The car is bare Python, without Gym.
"""

import json
import math
import sys
import time

import numpy as np
from mushroom_rl.algorithms.value import QLearning, SARSALambdaContinuous
from mushroom_rl.approximators.parametric import LinearApproximator
from mushroom_rl.core import Core, Environment, MDPInfo
from mushroom_rl.environments import FiniteMDP
from mushroom_rl.features import Features
from mushroom_rl.features.tiles import Tiles
from mushroom_rl.policy import EpsGreedy
from mushroom_rl.utils.callbacks import CollectDataset
from mushroom_rl.utils.parameters import Parameter
from mushroom_rl.utils.spaces import Box, Discrete


def cliff_walking():
    chance, reward = np.zeros((2, 48, 4, 48))
    for cell in range(47):  # the goal has no outcomes, which ends an episode there
        for action, (down, right) in enumerate(((-1, 0), (0, 1), (1, 0), (0, -1))):
            after = 12 * min(max(cell // 12 + down, 0), 3) + min(max(cell % 12 + right, 0), 11)
            after, paid = (36, -100) if 36 < after < 47 else (after, -1)
            chance[cell, action, after], reward[cell, action, after] = 1, paid
    return FiniteMDP(chance, reward, np.eye(48)[36], gamma=1.0)


class MountainCar(Environment):
    def __init__(self):
        space = Box(np.array([-1.2, -0.07]), np.array([0.6, 0.07]))
        super().__init__(MDPInfo(space, Discrete(3), 1.0, np.inf))

    def reset(self, state=None):
        self.x, self.v = np.random.uniform(-0.6, -0.4), 0.0
        return np.array([self.x, self.v])

    def step(self, action):
        push = 0.001 * (int(action[0]) - 1) - 0.0025 * math.cos(3 * self.x)
        self.v = min(max(self.v + push, -0.07), 0.07)
        self.x = min(max(self.x + self.v, -1.2), 0.6)
        if self.x == -1.2:
            self.v = 0.0
        return np.array([self.x, self.v]), -1.0, self.x >= 0.5, {}


def learn(settings):
    policy = EpsGreedy(Parameter(settings["epsilon"]))
    if settings["env"] == "cliff_walking":
        env = cliff_walking()
        agent = QLearning(env.info, policy, Parameter(settings["lr"]))
    else:
        env, tilings = MountainCar(), settings["tilings"]
        space = env.info.observation_space
        tiles = Tiles.generate(tilings, [settings["tiles"]] * 2, space.low, space.high)
        features = Features(tilings=tiles)
        shape = {"input_shape": (features.size,), "output_shape": (3,), "n_actions": 3}
        lr = Parameter(settings["lr"] / tilings)
        agent = SARSALambdaContinuous(
            env.info, policy, LinearApproximator, lr, settings["lam"], features, shape
        )
    core = Core(agent, env, callbacks_fit=[CollectDataset()])
    started = time.perf_counter()
    core.learn(n_steps=settings["steps"], n_steps_per_fit=1, quiet=True)
    return time.perf_counter() - started


settings = json.loads(sys.argv[1])
np.random.seed(0)
print(json.dumps({"train_seconds": sum(learn(settings) for _ in range(settings["seeds"]))}))
