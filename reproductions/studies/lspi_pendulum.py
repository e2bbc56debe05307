"""Lagoudakis & Parr's (2003) pendulum, with their ten features for each action."""

from reproductions.finding import plotted
from reproductions.records import evaluations


def findings(train):
    steps = evaluations(train("experiment=lspi_pendulum"))["length"].mean()
    yield plotted("steps balanced, of 3,000", 2850, steps)
