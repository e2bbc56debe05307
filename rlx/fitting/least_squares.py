"""Least-squares fits of linear values. Rows go by in pieces, and sparse features stay sparse."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg

from rlx.data.transitions import Transitions
from rlx.errors import UsageError
from rlx.fitting.fit import Fit
from rlx.interfaces import Approximator

_ENTRIES_PER_PIECE = 2**20
# Above this share of entries in use, dense arithmetic is the faster.
_DENSE_SHARE = 0.05
_MOST_DENSE_WEIGHTS = 20_000  # the system is then 3.2 GB, and solving it takes several copies
_NEGLIGIBLE_DECAY = 1e-12


class _LinearFit(Fit):
    value: Approximator

    def __init__(self, value: Approximator, rows: Transitions, gamma: float, ridge: float) -> None:
        super().__init__(value, rows, gamma)
        assert value.weights is not None
        self.weights, self.ridge = value.weights[0], ridge
        self.one_hot = np.eye(rows.next_mask.shape[1], dtype=bool)
        entries, size = max(1, self.features(np.arange(1)).nnz), len(self.weights)
        self.dense = entries > _DENSE_SHARE * size
        if self.dense and size > _MOST_DENSE_WEIGHTS:
            raise UsageError(
                f"features gives {size:,} dense weights, whose linear system would take "
                f"{8 * size**2 / 1e9:,.0f} GB.\nUse fewer features, features=tile, or agent=nfq."
            )
        self.rows_per_piece = max(1, _ENTRIES_PER_PIECE // (size if self.dense else entries))

    def features(self, piece: np.ndarray) -> Any:
        return self.value.feature_matrix(
            self.rows.obs[piece], self.one_hot[self.rows.action[piece]]
        )

    def pieces(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        for start in range(0, len(rows), self.rows_per_piece):
            yield rows[start : start + self.rows_per_piece]

    def cross(self, left: Any, right: Any) -> Any:
        return left.toarray().T @ right.toarray() if self.dense else left.T.tocsr() @ right

    def solve(self, matrix: Any, vector: np.ndarray) -> None:
        """The ridge makes a singular system solvable. Features that no row has get no weight."""
        if self.dense:
            regular = matrix + self.ridge * np.eye(len(vector))
            self.weights[:] = scipy.linalg.lu_solve(scipy.linalg.lu_factor(regular), vector)
            return
        used = np.flatnonzero(np.diff(matrix.indptr))
        regular = matrix[used][:, used] + self.ridge * scipy.sparse.eye_array(len(used))
        self.weights[:] = vector / self.ridge  # the solution for the other rows, which are empty
        rest = vector[used] - matrix[used] @ np.where(np.diff(matrix.indptr), 0.0, self.weights)
        self.weights[used] = _solve_sparse(regular.tocsc(), rest)


def _solve_sparse(matrix: Any, vector: np.ndarray) -> np.ndarray:
    # These matrices have a heavy diagonal and a nearly symmetric pattern, which keeps fill-in low.
    options = {"SymmetricMode": True}
    factors = scipy.sparse.linalg.splu(matrix, "MMD_AT_PLUS_A", 0.001, options=options)
    return factors.solve(vector)


class LinearRegression(_LinearFit):
    """Fitted Q-iteration with ridge regression."""

    def __init__(self, value: Approximator, rows: Transitions, gamma: float, ridge: float) -> None:
        super().__init__(value, rows, gamma, ridge)
        self.gram = sum(self.cross(x, x) for x in map(self.features, self._all_pieces()))

    def learn(self, weights: np.ndarray, q_next: np.ndarray) -> None:
        target = self.targets(weights, q_next)
        moments: Any = sum(self.features(piece).T @ target[piece] for piece in self._all_pieces())
        self.solve(self.gram, moments)

    def _all_pieces(self) -> Iterator[np.ndarray]:
        return self.pieces(np.arange(len(self.rows)))


class LeastSquaresTD(_LinearFit):
    """LSTD(lambda) (Boyan 2002) for action values (Lagoudakis & Parr 2003).

    It solves sum of z (x - discount x')^T w = sum of z reward, where x' averages the next state's
    features under `weights`. The trace z decays by the weight of the action taken, so a greedy
    policy cuts it where the data strays, as Watkins did.
    """

    def __init__(
        self, value: Approximator, rows: Transitions, gamma: float, ridge: float, lam: float
    ) -> None:
        super().__init__(value, rows, gamma, ridge)
        self.lam = lam
        self.matrix: Any = 0
        self.shares: np.ndarray | None = None  # the discounted weights that `matrix` holds

    def learn(self, weights: np.ndarray, q_next: np.ndarray) -> None:
        shares = self.discount[:, None] * weights
        if self.shares is None or self.lam:
            self._build(shares)
        else:  # policy iteration soon changes the action in few rows, and only those need work
            change = shares - self.shares
            for piece in self.pieces(np.flatnonzero(change.any(axis=1))):
                self.matrix -= self.cross(self.features(piece), self._following(piece, change))
        self.shares = shares
        self.solve(self.matrix, self.vector)

    def state_dict(self) -> dict[str, Any]:
        """The matrix is a running sum, whose rounding a fresh build would not repeat."""
        if self.shares is None or self.lam:
            return {}
        held = self.matrix
        matrix = [held] if self.dense else [held.data, held.indices, held.indptr]
        arrays = {"shares": self.shares, "vector": self.vector}
        return arrays | {f"matrix.{i}": array for i, array in enumerate(matrix)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if state:
            self.shares, self.vector = state["shares"].copy(), state["vector"].copy()
            matrix = tuple(state[f"matrix.{i}"].copy() for i in range(1 if self.dense else 3))
            shape = (len(self.vector),) * 2
            self.matrix = matrix[0] if self.dense else scipy.sparse.csr_array(matrix, shape)

    def _build(self, shares: np.ndarray) -> None:
        rows = self.rows
        taken = shares[np.arange(len(rows)), np.roll(rows.action, -1)]
        decay = np.roll(self.lam * taken * ~rows.ended, 1)
        self.matrix = 0
        self.vector = np.zeros(len(self.weights))
        trace = scipy.sparse.csr_array((1, len(self.weights)))
        for piece in self.pieces(np.arange(len(rows))):
            x = self.features(piece)
            trace = _traces(x, decay[piece], trace[[-1]]) if self.lam else x
            self.matrix += self.cross(trace, x - self._following(piece, shares))
            self.vector += trace.T @ rows.reward[piece]

    def _following(self, piece: np.ndarray, shares: np.ndarray) -> Any:
        return self.value.feature_matrix(self.rows.next_obs[piece], shares[piece])


def _traces(x: Any, decay: np.ndarray, before: Any) -> Any:
    """z[t] = x[t] + decay[t] z[t - 1], from z[-1] = `before`, by doubling the reach."""
    z, decay, reach = scipy.sparse.vstack([before, x], "csr"), np.append(0.0, decay), 1
    while decay.any():
        z = z + scipy.sparse.diags_array(decay[reach:], offsets=-reach, format="csr") @ z
        decay = decay * np.roll(decay, reach)
        decay[decay < _NEGLIGIBLE_DECAY], reach = 0.0, 2 * reach
    return z[1:]
