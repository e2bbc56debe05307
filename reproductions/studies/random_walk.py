"""Sutton & Barto's figures 12.6 and 12.8: the 19-state walk at the best step size."""

import math

from reproductions.finding import plotted
from reproductions.records import by_step, setting

PUBLISHED = {
    ("accumulating", 0): 0.35,
    ("accumulating", 0.8): 0.26,
    ("accumulating", 0.95): 0.335,
    ("dutch", 0.8): 0.255,
    ("dutch", 0.95): 0.315,
}


def findings(train):
    best = {}
    for run in train("experiment=random_walk"):
        method = setting(run, "traces.kind"), setting(run, "traces.lam")
        errors = by_step(run, "v_rmse_first_10").mean(axis=1)
        if len(errors) == len(run.summary.seeds):  # otherwise some have diverged
            best[method] = min(best.get(method, math.inf), errors.mean())
    for (kind, lam), error in best.items():
        if (kind, lam) in PUBLISHED:
            name = "true online TD" if kind == "dutch" else "TD"
            yield plotted(f"{name}({lam:g}): RMS error", PUBLISHED[kind, lam], error)
