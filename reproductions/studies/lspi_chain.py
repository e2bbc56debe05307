"""Lagoudakis & Parr's (2003) chain. The paper shows one run, so the typical seed must match it."""

import numpy as np

import rlx
from reproductions.finding import Finding
from reproductions.records import by_iteration

OPTIMAL = [0] * 10 + [1] * 10
CAUSE = "rlx starts from the uniform policy; from always going left, the median is 6"


def findings(train):
    run = train("experiment=lspi_chain")
    policies = [rlx.load(run, seed) for seed in run.summary.seeds]
    right = np.array([[policy.act(s) for s in range(20)] for policy in policies]) == OPTIMAL
    ours = f"in {right.all(axis=1).sum()} of {len(right)} seeds; {right.mean():.1%} of all choices"
    yield Finding(
        "left in 1-10, right in 11-20", "in its one run", ours, right.all(axis=1).mean() > 0.5
    )
    iterations = np.median(by_iteration(run, "value_change").count(axis=1))
    yield Finding("median iterations", "about 8", f"{iterations:g}", 5 <= iterations <= 11, CAUSE)
