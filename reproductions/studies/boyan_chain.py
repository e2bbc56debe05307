"""Boyan's (2002) chain: LSTD(lambda) finds the true weights, whatever lambda is."""

import numpy as np

import rlx
from reproductions.finding import Finding
from reproductions.records import setting

PEAKS, PUBLISHED = (12, 8, 4, 0), (-24, -16, -8, 0)
TOLERANCE = 0.25


def findings(train):
    for run in train("experiment=boyan_chain"):
        policies = [rlx.load(run, seed) for seed in run.summary.seeds]
        weights = np.mean([[policy.q_values(s)[0] for s in PEAKS] for policy in policies], axis=0)
        yield Finding(
            f"LSTD({setting(run, 'traces.lam'):g}): weights",
            ", ".join(map(str, PUBLISHED)),
            ", ".join(f"{weight:.2f}" for weight in weights),
            bool(np.abs(weights - PUBLISHED).max() <= TOLERANCE),
        )
