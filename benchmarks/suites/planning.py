"""Value iteration on random MDPs, beside a plain script with SciPy's sparse product."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import PLAIN, Comparison, run_peer, run_rlx

OUTCOMES, GAMMA = 3, 0.999
CASES = [(1_000, 4, 10_000), (200_000, 4, 100), (2_000, 200, 200)]  # states, actions, sweeps


def comparisons() -> Iterator[Comparison]:
    for states, actions, sweeps in CASES:
        with tempfile.TemporaryDirectory() as folder:
            save_random_mdp(table := Path(folder, "mdp.npz"), states, actions)
            case = f"value iteration, {states:,} states, {actions} actions"
            ours = {case: (partial(_rlx, table, sweeps), 1)}
            yield Comparison("sweep", partial(_plain, table, sweeps), ours, "plain SciPy")


def save_random_mdp(path: Path, states: int, actions: int) -> None:
    random, rows = np.random.default_rng(0), np.arange(states * actions * OUTCOMES)
    np.savez(
        path,
        state=rows // (actions * OUTCOMES),
        action=rows // OUTCOMES % actions,
        chance=random.dirichlet(np.ones(OUTCOMES), states * actions).ravel(),
        next_state=random.integers(states, size=len(rows)),
        reward=random.normal(size=len(rows)),
        terminated=random.random(len(rows)) < 0.001,
        start=0,
    )


def overrides(table: Path, sweeps: int) -> list[str]:
    settings = ["agent=value_iteration", f"agent.gamma={GAMMA}", f"trainer.iterations={sweeps}"]
    return [*settings, "env=mdp", f"env.kwargs.path='{table}'", "trainer.eval_episodes=0"]


def run_plain(table: Path, sweeps: int) -> dict:
    settings = {"path": str(table), "gamma": GAMMA, "iterations": sweeps}
    return run_peer(PLAIN, "plain_planning", settings)


def _plain(table: Path, sweeps: int) -> float:
    return run_plain(table, sweeps)["train_seconds"] / sweeps


def _rlx(table: Path, sweeps: int) -> float:
    result = run_rlx(overrides(table, sweeps))
    assert result["updates"] == sweeps, "it converged early, and so did less work"
    return result["train_seconds"] / sweeps
