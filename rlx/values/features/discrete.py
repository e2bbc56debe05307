"""Features of discrete observations."""

from collections.abc import Sequence

import numpy as np

from rlx.errors import UsageError
from rlx.kernels import kernel
from rlx.spaces import Spaces
from rlx.values.features.base import DenseFeatures, SparseFeatures


class OneHot(SparseFeatures):
    """One feature for each observation, numbered with the last column changing fastest."""

    def __init__(self, spaces: Spaces) -> None:
        super().__init__(count_states(spaces, "features=one_hot"), ones=1)
        self.categories = spaces.categories

    def positions(self, obs: np.ndarray) -> np.ndarray:
        return state_numbers(obs, self.categories)


class Lookup(DenseFeatures):
    """A given vector for each observation, used as it is: no constant, no scaling of steps."""

    squared_norm = 1.0

    def __init__(self, spaces: Spaces, rows: Sequence[Sequence[float]]) -> None:
        states = count_states(spaces, "features=lookup")
        if len(rows) != states or len({len(row) for row in rows}) != 1 or not rows[0]:
            raise UsageError(
                f"features.rows needs {states} lists of one length, one for each observation."
            )
        self.rows, self.categories = np.array(rows, float), spaces.categories
        if not np.isfinite(self.rows).all():
            raise UsageError("features.rows holds a value that is not finite. Replace it.")
        self.size, self.binary = self.rows.shape[1], bool(np.isin(self.rows, (0, 1)).all())

    def vectors(self, obs: np.ndarray) -> np.ndarray:
        return self.rows[state_numbers(obs, self.categories)[:, :, 0]]

    def unit_weights(self) -> np.ndarray:
        return np.linalg.lstsq(self.rows, np.ones(len(self.rows)))[0]


def count_states(spaces: Spaces, choice: str) -> int:
    if not spaces.n_states:
        raise UsageError(
            f"{choice} needs discrete observations, but this env's are continuous. "
            "Use value=linear with features=aggregation or features=tile."
        )
    return spaces.n_states


@kernel
def state_number(obs: np.ndarray, categories: np.ndarray, s: int, b: int) -> int:
    number = 0
    for d in range(len(categories)):
        number = number * categories[d] + int(obs[s, b, d])
    return number


@kernel
def state_numbers(obs: np.ndarray, categories: np.ndarray) -> np.ndarray:
    """[S, B, 1]."""
    numbers = np.empty((obs.shape[0], obs.shape[1], 1), np.int64)
    for s in range(obs.shape[0]):
        for b in range(obs.shape[1]):
            numbers[s, b, 0] = state_number(obs, categories, s, b)
    return numbers
