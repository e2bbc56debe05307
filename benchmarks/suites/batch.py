"""LSPI and FQI beside MushroomRL: the same rows, features, trees and iterations, on one core.

Each side's clock starts with its rows in memory. rlx's includes its logging.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Comparison, run_peer, run_rlx
from rlx.data.collecting import as_frame, collect, table_bytes
from rlx.experiment.jobs import compose_jobs
from rlx.experiment.parts import Parts

LSPI = {"agent": "lspi", "gamma": 0.95, "centres": 3, "iterations": 5}
CART = {"env": "cartpole", "high": [2.4, 3.0, 0.21, 3.5], "sigma": [2.4, 3.0, 0.21, 3.5]}
POLE = {"env": "inverted_pendulum", "high": [0.785, 1.0], "sigma": [1.0, 1.0]}
TREES = {"n_estimators": 30, "min_samples_leaf": 5}
FQI = {"agent": "fqi", "env": "cartpole", "gamma": 0.95, "iterations": 20, "trees": TREES}
CASES = {
    "LSPI, pendulum, 50,000 rows, 30 weights": (LSPI | POLE, 50_000, 10),
    "LSPI, CartPole, 10,000 rows, 164 weights": (LSPI | CART, 10_000, 10),
    "FQI, CartPole, 10,000 rows, 30 trees": (FQI, 10_000, 2),
}


def comparisons() -> Iterator[Comparison]:
    for case, (settings, rows, target) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, "rows.parquet")
            save_rows(table, settings["env"], rows)
            ours = {case: (partial(_rlx, settings, table), target)}
            yield Comparison("run", partial(_mushroom, settings, table), ours, "MushroomRL")


def save_rows(table: Path, env: str, rows: int) -> None:
    """For rlx, and beside it for the peer."""
    np.savez(table.with_suffix(".npz"), **write_random_play(table, env, rows))


def write_random_play(table: Path, env: str, rows: int) -> dict[str, np.ndarray]:
    task = Parts(compose_jobs([f"env={env}"])[0].config, [0]).get("env")
    batch = collect(task, 0, steps=rows)
    table.write_bytes(table_bytes(as_frame(batch, task.spaces), table.suffix))
    return batch.columns()


def run_mushroom(settings: dict, table: Path) -> dict:
    path = str(table.with_suffix(".npz"))
    return run_peer("mushroom", "mushroom_batch", settings | {"path": path})


def overrides(settings: dict, table: Path) -> list[str]:
    if settings["agent"] == "lspi":
        low = [-bound for bound in settings["high"]]
        own = ["features=rbf", f"features.low={low}"]
        own += [f"features.{key}={settings[key]}" for key in ("high", "sigma", "centres")]
    else:
        own = [f"value.{key}={setting}" for key, setting in settings["trees"].items()]
        own.append("value.pool=1")
    return [
        f"agent={settings['agent']}",
        f"env={settings['env']}",
        f"data.path='{table}'",
        f"agent.gamma={settings['gamma']}",
        f"trainer.iterations={settings['iterations']}",
        "trainer.eval_episodes=0",
        *own,
    ]


def _mushroom(settings: dict, table: Path) -> float:
    return run_mushroom(settings, table)["train_seconds"]


def _rlx(settings: dict, table: Path) -> float:
    result = run_rlx(overrides(settings, table))
    assert result["updates"] == settings["iterations"], "it converged early, and so did less work"
    return result["train_seconds"]
