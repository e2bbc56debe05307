"""Judging a policy from logged transitions alone."""

import math
from typing import Any

import numpy as np

from rlx.data.transitions import Transitions
from rlx.rules.greedy import greedy_weights
from rlx.rules.targets import bootstrap
from rlx.spaces import Spaces
from rlx.streams import generator
from rlx.values.inputs import NetworkInputs

_NEIGHBOURS = 5
# More rows than this are thinned, since a search among many columns is far from linear.
_MOST_ROWS = 100_000
_MOST_SWEEPS, _NEGLIGIBLE = 10_000, 1e-7


def bellman_residual(
    rows: Transitions, q: np.ndarray, q_next: np.ndarray, gamma: float, on_policy: bool
) -> float:
    """The root mean square of reward + gamma Q(s', a') - Q(s, a), over the actions valued.

    a' is the best action, or with `on_policy` the one that the data takes next.
    """
    valued = rows.next_mask & (q_next > -np.inf)
    if on_policy:
        taken_next = np.where(rows.ended, -1, np.roll(rows.action, -1))
        valued &= np.arange(q.shape[1]) == taken_next[:, None]
        q = np.where((valued.any(axis=1) | rows.terminated)[:, None], q, -np.inf)
    weights = greedy_weights(q_next[None], valued[None])
    target = bootstrap(rows.reward[None], rows.discount(gamma)[None], weights, q_next[None])[0]
    taken = q[np.arange(len(rows)), rows.action]
    errors = (target - taken)[taken != -np.inf]
    return math.sqrt(np.mean(errors**2)) if len(errors) else math.nan


class FittedEvaluation:
    """Fitted-Q evaluation (Le, Voloshin & Yue 2019), whose regressor averages similar rows.

    An average cannot diverge, and is the same judge for every agent. Where the data has the very
    state and action, it averages those rows alone, which makes it exact for a finite problem.
    """

    def __init__(self, batch: Transitions, spaces: Spaces, gamma: float) -> None:
        self.gamma, self.spaces = gamma, spaces
        self.longest = int(batch.position.max()) + 1
        random = generator(0, "evaluation")
        self.rows = rows = batch.take(random.permutation(len(batch)) < _MOST_ROWS)
        starts = batch.obs[random.permutation(batch.starts)[:_MOST_ROWS]]
        # The policy is asked about these: every next state, and then every first one.
        self.asked = np.concatenate([rows.next_obs, starts])

    def discounted_return(self, q: np.ndarray) -> float:
        """Of the policy that is greedy for `q` [len(asked), A], from the logged first states."""
        rows, count = self.rows, len(self.rows)
        mask = (q != -np.inf) & np.isin(np.arange(q.shape[1]), rows.action)
        mask[:count] &= rows.next_mask
        to_cells, to_rows = self._averages(greedy_weights(q[None], mask[None])[0])
        value, discount = np.zeros(len(self.asked)), rows.discount(self.gamma)
        # Undiscounted, a policy that never ends has no value: stop at the longest logged episode.
        for _ in range(_MOST_SWEEPS if self.gamma < 1 else self.longest):
            before, value = value, to_cells @ (to_rows @ (rows.reward + discount * value[:count]))
            if np.abs(value - before).max() <= _NEGLIGIBLE * np.abs(value).max():
                break
        return float(value[count:].mean())

    def _averages(self, policy: np.ndarray) -> tuple[Any, Any]:
        """Sparse weights from asked states to cells, and on to rows. A cell's rows are alike."""
        from scipy.sparse import csr_array
        from scipy.spatial import KDTree

        rows = self.rows
        cell = rows.pair_numbers()
        _, example, sizes = np.unique(cell, return_index=True, return_counts=True)
        to_rows = csr_array((1 / sizes[cell], (cell, np.arange(len(rows)))))

        scaled = NetworkInputs(1, self.spaces, "running")
        scaled.observe(rows.obs[None], np.ones(1, bool))
        asked, to_cells = scaled(self.asked[None])[0], csr_array((len(self.asked), len(sizes)))
        for a in np.flatnonzero(policy.any(axis=0)):
            cells, askers = np.flatnonzero(rows.action[example] == a), np.flatnonzero(policy[:, a])
            ranks = list(range(1, min(_NEIGHBOURS, len(cells)) + 1))
            tree = KDTree(scaled(rows.obs[None, example[cells]])[0])
            distance, nearest = tree.query(asked[askers], ranks)
            heeded = (distance == 0) | (distance[:, :1] > 0)
            shares = policy[askers, a, None] * heeded / heeded.sum(axis=1, keepdims=True)
            places = np.repeat(askers, len(ranks)), cells[nearest].ravel()
            to_cells += csr_array((shares.ravel(), places), shape=to_cells.shape)
        return to_cells, to_rows
