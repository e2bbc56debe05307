"""Walking scikit-learn's trees in a kernel, since acting asks for a few rows at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rlx.errors import UsageError
from rlx.kernels import kernel

_AVERAGED_TREES = (
    "DecisionTreeRegressor",
    "ExtraTreeRegressor",
    "ExtraTreesRegressor",
    "RandomForestRegressor",
)


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees, end to end. A leaf has no children: both are -1."""

    roots: np.ndarray
    links: np.ndarray  # [nodes, 3]: the left child, the right child and the column
    numbers: np.ndarray  # a split's threshold, or a leaf's value

    @classmethod
    def of(cls, model: Any, n_columns: int) -> "Forest | None":
        """None for a model that is not a plain average of trees."""
        kind = type(model)
        if not (kind.__module__.startswith("sklearn.") and kind.__name__ in _AVERAGED_TREES):
            return None
        trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
        links = [np.column_stack([t.children_left, t.children_right, t.feature]) for t in trees]
        if not all(_well_formed(nodes, n_columns) for nodes in links):
            raise UsageError("The policy's trees are damaged. Restore it or fit it again.")
        numbers = [np.where(t.children_left < 0, t.value[:, 0, 0], t.threshold) for t in trees]
        roots = np.cumsum([0, *map(len, links[:-1])])
        return cls(roots, np.concatenate(links).astype(np.int32), np.concatenate(numbers))

    def predict(self, x: np.ndarray) -> np.ndarray:
        return _mean_of_leaves(x, self.roots, self.links, self.numbers)


def _well_formed(links: np.ndarray, n_columns: int) -> bool:
    splits = np.flatnonzero(links[:, 0] >= 0)
    children, columns = links[splits, :2], links[splits, 2]
    onward = (children > splits[:, None]) & (children < len(links))
    return bool(len(links) and onward.all() and ((columns >= 0) & (columns < n_columns)).all())


@kernel
def _mean_of_leaves(
    x: np.ndarray, roots: np.ndarray, links: np.ndarray, numbers: np.ndarray
) -> np.ndarray:
    total = np.zeros(len(x))
    for root in roots:
        for b in range(len(x)):
            node = root
            while links[node, 0] >= 0:
                goes_right = x[b, links[node, 2]] > numbers[node]
                node = root + links[node, int(goes_right)]
            total[b] += numbers[node]
    return total / len(roots)
