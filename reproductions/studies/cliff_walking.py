"""Sutton & Barto's example 6.6."""

import statistics

from reproductions.finding import exact, plotted
from reproductions.records import by_episode


def findings(train):
    q_learning, sarsa = train("experiment=cliff_walking")
    for name, run, published in (("SARSA", sarsa, -25), ("Q-learning", q_learning, -50)):
        late = by_episode(run, "return")[:, -100:].mean()
        yield plotted(f"{name}: training return, episodes 401-500", published, late)
    yield exact("Q-learning: greedy return", "-13", statistics.mean(q_learning.eval_returns))
