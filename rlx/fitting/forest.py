"""An average of trees as plain arrays, which outlive scikit-learn's versions and act quickly."""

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
    """The nodes of all trees, end to end. The fields are part of the stored format."""

    roots: np.ndarray  # [trees]
    links: np.ndarray  # [nodes, 3]: the left child, the right child and the column; -1 in a leaf
    numbers: np.ndarray  # [nodes]: the largest input that goes left, or a leaf's value

    @staticmethod
    def can_hold(model: Any) -> bool:
        kind = type(model)
        return kind.__module__.startswith("sklearn.") and kind.__name__ in _AVERAGED_TREES

    @classmethod
    def of(cls, model: Any) -> "Forest":
        trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        links = [
            np.column_stack([tree.children_left + root, tree.children_right + root, tree.feature])
            for tree, root in zip(trees, roots, strict=True)
        ]
        leaf = np.concatenate([tree.children_left < 0 for tree in trees])
        thresholds = np.concatenate([tree.threshold for tree in trees])
        values = np.concatenate([tree.value[:, 0, 0] for tree in trees])
        joined = np.concatenate(links, dtype=np.int32)
        joined[leaf] = -1
        return cls(roots, joined, np.where(leaf, values, thresholds))

    def checked(self, n_columns: int) -> "Forest":
        """The kernel trusts its indices, so those from a file must all lead on to a leaf."""
        count = len(self.numbers)
        if self.links.shape == (count, 3):
            splits = np.flatnonzero(self.links[:, 0] >= 0)
            ranges = (
                (self.roots, 0, count),
                (self.links[splits, :2], splits[:, None] + 1, count),
                (self.links[splits, 2], 0, n_columns),
            )
            if all(((low <= index) & (index < high)).all() for index, low, high in ranges):
                return self
        raise UsageError("The policy's trees are damaged. Restore it or fit it again.")

    def predict(self, x: np.ndarray) -> np.ndarray:
        return _mean_of_leaves(x, self.roots, self.links, self.numbers)


@kernel
def _mean_of_leaves(
    x: np.ndarray, roots: np.ndarray, links: np.ndarray, numbers: np.ndarray
) -> np.ndarray:
    total = np.zeros(len(x))
    for root in roots:
        for b in range(len(x)):
            node = root
            while links[node, 0] >= 0:
                node = links[node, int(x[b, links[node, 2]] > numbers[node])]
            total[b] += numbers[node]
    return total / len(roots)
