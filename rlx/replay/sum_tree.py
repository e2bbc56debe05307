"""A sum tree in one array: node i has children 2i and 2i + 1, and the root is node 1."""

import numpy as np

from rlx.kernels import kernel


def empty_trees(n_seeds: int, capacity: int) -> np.ndarray:
    leaves = 1 << (capacity - 1).bit_length()
    return np.zeros((n_seeds, 2 * leaves))


@kernel
def total(tree: np.ndarray) -> float:
    return tree[1]


@kernel
def leaf(tree: np.ndarray, slot: int) -> float:
    return tree[len(tree) // 2 + slot]


@kernel
def set_leaf(tree: np.ndarray, slot: int, value: float) -> None:
    node = len(tree) // 2 + slot
    tree[node] = value
    while node > 1:
        # Summing afresh, instead of adding the change, leaves no rounding error to build up.
        value += tree[node ^ 1]
        node //= 2
        tree[node] = value


@kernel
def find(tree: np.ndarray, masses: np.ndarray, slots: np.ndarray) -> None:
    """Write the slots at which the running sum passes each mass, using up `masses`.

    An empty slot is never the answer, even for a mass that rounding has pushed past the total.
    """
    leaves, level_width = len(tree) // 2, 1
    for b in range(len(slots)):
        slots[b] = 1
    # All searches go down one level together, so that their cache misses overlap.
    while level_width < leaves:
        for b in range(len(slots)):
            left = 2 * slots[b]
            go_right = (masses[b] >= tree[left]) & (tree[left + 1] > 0.0)
            masses[b] -= tree[left] * go_right
            slots[b] = left + go_right
        level_width *= 2
    for b in range(len(slots)):
        slots[b] -= leaves
