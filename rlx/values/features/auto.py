"""Choosing features from the observation space."""

from collections.abc import Sequence

from rlx.settings import Count
from rlx.spaces import Spaces
from rlx.values.features.base import Bounds, Features
from rlx.values.features.discrete import OneHot
from rlx.values.features.tiles import TileCoding, Tiles, Tilings


def auto_features(
    spaces: Spaces,
    tilings: Tilings = 8,
    tiles: Tiles | Sequence[Tiles] = 8,
    memory: Count = 2**16,
    low: Bounds = None,
    high: Bounds = None,
    variant: int = 0,
) -> Features:
    """One-hot for at most `memory` discrete observations, otherwise tile coding."""
    if not 0 < spaces.n_states <= memory:
        return TileCoding(spaces, tilings, tiles, memory, low, high, variant)
    features = OneHot(spaces)
    features.ignored = dict.fromkeys(
        (f"features.{key}" for key in ("tilings", "tiles", "low", "high")),
        "features=auto is one-hot for this env, and only features=tile would use it",
    )
    return features
