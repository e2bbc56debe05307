"""A full replay on its own, beside cpprb: drawing a batch, and writing its priorities back."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Comparison, run_peer
from rlx.experiment.jobs import compose_jobs
from rlx.experiment.parts import Parts
from rlx.replay.rows import Rows, empty_batch

BATCH, BATCHES = 32, 20_000


def comparisons() -> Iterator[Comparison]:
    for kind in ("prioritized", "uniform"):
        for capacity in (10_000, 1_000_000):
            ours = {f"{kind}, {BATCH} among {capacity:,}": (partial(_rlx, kind, capacity), 2)}
            yield Comparison("batch", partial(_cpprb, kind, capacity), ours, "cpprb")


def _cpprb(kind: str, capacity: int) -> float:
    settings = {"capacity": capacity, "batch": BATCH, "batches": BATCHES}
    settings["prioritized"] = kind == "prioritized"
    return run_peer("cpprb", "cpprb_replay", settings)["seconds"] / BATCHES


def _rlx(kind: str, capacity: int) -> float:
    parts = Parts(compose_jobs([f"replay={kind}", f"replay.capacity={capacity}"])[0].config, [0])
    replay, random, active = parts.get("replay"), np.random.default_rng(0), np.ones(1, bool)
    replay.add(Rows(random.random(replay.storage.rows.shape, np.float32), np.array([capacity])))
    batch = empty_batch(1, BATCH, parts.get("spaces"))
    for batches in (1, BATCHES):  # the first loads the kernels
        errors, started = random.exponential(size=(batches, 1, BATCH)), time.perf_counter()
        for error in errors:
            replay.note_errors(replay.sample(batch, 0, active), error, batch.filled)
    return (time.perf_counter() - started) / BATCHES
