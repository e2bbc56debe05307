"""Riedmiller's (2005) regulator: the episodes until a policy first succeeds.

A policy is tested every 100 steps, which is about once an episode. It succeeds if it lasts through
all test episodes, and spends at least two thirds of their steps in the goal.
"""

import numpy as np

from reproductions.finding import Finding
from reproductions.records import by_episode, evaluations

LEAST_RETURN = -0.01 * 3000 / 3


def findings(train):
    run = train("experiment=nfq_regulator")
    tests, ends = evaluations(run), by_episode(run, "step")
    passed = tests[(tests["capped"] == 1) & (tests["return"] >= LEAST_RETURN)]
    first = passed.groupby("seed")["step"].min()
    episodes = [(ends[run.summary.seeds.index(seed)] <= step).sum() for seed, step in first.items()]
    ours = f"{len(episodes)} of {len(ends)} runs within {ends.shape[1]} episodes"
    if episodes:
        ours = f"{np.mean(episodes):.0f} ({min(episodes)} to {max(episodes)}), in {ours}"
    agrees = len(episodes) == len(ends) and 75 <= np.mean(episodes) <= 309
    yield Finding("episodes to the first success", "197 (75 to 309)", ours, agrees)
