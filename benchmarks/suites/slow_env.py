"""Training on an env that sleeps 20 ms a step. The peer is rlx with one env."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import HERE, Comparison, run_rlx

STEPS = 2000
RUN = [
    f"--config-dir={HERE.parent / 'examples' / 'slow_simulator'}",
    *("env=custom", "env.factory=sim:Sim", "env.max_steps=200"),
    *(f"trainer.steps={STEPS}", "trainer.eval_episodes=0"),
]


def comparisons() -> Iterator[Comparison]:
    one, eight = (partial(seconds_per_step, num_envs) for num_envs in (1, 8))
    yield Comparison("step", one, {"a 20 ms env with env.num_envs=8, beside 1": (eight, 6)})


def seconds_per_step(num_envs: int) -> float:
    return run_rlx([*RUN, f"env.num_envs={num_envs}"], cores=2)["train_seconds"] / STEPS
