"""Sutton & Barto's figure 6.5."""

from reproductions.finding import plotted
from reproductions.records import by_episode


def findings(train):
    runs = train("experiment=maximization_bias")
    for run, name, peak, end in zip(runs, ("Q", "Double Q"), (94, 51), (13, 7), strict=True):
        went_left = by_episode(run, "length") == 2  # going right ends at once
        left = 100 * went_left.mean(axis=0)
        yield plotted(f"{name}-learning: peak % left", peak, left.max())
        yield plotted(f"{name}-learning: % left, episodes 291-300", end, left[-10:].mean())
