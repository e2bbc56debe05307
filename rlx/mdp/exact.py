"""True action values, to hold learned ones against."""

import numpy as np

from rlx.mdp.linear_solve import is_small, policy_values
from rlx.mdp.model import Model
from rlx.mdp.paths import UnboundedError, reachable
from rlx.mdp.solvers import PolicyIteration, Solver, ValueIteration
from rlx.mdp.sweeps import look_ahead

_MOST_SOLVES, _MOST_SWEEPS, _TOLERANCE = 300, 10_000, 1e-12


def optimal_q(model: Model, gamma: float) -> np.ndarray | None:
    """Q* [N, A], or None if it is unbounded or would take long to find.

    An illegal action has zero, and one that risks endless losses has minus infinity.
    """
    try:
        solver: Solver
        if not is_small(model):
            # In a long maze, each sweep and each improvement alike reach one step further.
            solver, budget = ValueIteration(model, gamma, in_place=True), _MOST_SWEEPS
        else:
            solver, budget = PolicyIteration(model, gamma), _MOST_SOLVES
        for _ in range(budget):
            if solver.within(solver.iterate(), _TOLERANCE):
                return np.where(model.mask & ~solver.actions, -np.inf, solver.q)
    except UnboundedError:
        pass
    return None


def policy_q(model: Model, chances: np.ndarray, gamma: float) -> np.ndarray | None:
    """Q [N, A] under `chances` [N, A], or None if some that an agent can meet are unbounded."""
    q = look_ahead(model, gamma, policy_values(model, chances * model.mask, gamma))
    return None if np.isnan(q[scored_pairs(model)]).any() else np.nan_to_num(q)


def scored_pairs(model: Model) -> np.ndarray:
    """The legal actions [N, A] of the states that an agent can reach and can tell apart."""
    states = np.flatnonzero(reachable(model))
    _, looks, counts = np.unique(
        model.observations[states], axis=0, return_inverse=True, return_counts=True
    )
    scored = np.zeros_like(model.mask)
    scored[states[counts[looks.ravel()] == 1]] = True
    return scored & model.mask
