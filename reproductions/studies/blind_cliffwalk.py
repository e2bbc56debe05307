"""Schaul et al. (2016): prioritized replay's lead over uniform replay grows with the memory."""

import itertools
import math

import numpy as np

from reproductions.finding import Finding
from reproductions.records import by_step, setting

SOLVED_BELOW = 1e-3


def median_updates(run):
    """Until the mean squared error to the true Q is small; infinite for a seed that never is."""
    solved = by_step(run, "q_mse") < SOLVED_BELOW
    events = solved.idxmax(axis=1) - setting(run, "agent.learning_starts") + 1
    return np.median(np.where(solved.any(axis=1), events * setting(run, "agent.updates"), np.inf))


def findings(train, sizes=(4, 7, 10)):
    leads = []
    for n in sizes:
        transitions = 2 ** (n + 1) - 2
        updates = math.ceil(transitions / 20)  # for each step, which gives the count its precision
        runs = train(
            "experiment=blind_cliffwalk",
            f"env.kwargs.states={n}",
            f"agent.gamma={1 - 1 / n}",
            f"replay.capacity={transitions}",
            f"agent.updates={updates}",
            f"trainer.steps={transitions + 1000}",
        )
        uniform, prioritized = map(median_updates, runs)
        leads.append(uniform / prioritized)
        what, ours = (
            f"{n} states: updates, uniform / prioritized",
            f"{uniform:,.0f} / {prioritized:,.0f}",
        )
        yield Finding(what, "prioritized needs fewer", ours, prioritized < uniform < math.inf)
    grows = all(a < b for a, b in itertools.pairwise(leads))
    yield Finding("ratio, by size", "grows", ", ".join(f"{lead:.1f}" for lead in leads), grows)
