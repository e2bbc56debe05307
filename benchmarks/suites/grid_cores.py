"""A grid from command to report, on two cores beside one. The peer is rlx on one core."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Comparison, timed

GRID = "agent=dqn target=max,double replay=uniform,prioritized env=cartpole,acrobot seeds=10"


def comparisons() -> Iterator[Comparison]:
    one, two = (partial(grid_seconds, GRID.split(), cores) for cores in (1, 2))
    yield Comparison("grid", one, {"8 jobs of 10 seeds on 2 cores, beside 1": (two, 1.7)})


def grid_seconds(overrides: list[str], cores: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return timed([sys.executable, "-m", "rlx", "-m", *overrides], folder, cores)[1]
