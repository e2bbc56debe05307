"""Choosing the best legal action, with ties treated evenly."""

import numpy as np

from rlx.kernels import kernel
from rlx.streams import integer


@kernel
def best_value(q: np.ndarray, mask: np.ndarray, s: int, b: int) -> tuple[float, int]:
    """The highest legal value in a row, and how many actions share it. NaN never wins."""
    # No branch depends on the values here, since a processor could not predict it.
    best, ties = -np.inf, 0
    for a in range(q.shape[2]):
        value = q[s, b, a]
        best = value if mask[s, b, a] & (value > best) else best
    for a in range(q.shape[2]):
        ties += mask[s, b, a] & (q[s, b, a] == best)
    return best, ties


@kernel
def legal_count(mask: np.ndarray, s: int, b: int) -> int:
    count = 0
    for a in range(mask.shape[2]):
        count += mask[s, b, a]
    return count


@kernel
def random_action(mask: np.ndarray, s: int, b: int, random: np.ndarray) -> int:
    """Any legal action."""
    skip = integer(random, s, legal_count(mask, s, b))
    for a in range(mask.shape[2]):
        if mask[s, b, a]:
            if skip == 0:
                return a
            skip -= 1
    return 0


@kernel
def greedy_action(q: np.ndarray, mask: np.ndarray, s: int, b: int, random: np.ndarray) -> int:
    """One of the best legal actions; any legal one if the values have diverged to NaN."""
    best, ties = best_value(q, mask, s, b)
    if not ties:
        return random_action(mask, s, b, random)
    skip, action = integer(random, s, ties) if ties > 1 else 0, 0
    for a in range(q.shape[2]):  # counts those before the chosen one, again without a branch
        skip -= mask[s, b, a] & (q[s, b, a] == best)
        action += skip >= 0
    return action


@kernel
def greedy_actions(q: np.ndarray, mask: np.ndarray, random: np.ndarray) -> np.ndarray:
    action = np.empty(q.shape[:2], np.int64)
    for s in range(q.shape[0]):
        for b in range(q.shape[1]):
            action[s, b] = greedy_action(q, mask, s, b, random)
    return action


@kernel
def greedy_weights(q: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The greedy policy's probabilities [S, B, A]; all zero where no action is legal."""
    weights = np.empty(q.shape)
    for s in range(q.shape[0]):
        for b in range(q.shape[1]):
            best, ties = best_value(q, mask, s, b)
            share = 1.0 / max(ties, 1)
            for a in range(q.shape[2]):
                weights[s, b, a] = share * (mask[s, b, a] & (q[s, b, a] == best))
    return weights
