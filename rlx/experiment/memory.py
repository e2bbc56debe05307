"""Refusing a job whose state would outgrow the memory, which zeroed arrays only show later."""

import os

import psutil

from rlx.errors import UsageError
from rlx.interfaces import Agent
from rlx.training.state_file import state_bytes

_COPIES_TO_SAVE = 2  # safetensors turns each array into bytes, and then joins those
_SHARE_FOR_STATE = 0.85  # the system, the libraries and the envs need the rest


def total_memory() -> int:
    """What runs' states may take of the machine's memory, or of what Slurm has granted."""
    granted = int(os.environ.get("SLURM_MEM_PER_NODE", 0)) * 2**20
    return int(_SHARE_FOR_STATE * (granted or psutil.virtual_memory().total))


def memory_needed(agent: Agent, n_seeds: int, runs_here: bool) -> int:
    """Bytes, given an agent built for one seed."""
    state = agent.state_dict()
    saving = _COPIES_TO_SAVE * state_bytes(agent.value.state_dict())  # at most
    each, total = max(state_bytes(state) + saving, 1), total_memory()
    if runs_here and each * n_seeds > total:
        is_replay = 2 * state_bytes([state.get("replay"), state.get("frames")]) > each
        remedy = "Lower " + (
            "replay.capacity" if is_replay else "the sizes under value or features"
        )
        if each >= total:
            remedy += "."
        else:
            remedy += (
                f", or seeds to {total // each:,}. Or run each seed as a job that waits for room, "
                f"as in -m seeds=1 'seed=range({n_seeds})'"
            )
        raise UsageError(
            f"The {'replay' if is_replay else 'values'} would take {each * n_seeds / 1e9:,.1f} GB "
            f"for seeds={n_seeds}, and this machine has room for {total / 1e9:,.1f} GB.\n{remedy}"
        )
    return each * n_seeds
