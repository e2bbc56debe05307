"""An average of trees as plain arrays, which outlive scikit-learn's versions and act quickly."""

from collections.abc import Sequence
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
_BLOCK = 256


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
        trees = []
        for tree in (member.tree_ for member in getattr(model, "estimators_", [model])):
            leaf = tree.children_left < 0
            links = np.column_stack([tree.children_left, tree.children_right, tree.feature])
            links[leaf] = -1
            numbers = np.where(leaf, tree.value[:, 0, 0], tree.threshold)
            trees.append(cls(np.zeros(1, np.int64), links.astype(np.int32), numbers))
        return cls.joined(trees)

    @classmethod
    def joined(cls, forests: Sequence["Forest"]) -> "Forest":
        sizes = [len(forest.numbers) for forest in forests]
        starts = np.cumsum(sizes) - sizes
        links = np.concatenate([forest.links for forest in forests])
        links[:, :2] += (np.repeat(starts, sizes) * (links[:, 0] >= 0))[:, None]
        roots = np.concatenate([f.roots + start for f, start in zip(forests, starts, strict=True)])
        return cls(roots, links, np.concatenate([forest.numbers for forest in forests]))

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
    """A block of rows descends a level at a time, so that no step waits for the one before.

    Unsigned indices spare the test for a negative one.
    """
    total = np.zeros(len(x))
    nodes, descending = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    for root in roots:
        for start in range(0, len(x), _BLOCK):
            block = x[start : start + _BLOCK]
            for b in range(len(block)):
                nodes[b], descending[b] = root, b
            count = len(block) if links[root, 0] >= 0 else 0
            while count:
                kept = np.uint32(0)
                for i in range(count):
                    row = descending[np.uint32(i)]
                    node = nodes[row]
                    side = np.uint32(block[row, np.uint32(links[node, 2])] > numbers[node])
                    child = np.uint32(links[node, side])
                    nodes[row], descending[kept] = child, row
                    kept = np.uint32(kept + (links[child, 0] >= 0))
                count = int(kept)
            for b in range(len(block)):
                total[start + b] += numbers[nodes[b]]
    return total / len(roots)
