"""Which classes and functions are written for one seed, and what lifts each."""

import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Any

from rlx.interfaces import Part

# By name, since the adapter of a loss loads torch.
_LIFTS = {
    "target": ("rules", "OwnTarget"),
    "exploration": ("rules", "OwnExploration"),
    "replay": ("sampler", "OwnReplay"),
    "features": ("features", "OwnFeatures"),
    "loss": ("loss", "OwnLoss"),
}


def lift_for(group: str, target: Callable[..., Any]) -> Callable[..., Any] | None:
    """None for what is written for all seeds: rlx's own parts, and their subclasses."""
    is_part = inspect.isclass(target) and issubclass(target, Part)
    if group not in _LIFTS or is_part or str(target.__module__).startswith("rlx."):
        return None
    module, name = _LIFTS[group]
    return getattr(import_module(f"rlx.lifting.{module}"), name)
