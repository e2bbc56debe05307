"""A policy's values, from the linear system v = r + gamma P v."""

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import bicgstab, spsolve

from rlx.mdp.model import Model
from rlx.mdp.paths import chain, may_end, reached, successors

# Factorising an irregular system takes time in the cube of its size.
MOST_STATES_TO_FACTORISE = 2000
_KRYLOV_STEPS, _RESIDUAL = 200, 1e-12


def is_small(model: Model) -> bool:
    """Whether its system is sure to be quick to solve."""
    return int(np.count_nonzero(model.mask.any(axis=1))) <= MOST_STATES_TO_FACTORISE


def policy_values(model: Model, policy: np.ndarray, gamma: float) -> np.ndarray:
    """V [N] for the chances `policy` [N, A]; NaN where undiscounted rewards can go on for ever."""
    moves, rewards = chain(successors(model), policy), (policy * model.expected_reward).sum(1)
    v, unknown = np.zeros(model.n_states), np.ones(model.n_states, bool)
    if gamma == 1:
        # The system is singular unless the states that never end the episode are taken out.
        unknown = reached(moves.T, rewards != 0)
        exits = ~unknown | (may_end(model) & (policy > 0)).any(axis=1)
        endless = reached(moves.T, ~reached(moves.T, exits))
        v[endless], unknown[endless] = np.nan, False
    if len(states := np.flatnonzero(unknown)):
        system = eye_array(len(states)) - gamma * moves[states][:, states]
        v[states] = _solve(system, rewards[states])
    return v


def _solve(system: csr_array, rewards: np.ndarray) -> np.ndarray:
    """A large system that mixes well is slow to factorise, but quick to solve by iteration."""
    if len(rewards) > MOST_STATES_TO_FACTORISE:
        scale = abs(rewards).max() or 1.0  # the method's tests for breakdown are absolute
        with np.errstate(all="ignore"):
            v = scale * bicgstab(system, rewards / scale, rtol=1e-14, maxiter=_KRYLOV_STEPS)[0]
            if abs(system @ v - rewards).max() <= _RESIDUAL * abs(v).max():
                return v
    return spsolve(system.tocsc(), rewards)
