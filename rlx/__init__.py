"""Configuration-driven, many-seed experiments in value-based reinforcement learning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rlx.errors import UsageError

if TYPE_CHECKING:
    from rlx.analysis.plotting import plot
    from rlx.analysis.runs import load_runs
    from rlx.experiment.api import run
    from rlx.experiment.loading import load
    from rlx.experiment.part_checks import check
    from rlx.experiment.resuming import resume

__version__ = "0.2.0"
__all__ = ["UsageError", "check", "load", "load_runs", "plot", "resume", "run"]

# Imported on first use, so that `rlx --help` does not wait for Hydra or Numba.
_HOMES = {
    "run": "rlx.experiment.api",
    "resume": "rlx.experiment.resuming",
    "check": "rlx.experiment.part_checks",
    "load": "rlx.experiment.loading",
    "load_runs": "rlx.analysis.runs",
    "plot": "rlx.analysis.plotting",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rlx' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
