"""Whole processes of each family: the command line, a script that calls `rlx.run`, and a grid.

Every side does the same work on one core, imports and all. rlx logs, draws its pictures and, in a
grid, writes its report; rejax compiles.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from benchmarks.dqn_work import PEERS, Work
from benchmarks.harness import Comparison, run_peer, timed
from benchmarks.suites import batch, online, planning

SCRIPT = "import sys, rlx; rlx.run(sys.argv[1:])"
TWO_JOBS = ("seed=0,5", "seeds=5")


def comparisons() -> Iterator[Comparison]:
    work = Work(seeds=10, steps=20_000, clips=False)
    rejax = partial(run_peer, *PEERS["rejax"], asdict(work) | {"cache": False})
    yield _three_ways(f"DQN, {work}, 20,000 steps", work.overrides(), "rejax", rejax, TWO_JOBS)

    for case, settings in (
        ("Q-learning, 10 seeds, 50,000 steps", online.CLIFF | {"seeds": 10, "steps": 50_000}),
        ("SARSA(λ), 10 seeds, 20,000 steps", online.CAR | {"seeds": 10}),
    ):
        peer = partial(run_peer, *online.MUSHROOM, settings)
        yield _three_ways(case, online.overrides(settings), "MushroomRL", peer, TWO_JOBS)

    with tempfile.TemporaryDirectory() as folder:
        settings, table = batch.LSPI | batch.POLE, Path(folder, "rows.parquet")
        batch.save_rows(table, settings["env"], 200_000)
        peer = partial(batch.run_mushroom, settings, table)
        yield _three_ways(
            "LSPI, 200,000 rows", batch.overrides(settings, table), "MushroomRL", peer
        )

        planning.save_random_mdp(table := Path(folder, "mdp.npz"), 200_000, 4)
        case, peer = "value iteration, 200,000 states, 1,000 sweeps", planning.run_plain
        ours = planning.overrides(table, 1_000)
        yield _three_ways(case, ours, "plain SciPy", partial(peer, table, 1_000), target=1)


def _three_ways(
    case: str,
    overrides: list[str],
    peer_name: str,
    peer: Callable[[], dict],
    jobs: tuple[str, ...] = (),
    target: float = 2,
) -> Comparison:
    shared = [item for item in overrides if not (jobs and item.startswith("seeds="))]
    variants = {
        f"{case}: `rlx`": ["-m", "rlx", *overrides],
        "`rlx.run`": ["-c", SCRIPT, *overrides],
        f"`rlx -m`, {'two jobs' if jobs else 'one job'}": ["-m", "rlx", "-m", *shared, *jobs],
    }
    ours = {name: (partial(_seconds, command), target) for name, command in variants.items()}
    return Comparison("process", lambda: peer()["process_seconds"], ours, peer_name)


def _seconds(arguments: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return timed([sys.executable, *arguments], folder, cores=1)[1]
