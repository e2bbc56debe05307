"""Sutton & Barto's figure 12.11."""

import math

from reproductions.finding import Finding, plotted
from reproductions.records import by_episode, setting

PUBLISHED = {"dutch": -266, "replacing": -270, "accumulating": -405}
# Learning that works at all averages far more than this, with episodes capped at 5,000 steps.
FAILING_RETURN = -1000
CAUSES = {"accumulating": "the published figure is that of alpha 0.2/8; see docs/reproductions.md"}


def findings(train):
    curves = {}
    for run in train("experiment=mountain_car_traces"):
        mean = -math.inf if run.summary.diverged else by_episode(run, "return").mean()
        curves.setdefault(setting(run, "traces.kind"), {})[setting(run, "optimizer.lr")] = mean
    for kind, curve in curves.items():
        lr = max(curve, key=curve.get)
        what = f"{kind}: best return (at alpha {lr:g}/8)"
        yield plotted(what, PUBLISHED[kind], curve[lr], CAUSES.get(kind, ""))
    if curve := curves.get("accumulating"):
        yield plotted("accumulating: return at alpha 0.2/8", PUBLISHED["accumulating"], curve[0.2])
        last = max(lr for lr, mean in curve.items() if mean > FAILING_RETURN)
        yield Finding(
            "accumulating: largest alpha that learns", "0.4/8", f"{last:g}/8", last == 0.4
        )
