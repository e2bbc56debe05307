"""Whole processes of each family: the command line, a script that calls `rlx.run`, and a grid.

Every side does the same work on one core, imports and all. rlx logs, draws its pictures and, in a
grid, writes its report; rejax compiles.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from benchmarks.dqn_work import PEERS, Work
from benchmarks.harness import Comparison, run_peer, timed
from benchmarks.suites import batch, online, planning

SCRIPT = "import sys, rlx; rlx.run(sys.argv[1:])"
SWEEPS = 1_000


@dataclass(frozen=True)
class Case:
    name: str
    overrides: list[str]
    updates: int
    peer_name: str
    peer: Callable[[], dict]
    target: float = 2


def comparisons() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        yield from map(_three_ways, _cases(Path(folder)))


def _cases(folder: Path) -> Iterator[Case]:
    work = Work(seeds=10, steps=20_000, clips=False)
    peer = partial(run_peer, *PEERS["rejax"], asdict(work) | {"cache": False})
    updates = work.seeds * (work.steps - work.warm_up)
    yield Case(f"DQN, {work}, 20,000 steps", work.overrides(), updates, "rejax", peer)

    for name, settings in (
        ("Q-learning", online.CLIFF | {"steps": 50_000}),
        ("SARSA(λ)", online.CAR),
    ):
        settings, steps = settings | {"seeds": 10}, settings["steps"]
        name, peer = (
            f"{name}, 10 seeds, {steps:,} steps",
            partial(run_peer, *online.MUSHROOM, settings),
        )
        yield Case(name, online.overrides(settings), 10 * steps, "MushroomRL", peer)

    settings, table = batch.LSPI | batch.POLE, folder / "rows.parquet"
    batch.save_rows(table, settings["env"], 200_000)
    ours, peer = batch.overrides(settings, table), partial(batch.run_mushroom, settings, table)
    yield Case("LSPI, 200,000 rows", ours, settings["iterations"], "MushroomRL", peer)

    planning.save_random_mdp(table := folder / "mdp.npz", 200_000, 4)
    ours, peer = planning.overrides(table, SWEEPS), partial(planning.run_plain, table, SWEEPS)
    name = f"value iteration, 200,000 states, {SWEEPS:,} sweeps"
    yield Case(name, ours, SWEEPS, "plain SciPy", peer, target=1)


def _three_ways(case: Case) -> Comparison:
    jobs, grid = "one job", case.overrides
    if "seeds=10" in grid:
        jobs, grid = "two jobs", [*(x for x in grid if x != "seeds=10"), "seed=0,5", "seeds=5"]
    commands = {
        f"{case.name}: `rlx`": ["-m", "rlx", *case.overrides],
        "`rlx.run`": ["-c", SCRIPT, *case.overrides],
        f"`rlx -m`, {jobs}": ["-m", "rlx", "-m", *grid],
    }
    ours = {
        name: (partial(_seconds, how, case.updates), case.target) for name, how in commands.items()
    }
    return Comparison("process", lambda: case.peer()["process_seconds"], ours, case.peer_name)


def _seconds(arguments: list[str], updates: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        _, seconds = timed([sys.executable, *arguments], folder, cores=1)
        summaries = [json.loads(path.read_bytes()) for path in Path(folder).rglob("summary.json")]
    if (made := sum(summary["updates"] for summary in summaries)) != updates:
        raise RuntimeError(f"{arguments} made {made} updates, not {updates}")
    return seconds
