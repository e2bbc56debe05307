"""Memory slots kept in order of a changing score, with O(log n) updates and look-ups by rank.

This is a treap (Seidel & Aragon 1996) whose nodes count their descendants. Node `slot + 1` stands
for a slot; node 0 is both "no node" and the parent of the root, which hangs on its left.
"""

import numpy as np

from rlx.kernels import kernel
from rlx.state import Stateful

_LEFT, _RIGHT, _PARENT, _SIZE = range(4)


class Ranking(Stateful):
    """Rank 0 has the highest score. Among equal scores, the one set last ranks first."""

    stateful = ("links", "scores")

    def __init__(self, n_seeds: int, capacity: int) -> None:
        self.links = np.zeros((n_seeds, capacity + 1, 4), np.int32)
        self.scores = np.zeros((n_seeds, capacity + 1), np.float32)

    def score_errors(self, slots: np.ndarray, td_error: np.ndarray, filled: np.ndarray) -> None:
        _score_errors(self.links, self.scores, slots, td_error, filled)

    def put_first(self, slots: np.ndarray, count: np.ndarray) -> None:
        _put_first(self.links, self.scores, slots, count)


@kernel
def _score_errors(
    links: np.ndarray,
    scores: np.ndarray,
    slots: np.ndarray,
    td_error: np.ndarray,
    filled: np.ndarray,
) -> None:
    for s in range(len(slots)):
        for b in range(slots.shape[1] if filled[s] else 0):
            if np.isfinite(td_error[s, b]):
                set_score(links[s], scores[s], slots[s, b], abs(td_error[s, b]))


@kernel
def _put_first(links: np.ndarray, scores: np.ndarray, slots: np.ndarray, count: np.ndarray) -> None:
    for s in range(len(slots)):
        for i in range(count[s]):
            set_score(links[s], scores[s], slots[s, i], np.inf)


@kernel
def slot_at(links: np.ndarray, rank: int) -> int:
    """The slot with a given rank, in one seed's ranking."""
    node = links[0, _LEFT]
    while True:
        ahead = links[links[node, _LEFT], _SIZE]
        if rank == ahead:
            return node - 1
        if rank < ahead:
            node = links[node, _LEFT]
        else:
            node, rank = links[node, _RIGHT], rank - ahead - 1


@kernel
def set_score(links: np.ndarray, scores: np.ndarray, slot: int, score: float) -> None:
    """Insert a slot in one seed's ranking, or move it."""
    node = slot + 1
    if links[node, _SIZE]:
        _remove(links, node)
    scores[node] = score
    parent, side = 0, _LEFT
    while links[parent, side]:
        parent = links[parent, side]
        links[parent, _SIZE] += 1
        side = _LEFT if scores[node] >= scores[parent] else _RIGHT
    links[parent, side], links[node, _PARENT], links[node, _SIZE] = node, parent, 1
    while links[node, _PARENT] and _height(node) > _height(links[node, _PARENT]):
        _rotate_up(links, node)


@kernel
def _remove(links: np.ndarray, node: int) -> None:
    while links[node, _SIZE] > 1:
        left, right = links[node, _LEFT], links[node, _RIGHT]
        _rotate_up(links, left if _height(left) > _height(right) else right)
    parent = links[node, _PARENT]
    links[parent, _side(links, node)] = 0
    while parent:
        links[parent, _SIZE] -= 1
        parent = links[parent, _PARENT]


@kernel
def _rotate_up(links: np.ndarray, node: int) -> None:
    """Swap a node with its parent, keeping the order."""
    parent, side = links[node, _PARENT], _side(links, node)
    grandparent, inner = links[parent, _PARENT], links[node, 1 - side]
    links[grandparent, _side(links, parent)], links[node, _PARENT] = node, grandparent
    links[node, 1 - side], links[parent, _PARENT] = parent, node
    links[parent, side], links[inner, _PARENT] = inner, parent
    links[node, _SIZE] = links[parent, _SIZE]
    links[parent, _SIZE] = 1 + links[inner, _SIZE] + links[links[parent, 1 - side], _SIZE]


@kernel
def _side(links: np.ndarray, node: int) -> int:
    return _LEFT if links[links[node, _PARENT], _LEFT] == node else _RIGHT


@kernel
def _height(node: int) -> np.uint64:
    """A node's fixed, random-looking heap key, which balances the tree. Node 0's is lowest."""
    bits = np.uint64(node) * np.uint64(0x9E3779B97F4A7C15)
    return (bits ^ (bits >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
