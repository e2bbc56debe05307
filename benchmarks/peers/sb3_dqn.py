"""Stable-Baselines3's DQN on CartPole, logging to a CSV file."""

import json
import sys
import time

from stable_baselines3 import DQN
from stable_baselines3.common.logger import configure

settings = json.loads(sys.argv[1])
steps = settings.pop("steps")
model = DQN("MlpPolicy", "CartPole-v1", device="cpu", **settings)
model.set_logger(configure(".", ["csv"]))
started = time.perf_counter()
model.learn(steps)
print(json.dumps({"train_seconds": time.perf_counter() - started, "updates": model._n_updates}))
