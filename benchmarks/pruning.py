"""Whether pruning halves the steps of a shipped search, and finds as good a winner."""

import dataclasses
import tempfile
from pathlib import Path

from rlx.tuning.search import run_search
from rlx.tuning.sweep_file import read_sweep

SWEEP = Path(__file__).parents[1] / "sweeps" / "online.yaml"
FIRST_SEEDS = (5000, 6000)  # the file and the pruning rule were tuned on lower ones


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


if __name__ == "__main__":
    print("| `seed` | steps with pruning | pruned | unpruned |\n|---|---|---|---|")
    for seed in FIRST_SEEDS:
        (steps, pruned), (all_steps, unpruned) = search(seed, True), search(seed, False)
        share = f"{steps / all_steps:.0%}" + " (missed)" * (2 * steps > all_steps)
        score = str(pruned) + " (missed)" * (not unpruned.low <= pruned.value <= unpruned.high)
        print(f"| {seed} | {share} | {score} | {unpruned} |", flush=True)
