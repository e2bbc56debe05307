"""A policy's values, from the linear system v = r + gamma P v."""

import numpy as np
from scipy.sparse import eye_array
from scipy.sparse.linalg import spsolve

from rlx.mdp.model import Model
from rlx.mdp.paths import chain, may_end, reached, successors
from rlx.mdp.sweeps import expected_rewards


def policy_values(model: Model, policy: np.ndarray, gamma: float) -> np.ndarray:
    """V [N] for the chances `policy` [N, A]; NaN where undiscounted rewards can go on for ever."""
    moves, rewards = chain(successors(model), policy), (policy * expected_rewards(model)).sum(1)
    v, unknown = np.zeros(model.n_states), np.ones(model.n_states, bool)
    if gamma == 1:
        # The system is singular unless the states that never end the episode are taken out.
        unknown = reached(moves.T, rewards != 0)
        exits = ~unknown | (may_end(model) & (policy > 0)).any(axis=1)
        endless = reached(moves.T, ~reached(moves.T, exits))
        v[endless], unknown[endless] = np.nan, False
    if len(states := np.flatnonzero(unknown)):
        system = eye_array(len(states)) - gamma * moves[states][:, states]
        v[states] = spsolve(system.tocsc(), rewards[states])
    return v


def uniform_over(actions: np.ndarray) -> np.ndarray:
    """The policy that picks evenly among the marked actions [N, A]."""
    return actions / np.maximum(actions.sum(axis=1, keepdims=True), 1)
