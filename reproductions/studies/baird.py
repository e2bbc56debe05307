"""Sutton & Barto's figure 11.2."""

import statistics

import rlx
from reproductions.finding import plotted


def findings(train):
    run = train("experiment=baird")
    w8 = [rlx.load(run, seed).value.weights[0, 7] for seed in run.summary.seeds]
    yield plotted("w8 after 1,000 steps", 340, statistics.mean(w8))
