import csv
import itertools

import pytest

from rlx.tracking.run_directory import TABLES
from rlx.tracking.summary import Summary

GROUPS = {"agent": "dqn", "env": "cartpole", "target": "max", "replay": "uniform"}


@pytest.fixture
def write_run(tmp_path):
    """Writes a run directory with known numbers into `tmp_path`, without training.

    `overrides` is as typed, and `implied` holds settings that no override names. A table is given
    as its rows, and any other keyword is a field of the summary.
    """
    numbers = itertools.count()

    def write(overrides="", scores=(1, 2, 3), *, seed=0, implied=None, folder="", **fields):
        typed = dict(item.split("=", 1) for item in overrides.split())
        choices = GROUPS | {key: value for key, value in typed.items() if key in GROUPS}
        config = {group: {"_target_": f"nowhere.{option}"} for group, option in choices.items()}
        config |= {"seed": seed, "trainer": {"steps": 100}, "optimizer": {"lr": 0.1}}
        settings = {key: _number(value) for key, value in typed.items() if "." in key}
        for key, value in (settings | (implied or {})).items():
            group, _, name = key.partition(".")
            config.setdefault(group, {})[name] = value

        directory = tmp_path / folder / str(next(numbers))
        directory.mkdir(parents=True)
        for name, columns in TABLES.items():
            with (directory / f"{name}.csv").open("w", newline="") as file:
                csv.writer(file).writerows([columns, *fields.pop(name, [])])
        defaults = {
            "status": "finished",
            "seeds": list(range(seed, seed + len(scores))),
            "eval_returns": [float(score) for score in scores],
            "overrides": overrides.split(),
            "choices": choices,
            "config": config,
            "sources": {"rlx": "aaaa"},
        }
        Summary(started="", versions={}, git_commit=None, **defaults | fields).write(directory)
        return directory

    return write


def _number(text):
    try:
        return float(text)
    except ValueError:
        return text
