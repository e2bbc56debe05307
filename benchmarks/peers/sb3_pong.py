"""Stable-Baselines3's DQN on Pong, timed after a warm-up."""

import json
import sys
import time

import ale_py  # noqa: F401  (registers the games)
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecFrameStack

settings = json.loads(sys.argv[1])
warm_up, steps, num_envs = (settings.pop(key) for key in ("warm_up", "steps", "num_envs"))
env = VecFrameStack(make_atari_env("PongNoFrameskip-v4", num_envs, seed=0), 4)
model = DQN("CnnPolicy", env, **settings)
model.set_logger(configure(".", ["csv"]))
model.learn(warm_up)
started, before = time.perf_counter(), model._n_updates
model.learn(steps, reset_num_timesteps=False)
seconds = time.perf_counter() - started
print(json.dumps({"train_seconds": seconds, "updates": model._n_updates - before}))
