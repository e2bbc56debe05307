"""Sutton & Barto's figure 12.11."""

import math

from reproductions.finding import Finding, plotted
from reproductions.records import by_episode, setting

PUBLISHED = {"dutch": -266, "replacing": -270, "accumulating": -405}
# Learning that works at all averages far more than this, with episodes capped at 5,000 steps.
FAILING_RETURN = -1000


def findings(train):
    curves = {}
    for run in train("experiment=mountain_car_traces"):
        mean = -math.inf if run.summary.diverged else by_episode(run, "return").mean()
        curves.setdefault(setting(run, "traces.kind"), {})[setting(run, "optimizer.lr")] = mean
    for kind, curve in curves.items():
        lr = max(curve, key=curve.get)
        yield plotted(f"{kind}: best return (at alpha {lr:g}/8)", PUBLISHED[kind], curve[lr])
    if curve := curves.get("accumulating"):
        last = max(lr for lr, mean in curve.items() if mean > FAILING_RETURN)
        yield Finding(
            "accumulating: largest alpha that learns", "0.4/8", f"{last:g}/8", last == 0.4
        )
