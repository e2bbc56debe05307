"""Sutton & Barto's figure 12.10."""

from reproductions.finding import plotted
from reproductions.records import by_episode, setting

PUBLISHED = {0: 228, 0.95: 180}


def findings(train):
    curves = {}
    for run in train("experiment=mountain_car_lambda"):
        if not run.summary.diverged:
            point = by_episode(run, "length").mean(), setting(run, "optimizer.lr")
            curves.setdefault(setting(run, "traces.lam"), []).append(point)
    for lam, curve in curves.items():
        steps, lr = min(curve)
        yield plotted(f"lambda {lam:g}: best steps (at alpha {lr:g}/8)", PUBLISHED[lam], steps)
