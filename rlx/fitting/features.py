"""Features for least squares, which does better with a few broad ones than with many tiles."""

from rlx.spaces import Spaces
from rlx.values.features.auto import auto_features
from rlx.values.features.base import Bounds, Features
from rlx.values.features.discrete import OneHot
from rlx.values.features.radial import RadialBasis
from rlx.values.features.series import Polynomial

_MOST_ONE_HOT = 2**20
# The centres along each column, by the number of columns.
_CENTRES = {1: 9, 2: 5, 3: 4, 4: 3}
_MOST_QUADRATIC_COLUMNS = 30


def smooth_features(
    spaces: Spaces, low: Bounds = None, high: Bounds = None, variant: int = 0
) -> Features:
    if 0 < spaces.n_states <= _MOST_ONE_HOT:
        return OneHot(spaces)
    if spaces.categories.any():  # categories have no order for a smooth function to follow
        return auto_features(spaces, tiles=4, low=low, high=high, variant=variant)
    if spaces.n_columns in _CENTRES:
        return RadialBasis(spaces, _CENTRES[spaces.n_columns], low=low, high=high)
    return Polynomial(spaces, 2 if spaces.n_columns <= _MOST_QUADRATIC_COLUMNS else 1, low, high)
