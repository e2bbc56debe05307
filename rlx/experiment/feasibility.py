"""Refusing a run that builds for one seed, but could never come to its end."""

import os
import sys

from rlx.errors import UsageError
from rlx.interfaces import QFunction, Task
from rlx.mdp.paths import stranded
from rlx.training.plan import Plan
from rlx.values.pair import Pair

# The values themselves, and the two copies that are made on the way to a file.
_COPIES = 3


def check_memory(value: QFunction, n_seeds: int) -> None:
    """`value` was built for one seed. Every seed's tables are in memory at once."""
    learners = (value.first, value.second) if isinstance(value, Pair) else (value,)
    tables = [own for each in learners if (own := getattr(each, "weights", None)) is not None]
    needed = _COPIES * n_seeds * sum(table.nbytes for table in tables)
    if needed > (memory := physical_memory()):
        fitting = int(n_seeds * memory / needed)
        remedy = f"Lower seeds to {fitting}, or use" if fitting else "Use"
        raise UsageError(
            f"value holds {sum(table.size for table in tables):,} numbers for each seed, so "
            f"seeds={n_seeds} needs {needed / 1e9:,.1f} GB to train and save, and this machine has "
            f"{memory / 1e9:,.1f} GB.\n{remedy} value=mlp, or value=linear with fewer features."
        )


def physical_memory() -> float:
    if sys.platform == "win32":
        return float("inf")  # there, an allocation that cannot be met fails at once
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def check_episodes_end(task: Task, plan: Plan) -> None:
    if not plan.episodes or task.max_steps or task.model is None:
        return
    if (endless := stranded(task.model)).any():
        raise UsageError(
            "trainer.episodes might never be reached: no episode can end from state "
            f"{endless.argmax()}. Use trainer.steps, or set a time limit with env.max_steps."
        )
