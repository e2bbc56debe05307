"""DQN on compiled CartPoles beside rejax, whose compilation is not counted."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchmarks.dqn_work import Work
from benchmarks.harness import Comparison

SMALL, MEDIUM, LARGE = (
    Work(hidden, batch, clips=False)
    for hidden, batch in (((64, 64), 32), ((120, 84), 128), ((256, 256), 64))
)
CASES = [(SMALL, seeds) for seeds in (1, 10, 16, 100)]
CASES += [(work, seeds) for work in (MEDIUM, LARGE) for seeds in (1, 16)]


def comparisons() -> Iterator[Comparison]:
    for work, seeds in CASES:
        steps = work.steps if seeds == 1 else work.warm_up + 20_000 // seeds
        work = replace(work, seeds=seeds, steps=steps, capacity=steps)
        peer = partial(work.on_peer, "rejax", cache=True)
        yield Comparison("update", peer, {str(work): (work.on_rlx, 2)}, "rejax")
