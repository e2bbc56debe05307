"""Policies fitted with no env to random play in Gymnasium's CartPole, and then scored there."""

import csv
import tempfile
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np

import rlx
from reproductions.finding import at_least

ROWS, EPISODES = 10_000, 20
COLUMNS, ACTIONS = ["position", "speed", "angle", "spin"], ["left", "right"]
CAUSES = {
    "lspi": "random play covers too little; from random starts it passes (fitted_defaults)",
    "fqi": "random play never nears the ends of the track, and the cart drifts off",
}


def findings(train, agents=("nfq", "lspi", "fqi"), datasets=5):
    with tempfile.TemporaryDirectory() as folder:
        paths = [write_log(Path(folder, f"{seed}.csv"), seed) for seed in range(datasets)]
        for agent in agents:
            settings = f"agent={agent}", "env=none", "data.holdout=0"
            scores = [score(rlx.load(train(*settings, f"data.path='{path}'"))) for path in paths]
            found = at_least(f"{agent}, mean of {datasets} tables", 400, np.mean(scores))
            yield replace(found, cause=CAUSES.get(agent, ""))


def write_log(path, seed):
    env, random = gymnasium.make("CartPole-v1"), np.random.default_rng(seed)
    obs, _ = env.reset(seed=seed)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(
            [*COLUMNS, "action", "reward", *(f"next_{c}" for c in COLUMNS), "terminated"]
        )
        for action in random.integers(2, size=ROWS):
            next_obs, reward, terminated, truncated, _ = env.step(action)
            table.writerow([*obs, ACTIONS[action], reward, *next_obs, terminated])
            obs = env.reset()[0] if terminated or truncated else next_obs
    return path


def score(policy):
    env, total = gymnasium.make("CartPole-v1"), 0.0
    for episode in range(EPISODES):
        obs, ended = env.reset(seed=10_000 + episode)[0], False
        while not ended:
            obs, reward, terminated, truncated, _ = env.step(ACTIONS.index(policy.act(obs)))
            total, ended = total + reward, terminated or truncated
    return total / EPISODES
