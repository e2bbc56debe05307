"""What one more job adds to a grid on one core. The peer is Hydra composing that job, and no more.

The jobs train for 100 steps and log after each, as often as a job of any length logs. Their
training and their share of the report are counted as overhead.
"""

import time
from collections.abc import Iterator
from functools import partial

from hydra import compose, initialize_config_dir

import rlx.experiment.jobs  # noqa: F401  (registers a config that the root one lists)
from benchmarks.harness import Comparison
from benchmarks.suites.grid_cores import grid_seconds
from rlx.experiment.catalog import builtin_config_dir

FEW, MANY = 2, 32
JOB = ["trainer.steps=100", "trainer.eval_episodes=1"]


def comparisons() -> Iterator[Comparison]:
    yield Comparison(
        "job",
        _composition,
        {
            "a grid's overhead, W&B offline (limit 0.5 s)": (_overhead, None),
            "a grid's overhead, `logger=none`": (partial(_overhead, "logger=none"), None),
        },
        "Hydra",
    )


def _composition() -> float:
    with initialize_config_dir(str(builtin_config_dir()), version_base="1.3"):
        started = time.perf_counter()
        for seed in range(MANY):
            compose("config", [*JOB, f"seed={seed}"])
        return (time.perf_counter() - started) / MANY


def _overhead(*more: str) -> float:
    few, many = (grid_seconds([*JOB, f"seed=range({n})", *more], 1) for n in (FEW, MANY))
    return (many - few) / (MANY - FEW)
