"""The time and peak memory of planning on a million states: `python -m benchmarks.million_states`.

Arguments are passed on as overrides.
"""

import resource
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import run_rlx

STATES, ACTIONS, OUTCOMES = 1_000_000, 4, 3


def save_random_mdp(path: Path) -> None:
    random, rows = np.random.default_rng(0), np.arange(STATES * ACTIONS * OUTCOMES)
    np.savez(
        path,
        state=rows // (ACTIONS * OUTCOMES),
        action=rows // OUTCOMES % ACTIONS,
        chance=random.dirichlet(np.ones(OUTCOMES), STATES * ACTIONS).ravel(),
        next_state=random.integers(STATES, size=len(rows)),
        reward=random.normal(size=len(rows)),
        terminated=random.random(len(rows)) < 0.001,
        start=0,
    )


with tempfile.TemporaryDirectory() as folder:
    save_random_mdp(table := Path(folder, "mdp.npz"))
    settings = ["agent=value_iteration", "agent.gamma=0.9", "env=mdp", f"env.kwargs.path={table}"]
    run = run_rlx([*settings, *sys.argv[1:]])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024  # Linux counts kibibytes
print(
    f"{run['updates']} iterations in {run['train_seconds']:.1f} s; "
    f"the whole process took {run['process_seconds']:.1f} s and at most {peak / 1e9:.2f} GB"
)
