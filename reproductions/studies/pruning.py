"""Pruning halves the steps of a shipped search, and finds as good a winner."""

import dataclasses
import tempfile
from pathlib import Path

from reproductions.finding import Finding
from rlx.tuning.search import run_search
from rlx.tuning.sweep_file import read_sweep

SWEEP = Path(__file__).parents[2] / "sweeps" / "online.yaml"
FIRST_SEEDS = (5000, 6000)  # the file and the pruning rule were tuned on lower ones


def findings(train):
    for seed in FIRST_SEEDS:
        pruned_steps, pruned = search(seed, prunes=True)
        all_steps, unpruned = search(seed, prunes=False)
        what, share = f"seed={seed}", pruned_steps / all_steps
        steps = f"{share:.0%} ({pruned_steps:,} of {all_steps:,})"
        yield Finding(f"{what}: steps with pruning", "needed: 50% or less", steps, share <= 0.5)
        yield Finding(
            f"{what}: winner's confirmed score",
            f"needed: within the unpruned winner's {unpruned}",
            str(pruned),
            unpruned.low <= pruned.value <= unpruned.high,
        )


def search(seed, prunes):
    """The steps that the trials took, and the winner's score on fresh seeds."""
    with tempfile.TemporaryDirectory() as folder:
        # With one worker, trials end in a fixed order, so the search is the same every time.
        overrides = [f"seed={seed}", "workers=1", "logger=none", f"hydra.sweep.dir='{folder}'"]
        overrides.append("trainer.checkpoint_every=0")
        sweep = read_sweep(SWEEP, overrides)
        sweep = sweep if prunes else dataclasses.replace(sweep, pruning=None)
        found = run_search(sweep, SWEEP.stem, quiet=True)
    return sum(trial.steps for trial in found.trials), found.finalists[0].score
