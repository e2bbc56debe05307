"""Where episodes can go, and whether they can end. Without a discount, values depend on that."""

from typing import SupportsInt

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from rlx.mdp.model import Model, ModelError


class UnboundedError(ModelError):
    """Undiscounted rewards go on for ever."""

    def __init__(self, state: SupportsInt) -> None:
        self.state = int(state)
        super().__init__(f"rewards can go on for ever from state {self.state}")


def successors(model: Model) -> csr_array:
    """The chance [N*A, N] that each action leads to each state, with the episode going on."""
    entries = model.going_on.copy(), model.next_state.copy(), model.first.copy()
    matrix = csr_array(entries, shape=(model.mask.size, model.n_states))
    matrix.eliminate_zeros()
    return matrix


def chain(moves: csr_array, weights: np.ndarray) -> csr_array:
    """The matrix [N, N] of `successors`, summed over the actions with `weights` [N, A]."""
    pairs = np.flatnonzero(weights)
    first = np.concatenate([[0], np.count_nonzero(weights, axis=1).cumsum()])
    entries = weights.ravel()[pairs].astype(float), pairs, first
    return csr_array(entries, shape=(len(weights), weights.size)) @ moves


def reached(graph: csr_array, origins: np.ndarray) -> np.ndarray:
    """The states that some path from one of `origins` [N] visits."""
    if origins.all() or not origins.any():
        return origins.copy()
    return np.isfinite(dijkstra(graph, indices=np.flatnonzero(origins), min_only=True))


def reachable(model: Model) -> np.ndarray:
    """The states [N] in which an agent can have to act."""
    return reached(chain(successors(model), model.mask), model.start > 0)


def may_end(model: Model) -> np.ndarray:
    """The actions [N, A] that can end the episode."""
    pairs = np.searchsorted(model.first, np.flatnonzero(model.terminated), side="right") - 1
    return np.bincount(pairs, minlength=model.mask.size).reshape(model.mask.shape) > 0


def stranded(model: Model) -> np.ndarray:
    """The states [N] that an agent can reach, and from which no play ends the episode."""
    moves = chain(successors(model), model.mask)
    can_end = reached(moves.T, (may_end(model) & model.mask).any(axis=1))
    return reached(moves, model.start > 0) & ~can_end


def resting_actions(model: Model) -> np.ndarray:
    """The actions [N, A] by which an agent can go on for ever and be paid nothing."""
    resting = model.mask & (model.expected_reward == 0) & ~may_end(model)
    moves = successors(model)
    while (leaving := resting & _may_enter(moves, ~resting.any(axis=1))).any():
        resting &= ~leaving
    return resting


def bounded_actions(model: Model, resting: np.ndarray) -> np.ndarray:
    """The legal actions [N, A] after which the episode is sure to end or rest, given good play.

    The others are worth minus infinity. Raises UnboundedError where an episode cannot avoid
    them, or where the endless rewards might be positive.
    """
    moves, exits, kept = successors(model), may_end(model) | resting, model.mask.copy()
    while True:
        trapped = ~reached(chain(moves, kept).T, (kept & exits).any(axis=1))
        risky = kept & (trapped[:, None] | _may_enter(moves, trapped))
        if not risky.any():
            break
        kept &= ~risky
    if (kept != model.mask).any():
        paying = (model.expected_reward > 0).any(axis=1) & reachable(model)
        if (unbounded := trapped & ((model.start > 0) | paying)).any():
            raise UnboundedError(unbounded.argmax())
    return kept


def _may_enter(moves: csr_array, states: np.ndarray) -> np.ndarray:
    return (moves @ states.astype(float)).reshape(len(states), -1) > 0
