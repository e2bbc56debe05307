"""The time and peak memory of planning on a million states: `python -m benchmarks.million_states`.

Arguments are passed on as overrides.
"""

import resource
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import run_rlx
from benchmarks.suites.planning import save_random_mdp

with tempfile.TemporaryDirectory() as folder:
    save_random_mdp(table := Path(folder, "mdp.npz"), states=1_000_000, actions=4)
    settings = ["agent=value_iteration", "agent.gamma=0.9", "env=mdp", f"env.kwargs.path={table}"]
    run = run_rlx([*settings, *sys.argv[1:]])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024  # Linux counts kibibytes
print(
    f"{run['updates']} iterations in {run['train_seconds']:.1f} s; "
    f"the whole process took {run['process_seconds']:.1f} s and at most {peak / 1e9:.2f} GB"
)
