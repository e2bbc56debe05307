"""How far an agent's action values are from the optimal ones."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from rlx.interfaces import Agent, Arrays
from rlx.mdp.model import Model

# Beyond these, solving the table and reading every value at each log would slow a run down.
_MOST_PAIRS, _MOST_OUTCOMES = 200_000, 1_000_000
_STATES_AT_ONCE = 256  # bounds the memory that many seeds take


@dataclass(frozen=True)
class _Truth:
    """For the states that count."""

    observations: np.ndarray
    q: np.ndarray
    scored: np.ndarray


def model_to_compare_with(task: Any) -> Model | None:
    """The task's table, if it has one that is small enough."""
    if not 0 < task.spaces.n_states * task.spaces.n_actions <= _MOST_PAIRS or task.model is None:
        return None
    return task.model if len(task.model.chance) <= _MOST_OUTCOMES else None


def distance_to_optimal(agent: Agent, task: Any) -> Arrays:
    """The mean squared error over `scored_pairs`, and its root; nothing where Q* is not known."""
    if agent.predicts or (model := model_to_compare_with(task)) is None:
        return {}
    if (truth := _truth(model, agent.gamma)) is None:
        return {}
    n_seeds = len(agent.updates)
    total = np.zeros(n_seeds)
    for first in range(0, len(truth.q), _STATES_AT_ONCE):
        rows = slice(first, first + _STATES_AT_ONCE)
        q = agent.value.predict(np.tile(truth.observations[rows], (n_seeds, 1, 1)))
        with np.errstate(over="ignore", invalid="ignore"):  # a seed may be diverging
            errors = np.where(truth.scored[rows], q - truth.q[rows], 0.0)
            total += np.square(errors).reshape(n_seeds, -1).sum(axis=1)
    mean = total / np.count_nonzero(truth.scored)
    return {"q_mse": mean, "q_rmse": np.sqrt(mean)}


@lru_cache(maxsize=4)
def _truth(model: Model, gamma: float) -> _Truth | None:
    from rlx.mdp.exact import optimal_q, scored_pairs  # SciPy's solvers are slow to load

    if (q := optimal_q(model, gamma)) is None:
        return None
    scored = scored_pairs(model) & np.isfinite(q)
    states = scored.any(axis=1)
    return _Truth(model.observations[states], q[states], scored[states])
