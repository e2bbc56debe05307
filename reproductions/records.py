"""Reading what a run recorded, as arrays over its seeds."""

from pathlib import Path

import pandas as pd


def by_episode(run, column):
    """A column of the training episodes as [seeds, episodes]; NaN after a seed has diverged."""
    rows = pd.read_csv(Path(run, "episodes.csv"))
    return rows.pivot(index="seed", columns="episode", values=column).to_numpy()


def by_step(run, metric):
    """A diagnostic as a table with a row for each seed and a column for each logged step."""
    return _diagnostic(run, metric, "step")


def setting(run, key):
    group, name = key.split(".")
    return run.summary.config[group][name]


def by_iteration(run, metric):
    """A diagnostic as [seeds, iterations]; NaN after a seed has converged."""
    return _diagnostic(run, metric, "iteration").drop(columns=0, errors="ignore")


def evaluations(run):
    return pd.read_csv(Path(run, "evaluations.csv"))


def _diagnostic(run, metric, axis):
    rows = pd.read_csv(Path(run, "diagnostics.csv"))
    return rows[rows["metric"] == metric].pivot(index="seed", columns=axis, values="value")
