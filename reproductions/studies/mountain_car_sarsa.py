"""Sutton & Barto's figure 10.2."""

from reproductions.finding import plotted
from reproductions.records import by_episode, setting

PUBLISHED = {0.1: 140, 0.2: 130, 0.5: 118}


def findings(train):
    for run in train("experiment=mountain_car_sarsa"):
        lr, steps = setting(run, "optimizer.lr"), by_episode(run, "length")[:, -20:].mean()
        yield plotted(f"alpha {lr}/8: steps, episodes 481-500", PUBLISHED[lr], steps)
