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
CASES = [replace(SMALL, seeds=seeds, steps=128 + 50_000 // seeds) for seeds in (1, 10, 16, 100)]
for work in (MEDIUM, LARGE):
    CASES += [work, replace(work, seeds=16, steps=1_128)]
# Its time for a step grows with the replay's capacity, and ours does not.
CASES += [replace(SMALL, capacity=100_000)]
CASES += [replace(work, capacity=1_000) for work in (SMALL, MEDIUM, LARGE)]


def comparisons() -> Iterator[Comparison]:
    for work in CASES:
        peer = partial(work.on_peer, "rejax", cache=True)
        yield Comparison("update", peer, {str(work): (work.on_rlx, 2)}, "rejax")
