"""A step of Q-learning or SARSA on a table or linear value, in a single call.

On so small a value, the calls cost more than the arithmetic. The kernel here only chains those
that the general path calls one by one, and a test holds the two equal.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlx.agents.aims import Aim, Control
from rlx.interfaces import Approximator, Transition
from rlx.kernels import kernel
from rlx.rules.exploration import EpsilonGreedy, epsilon_greedy_actions
from rlx.rules.greedy import greedy_weights
from rlx.rules.losses import Huber, Squared, huber
from rlx.rules.targets import Max, Sarsa, bootstrap, only_taken
from rlx.values.linear import Linear, add_gradient, weighted_sums
from rlx.values.traces import Eligibility, SparseTraces, follow_traces


def fuse(
    value: Approximator, aim: Aim, loss: Huber, traces: Eligibility | None, shared: tuple[Any, ...]
) -> Callable[[Transition, int, np.ndarray], bool] | None:
    """None when the parts need the general path. `shared` is the agent's gamma and arrays."""
    if not (isinstance(value, Linear) and value.sparse_steps and not value.counts_visits):
        return None
    if not (isinstance(aim, Control) and type(aim.exploration) is EpsilonGreedy):
        return None
    if type(aim.rule) not in (Max, Sarsa) or type(loss) not in (Huber, Squared):
        return None
    features, step_size, epsilon = value.features, value.step_size, aim.exploration.epsilon
    fixed = (value.matrix, type(aim.rule) is Sarsa, aim.random, loss.totals, loss.delta, *shared)
    fixed += traces.arguments if isinstance(traces, SparseTraces) else ()

    def observe(t: Transition, step: int, active: np.ndarray) -> bool:
        outcome = (t.action, t.reward, t.next_mask, t.terminated, t.ended)
        now = (step_size(step), epsilon(step), active)
        arguments: Any = features(t.obs) + features(t.next_obs) + outcome + now + fixed
        return _step(*arguments)

    return observe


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
def _step(
    positions: np.ndarray,
    values: np.ndarray,
    next_positions: np.ndarray,
    next_values: np.ndarray,
    action: np.ndarray,
    reward: np.ndarray,
    next_mask: np.ndarray,
    terminated: np.ndarray,
    ended: np.ndarray,
    step_size: float,
    epsilon: float,
    active: np.ndarray,
    matrix: np.ndarray,
    on_policy: bool,
    random: np.ndarray,
    totals: np.ndarray,
    delta: float,
    gamma: float,
    updates: np.ndarray,
    fresh: np.ndarray,
    ratio: np.ndarray,
    planned: np.ndarray,
    *traces: Any,
) -> bool:
    """`traces` are `SparseTraces.arguments`, or none. Returns whether any episode has ended."""
    discount, ones = np.empty(reward.shape), np.ones(reward.shape)
    any_fresh = note_ends(terminated, ended, gamma, discount, fresh)
    q_next = weighted_sums(matrix, next_positions, next_values)
    if on_policy:
        chosen = epsilon_greedy_actions(q_next, next_mask, epsilon, random)
        for s in range(len(chosen)):
            planned[s, 0] = chosen[s, 0]
        next_weights = only_taken(chosen, q_next.shape[2])
    else:
        next_weights = greedy_weights(q_next, next_mask)
    target = bootstrap(reward, discount, next_weights, q_next)
    q = weighted_sums(matrix, positions, values)
    q_gradient, _ = huber(q, action, target, ones, delta, totals)
    count_updates(updates, active)
    weights = matrix.reshape(len(matrix), -1)
    if len(traces) == 0:
        add_gradient(weights, positions, values, q_gradient, -step_size, ones, 0.0, active)
    else:
        linear: Any = weights, matrix.shape[2], positions, values, ones, 0.0, step_size
        now = action, q, q_gradient, q_next, ratio, ones, ended, active
        follow_traces(*(linear + now + traces))
    return any_fresh
