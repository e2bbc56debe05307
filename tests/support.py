"""Short ways to build parts and read run directories."""

import csv
from pathlib import Path

import numpy as np

from rlx.experiment.checks import check_jobs
from rlx.experiment.jobs import compose_jobs
from rlx.experiment.parts import Parts


def build(*overrides):
    """The parts of a job, for all its seeds: `build("target=double").get("agent")`."""
    [checked] = check_jobs(compose_jobs([*overrides, "logger=none"]))
    return Parts(checked.job.config, checked.job.seeds, plan=checked.plan)


def advance(group, pause):
    group.work(pause)
    return group.report(pause)


def read_rows(run, table, **wanted):
    """The rows of a run's CSV file, as dicts of text, whose columns have the wanted values."""
    with Path(run, f"{table}.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row for row in rows if all(row[key] == str(value) for key, value in wanted.items())]


def assert_same_state(first, second):
    """Two nested `state_dict`s hold the same values."""
    if isinstance(first, dict):
        assert first.keys() == second.keys()
        first, second = list(first.values()), [second[key] for key in first]
    if isinstance(first, list | tuple):
        for left, right in zip(first, second, strict=True):
            assert_same_state(left, right)
    else:
        np.testing.assert_array_equal(first, second)
