"""Stable-Baselines3's DQN, logging to a CSV file. `options` are passed to it as they are."""

import json
import sys
import time

from stable_baselines3.common.logger import configure


def make(kind, settings):
    options = settings.get("options") or {
        "policy_kwargs": {"net_arch": settings["hidden"]},
        "batch_size": settings["batch"],
        "learning_rate": settings["lr"],
        "gamma": settings["gamma"],
        "buffer_size": settings["capacity"],
        "learning_starts": settings["warm_up"],
        "train_freq": 1,
        "target_update_interval": settings["target_every"],
        "exploration_initial_eps": settings["epsilon"],
        "exploration_final_eps": settings["epsilon"],
        "seed": 0,
    }
    model = kind("MlpPolicy", settings["env"], device="cpu", **options)
    model.set_logger(configure(".", ["csv"]))
    return model


def learn(model, steps):
    started, before = time.perf_counter(), model._n_updates
    model.learn(steps)
    return {"train_seconds": time.perf_counter() - started, "updates": model._n_updates - before}


if __name__ == "__main__":
    from stable_baselines3 import DQN

    settings = json.loads(sys.argv[1])
    print(json.dumps(learn(make(DQN, settings), settings["steps"])))
