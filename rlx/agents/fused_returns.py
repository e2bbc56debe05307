"""Learning from a whole episode's returns in one call, on a table or sparse features.

The general path takes a round of calls for each step of the episode, and every seed waits through
the others' rounds. This runs the same kernels in the same order, and a test holds the two equal.
"""

import numpy as np

from rlx.interfaces import Approximator
from rlx.kernels import kernel
from rlx.rules.losses import Huber, Squared, huber
from rlx.values.features.base import SparseFeatures
from rlx.values.linear import Linear, add_gradient, weighted_sums
from rlx.values.traces import at_actions


def can_learn_in_turn(value: Approximator, loss: Huber) -> bool:
    """Dense features of a long episode, for many seeds, could fill the memory."""
    if not (isinstance(value, Linear) and isinstance(value.features, SparseFeatures)):
        return False
    return value.sparse_steps and type(loss) in (Huber, Squared)


def learn_in_turn(
    value: Linear,
    loss: Huber,
    seed: np.ndarray,
    obs: np.ndarray,
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    step: int,
) -> None:
    """One update for each of N rows: its seed's index, `obs` [N, 1, D], and `rows` [N, 1].

    Those hold the action, the target and the weight.
    """
    parameters = value.matrix, value.weights, value.visits
    settings = value.step_size(step), value.visit_power, loss.delta
    _in_turn(seed, value.features(obs), rows, parameters, settings, loss.totals)


@kernel
def _in_turn(
    seed: np.ndarray,
    features: tuple[np.ndarray, np.ndarray],
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    parameters: tuple[np.ndarray, np.ndarray, np.ndarray],
    settings: tuple[float, float, float],
    totals: np.ndarray,
) -> None:
    (matrix, weights, visits), (step_size, power, delta) = parameters, settings
    active = np.ones(1, np.bool_)
    for i in range(len(seed)):
        row, own = slice(i, i + 1), slice(seed[i], seed[i] + 1)
        positions, values, counts = features[0][row], features[1][row], visits[own]
        action, target, weight = rows[0][row], rows[1][row], rows[2][row]
        q = weighted_sums(matrix[own], positions, values)
        if power:
            visited = at_actions(q, action, weight)
            add_gradient(counts, positions, values, visited, 1.0, counts, 0.0, active)
        gradient, _ = huber(q, action, target, weight, delta, totals[own])
        add_gradient(weights[own], positions, values, gradient, -step_size, counts, power, active)
