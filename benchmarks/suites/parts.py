"""What each part costs. The peer is rlx's plain DQN, at 64x64 and batch 32."""

from collections.abc import Iterator
from functools import partial

from benchmarks.dqn_work import Work
from benchmarks.harness import Comparison

WORK = Work(clips=False)
PARTS = [
    "target=double",
    "value.dueling=true",
    "replay=prioritized",
    "replay=rank",
    "target=munchausen",
    "head=categorical",
    "head=quantile",
    "value.noisy=true",
    "optimizer=rmsprop",
]
SIX_ACTIONS = ("env=gym", "env.id=many_actions:SixActions-v0")


def comparisons() -> Iterator[Comparison]:
    variants = {f"`{part}`": partial(WORK.on_rlx, part) for part in PARTS}
    variants["`agent.n_step=5`"] = Work(clips=False, n_step=5).on_rlx
    variants["`agent=rainbow`, 3 steps"] = partial(
        Work(clips=False, n_step=3).on_rlx, "agent=rainbow"
    )
    variants["`value.backend=torch`"] = partial(WORK.shortened(3_000).on_rlx, "value.backend=torch")
    yield Comparison("update", WORK.on_rlx, _untargeted(variants), "plain DQN")
    masked = {"action masks": partial(WORK.on_rlx, *SIX_ACTIONS, "env.kwargs.masked=true")}
    yield Comparison("update", partial(WORK.on_rlx, *SIX_ACTIONS), _untargeted(masked), "no masks")


def _untargeted(variants: dict) -> dict:
    return {case: (measure, None) for case, measure in variants.items()}
