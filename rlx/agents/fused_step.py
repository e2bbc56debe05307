"""Q-learning or SARSA on a table or linear value, in one call to act and one to learn.

On so small a value, calls and temporary arrays cost more than the arithmetic. These kernels do the
general path's sums in the same order, and a test holds the two equal to the last bit.
"""

from typing import Any

import numpy as np

from rlx.agents.aims import Aim, Control
from rlx.interfaces import Approximator, Transition
from rlx.kernels import kernel, lean_kernel
from rlx.rules.exploration import EpsilonGreedy, epsilon_greedy_action
from rlx.rules.greedy import best_value
from rlx.rules.losses import Huber, Squared, tally
from rlx.rules.targets import Max, Sarsa
from rlx.values.features.discrete import OneHot, state_number
from rlx.values.linear import Linear, weighted_sum
from rlx.values.traces import SparseTraces, follow_traces


def can_fuse(value: Approximator, aim: Aim, loss: Huber) -> bool:
    if not (isinstance(value, Linear) and value.sparse_steps and not value.counts_visits):
        return False
    if not (isinstance(aim, Control) and type(aim.exploration) is EpsilonGreedy):
        return False
    return type(aim.rule) in (Max, Sarsa) and type(loss) in (Huber, Squared)


class FusedStep:
    """Works on the arrays of an `OnlineAgent` that `can_fuse`, and holds no state of its own."""

    def __init__(self, agent: Any) -> None:
        value, aim, loss = agent.learner, agent.aim, agent.loss
        self.epsilon, self.step_size = aim.exploration.epsilon, value.step_size
        n_seeds, _, n_actions = value.matrix.shape
        ones, (q, q_next, q_gradient) = agent.ones, np.zeros((3, n_seeds, 1, n_actions))
        # The kernels number a table's states themselves, which saves a call for each.
        self.features = None if type(value.features) is OneHot else value.features
        categories = np.zeros(0, np.int64) if self.features else value.features.categories
        here, there = np.zeros((2, n_seeds, 1, 1), np.int64)
        self.now, self.following = (here, np.ones(here.shape)), (there, np.ones(there.shape))

        on_policy = type(aim.rule) is Sarsa
        self.action = agent.planned if on_policy else np.zeros_like(agent.planned)
        choosing = agent.fresh if on_policy else np.ones(n_seeds, bool)
        shared = (categories, value.matrix, aim.random, agent.ratio, q)
        self.acting: tuple[Any, ...] = (*shared, choosing, aim.cuts, self.action)
        self.learning: tuple[Any, ...] = (*shared, q_next, q_gradient, value.weights, on_policy)
        self.learning += (loss.totals, loss.delta, agent.gamma, agent.updates, agent.fresh)
        self.learning += (agent.planned, ones)
        if isinstance(agent.traces, SparseTraces):
            self.learning += agent.traces.arguments

    def choose(self, obs: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        """Under SARSA, only the seeds that begin an episode draw a new action."""
        positions, values = self.features(obs) if self.features else self.now
        _choose(obs, positions, values, mask, self.epsilon(step), *self.acting)
        return self.action

    def observe(self, t: Transition, step: int, active: np.ndarray) -> bool:
        """Returns whether any episode has ended."""
        features = self.features
        positions, values = features(t.obs) if features else self.now
        next_positions, next_values = features(t.next_obs) if features else self.following
        return _learn(
            t.obs,
            positions,
            values,
            t.next_obs,
            next_positions,
            next_values,
            t.action,
            t.reward,
            t.next_mask,
            t.terminated,
            t.ended,
            self.step_size(step),
            self.epsilon(step),
            active,
            *self.learning,
        )


@kernel
def _fill_q(
    obs: np.ndarray,
    positions: np.ndarray,
    values: np.ndarray,
    categories: np.ndarray,
    matrix: np.ndarray,
    s: int,
    q: np.ndarray,
) -> None:
    if len(categories):
        state = positions[s, 0, 0] = state_number(obs, categories, s, 0)
        for a in range(q.shape[2]):
            q[s, 0, a] = matrix[s, state, a]
    else:
        for a in range(q.shape[2]):
            q[s, 0, a] = weighted_sum(matrix, positions, values, s, 0, a)


@lean_kernel
def _choose(
    obs: np.ndarray,
    positions: np.ndarray,
    values: np.ndarray,
    mask: np.ndarray,
    epsilon: float,
    categories: np.ndarray,
    matrix: np.ndarray,
    random: np.ndarray,
    ratio: np.ndarray,
    q: np.ndarray,
    choosing: np.ndarray,
    cuts: bool,
    action: np.ndarray,
) -> None:
    for s in range(len(action)):
        if choosing[s]:
            _fill_q(obs, positions, values, categories, matrix, s, q)
            action[s, 0] = epsilon_greedy_action(q, mask, s, 0, epsilon, random)
            if cuts:
                ratio[s, 0] = q[s, 0, action[s, 0]] == best_value(q, mask, s, 0)[0]


@lean_kernel
def _learn(
    obs: np.ndarray,
    positions: np.ndarray,
    values: np.ndarray,
    next_obs: np.ndarray,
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
    categories: np.ndarray,
    matrix: np.ndarray,
    random: np.ndarray,
    ratio: np.ndarray,
    q: np.ndarray,
    q_next: np.ndarray,
    q_gradient: np.ndarray,
    weights: np.ndarray,
    on_policy: bool,
    totals: np.ndarray,
    delta: float,
    gamma: float,
    updates: np.ndarray,
    fresh: np.ndarray,
    planned: np.ndarray,
    ones: np.ndarray,
    *traces: Any,
) -> bool:
    """`traces` are `SparseTraces.arguments`, or none."""
    any_fresh = False
    for s in range(len(action)):
        _fill_q(next_obs, next_positions, next_values, categories, matrix, s, q_next)
        if on_policy:
            planned[s, 0] = epsilon_greedy_action(q_next, next_mask, s, 0, epsilon, random)
            later, ties = q_next[s, 0, planned[s, 0]], 1
        else:
            later, ties = best_value(q_next, next_mask, s, 0)
        target = reward[s, 0]
        for _ in range(0 if terminated[s, 0] or not gamma else ties):
            target += gamma * (1.0 / ties) * later

        a = action[s, 0]
        if len(categories):
            positions[s, 0, 0] = state_number(obs, categories, s, 0)
        taken = q[s, 0, a] = weighted_sum(matrix, positions, values, s, 0, a)
        error = target - taken
        slope = np.minimum(np.maximum(error, -delta), delta)
        q_gradient[s, 0, a] = -slope
        tally(totals, s, slope * (error - 0.5 * slope), error, taken)
        for k in range(positions.shape[2] if len(traces) == 0 and active[s] else 0):
            matrix[s, positions[s, 0, k], a] += step_size * slope * values[s, 0, k]
        updates[s] += active[s]
        fresh[s] = ended[s, 0]
        any_fresh |= ended[s, 0]
    if len(traces) > 0:
        linear: Any = weights, matrix.shape[2], positions, values, ones, 0.0, step_size
        now = action, q, q_gradient, q_next, ratio, ones, ended, active
        follow_traces(*(linear + now + traces))
    return any_fresh
