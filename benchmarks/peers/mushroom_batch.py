"""MushroomRL's LSPI and FQI on the transitions in an .npz file."""

import json
import sys
import time
from itertools import product

import numpy as np
from mushroom_rl.algorithms.value import FQI, LSPI
from mushroom_rl.core import MDPInfo
from mushroom_rl.features import Features
from mushroom_rl.features.basis import GaussianRBF, PolynomialBasis
from mushroom_rl.policy import EpsGreedy
from mushroom_rl.utils.parameters import Parameter
from mushroom_rl.utils.spaces import Box, Discrete
from sklearn.ensemble import ExtraTreesRegressor

settings = json.loads(sys.argv[1])
rows = np.load(settings["path"])
names = ("obs", "action", "reward", "next_obs", "terminated", "ended")
columns = [rows[name][:, None] if name == "action" else rows[name] for name in names]
dataset = list(zip(*columns, strict=True))
width, n_actions = rows["obs"].shape[1], rows["next_mask"].shape[1]
info = MDPInfo(Box(-np.inf, np.inf, (width,)), Discrete(n_actions), settings["gamma"], np.inf)
policy = EpsGreedy(Parameter(0.0))

if settings["agent"] == "lspi":
    axes = [np.linspace(-bound, bound, settings["centres"]) for bound in settings["high"]]
    scale = 2 * np.square(settings["sigma"])
    bumps = [GaussianRBF(np.array(centre), scale) for centre in product(*axes)]
    features = Features(basis_list=[PolynomialBasis(), *bumps])
    shape = {"input_shape": (features.size,), "output_shape": (n_actions,), "n_actions": n_actions}
    agent = LSPI(info, policy, shape, features=features)
    # It has no limit on iterations but its threshold, which it asks for before each one.
    agent._epsilon = iter([-1.0] * settings["iterations"] + [np.inf]).__next__
else:
    options = {"input_shape": (width,), "n_actions": n_actions, **settings["trees"]}
    agent = FQI(info, policy, ExtraTreesRegressor, settings["iterations"], options, quiet=True)

started = time.perf_counter()
agent.fit(dataset)
print(json.dumps({"train_seconds": time.perf_counter() - started}))
