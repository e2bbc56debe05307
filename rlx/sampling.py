"""Made-up observations, for trying a part or a policy out."""

import numpy as np

from rlx.spaces import Spaces


def sample_rows(spaces: Spaces, random: np.random.Generator, count: int) -> np.ndarray:
    """Flat observations [count, D]: uniform between bounds, and normal where one is missing."""
    shape, low, high = (count, spaces.n_columns), spaces.low, spaces.high
    bounded = np.isfinite(low) & np.isfinite(high)
    share = random.random(shape)
    uniform = np.where(bounded, low, 0.0) * (1 - share) + np.where(bounded, high, 0.0) * share
    normal = random.normal(size=shape)
    free = np.where(np.isfinite(low), low + abs(normal), normal)
    free = np.where(np.isfinite(high), high - abs(normal), free)
    rows = np.where(bounded, uniform, free)
    rows = np.where(
        [field.pixels for field in spaces.fields for _ in field.low], rows.round(), rows
    )
    return np.where(spaces.categories > 0, share * spaces.categories // 1, rows).astype(np.float32)
