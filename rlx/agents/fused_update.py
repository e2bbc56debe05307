"""A one-step update of a table or linear value in a single call.

On so small a value, the calls cost more than the arithmetic. The kernel here only chains those
that the general path calls one by one, and a test holds the two equal.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlx.interfaces import Approximator, Transition
from rlx.kernels import kernel
from rlx.rules.losses import Huber, Squared, huber
from rlx.rules.targets import bootstrap
from rlx.values.linear import Linear, add_gradient, weighted_sums
from rlx.values.traces import Eligibility, SparseTraces, follow_traces


def fuse(
    value: Approximator, loss: Huber, traces: Eligibility | None, shared: tuple[Any, ...]
) -> Callable[..., bool] | None:
    """None when the parts need the general path. `shared` is the agent's gamma and arrays."""
    plain = isinstance(value, Linear) and value.sparse_steps and not value.counts_visits
    if not (plain and type(loss) in (Huber, Squared)):
        return None
    assert isinstance(value, Linear)
    features, step_size = value.features, value.step_size
    fixed = (value.matrix, loss.totals, loss.delta, *shared)
    fixed += traces.arguments if isinstance(traces, SparseTraces) else ()

    def update(
        t: Transition, weights: np.ndarray, q_next: np.ndarray, step: int, active: np.ndarray
    ) -> bool:
        outcome = (t.action, t.reward, t.terminated, t.ended)
        return _update(*features(t.obs), *outcome, weights, q_next, step_size(step), active, *fixed)

    return update


@kernel
def note_ends(
    terminated: np.ndarray, ended: np.ndarray, gamma: float, discount: np.ndarray, fresh: np.ndarray
) -> bool:
    """Fill in the bootstrap's discount and which seeds begin an episode; return if any does."""
    any_fresh = False
    for s in range(len(fresh)):
        discount[s, 0], fresh[s] = 0.0 if terminated[s, 0] else gamma, ended[s, 0]
        any_fresh |= fresh[s]
    return any_fresh


@kernel
def count_updates(updates: np.ndarray, active: np.ndarray) -> None:
    for s in range(len(updates)):
        updates[s] += active[s]


@kernel
def _update(
    positions: np.ndarray,
    values: np.ndarray,
    action: np.ndarray,
    reward: np.ndarray,
    terminated: np.ndarray,
    ended: np.ndarray,
    next_weights: np.ndarray,
    q_next: np.ndarray,
    step_size: float,
    active: np.ndarray,
    matrix: np.ndarray,
    totals: np.ndarray,
    delta: float,
    gamma: float,
    updates: np.ndarray,
    fresh: np.ndarray,
    ratio: np.ndarray,
    *traces: Any,
) -> bool:
    """`traces` are `SparseTraces.arguments`, or none. Returns whether any episode has ended."""
    discount, ones = np.empty_like(reward), np.ones_like(reward)
    any_fresh = note_ends(terminated, ended, gamma, discount, fresh)
    target = bootstrap(reward, discount, next_weights, q_next)
    q = weighted_sums(matrix, positions, values)
    q_gradient, _ = huber(q, action, target, ones, delta, totals)
    count_updates(updates, active)
    weights = matrix.reshape(len(matrix), -1)
    if len(traces) == 0:
        add_gradient(weights, positions, values, q_gradient, -step_size, ones, 0.0, active)
    else:
        linear = weights, matrix.shape[2], positions, values, ones, 0.0, step_size
        now = action, q, q_gradient, q_next, ratio, ones, ended, active
        follow_traces(*(linear + now + traces))
    return any_fresh
