"""Values that are linear in fixed features, and the table as their simplest case."""

import copy
import math
from decimal import Decimal
from typing import Any

import numpy as np

from rlx.errors import UsageError
from rlx.interfaces import Approximator, Arrays
from rlx.kernels import kernel, lean_kernel
from rlx.spaces import Spaces
from rlx.values.features.base import MAX_SPARSE_FEATURES, Features
from rlx.values.features.discrete import OneHot, count_states, state_number
from rlx.values.fused_kernels import adam
from rlx.values.optimizer import SGD, Optimizer

# A step touches few weights, so groups are limited by memory rather than by cache.
_WEIGHTS_PER_GROUP, _MOST_SEEDS_PER_GROUP = 2**23, 2500


class Linear(Approximator):
    """Q(s, a) = w_a . x(s). `matrix` [S, features, outputs] and `weights` share their memory.

    Plain gradient descent touches only the active features, with the step size divided by the
    features' typical squared norm: `lr` is then the share of the error that a step removes.
    """

    stateful = ("weights", "visits", "moments", "adam_steps")
    weights: np.ndarray

    def __init__(
        self, n_seeds: int, features: Features, outputs: int, optimizer: Optimizer
    ) -> None:
        remedy = "Use fewer features (for tiles, lower features.memory), or value=mlp."
        _check_size(features.size * outputs, "value=linear", remedy)
        self.features, self.optimizer, self.ignored = features, optimizer, features.ignored
        self._hold(np.zeros((n_seeds, features.size, outputs)))
        self.group_size = min(
            max(_WEIGHTS_PER_GROUP // self.matrix[0].size, 1), _MOST_SEEDS_PER_GROUP
        )
        self.lr, self.visit_power = optimizer.lr, optimizer.visit_power
        self.counts_visits = self.visit_power > 0
        self.visits = np.zeros(self.weights.shape if self.counts_visits else (n_seeds, 0))
        self.sparse_steps, self.adam = optimizer.is_plain_sgd, optimizer.plain_adam
        if not self.adam and (optimizer.name != SGD or optimizer.options):
            raise UsageError(
                "A table or linear value learns by plain SGD or Adam (lr, betas, eps) only. "
                "Use optimizer=sgd or optimizer=adam, or value=mlp."
            )
        self.moments = np.zeros((n_seeds, 2, self.weights.shape[1] if self.adam else 0))
        self.adam_steps = np.zeros(n_seeds, np.int64)
        self._gradient: np.ndarray | None = np.zeros(self.weights.shape)  # None: not yet summed

    def step_size(self, step: int) -> float:
        return self.lr(step) / self.features.squared_norm

    def predict(self, obs: np.ndarray) -> np.ndarray:
        return weighted_sums(self.matrix, *self.features(obs))

    def forward(self, obs: np.ndarray) -> np.ndarray:
        self.positions, self.values = self.features(obs)
        return weighted_sums(self.matrix, self.positions, self.values)

    def backward(self, q_gradient: np.ndarray) -> None:
        self._q_gradient, self._gradient = q_gradient, None

    def count_visits(self, visited: np.ndarray) -> None:
        present, everyone = (self.values != 0.0) * 1.0, np.ones(len(visited), bool)
        add_gradient(self.visits, self.positions, present, visited, 1.0, self.visits, 0.0, everyone)

    def flat_gradient(self) -> np.ndarray:
        if self._gradient is None:
            self._gradient, everyone = np.zeros_like(self.weights), np.ones(len(self.weights), bool)
            self._add_gradient(self._gradient, 1.0, 0.0, everyone)
        return self._gradient

    def set_flat_gradient(self, gradient: np.ndarray) -> None:
        self._gradient = gradient

    def descend(self, step: int, active: np.ndarray) -> None:
        if self.sparse_steps and self._gradient is None:
            self._add_gradient(self.weights, -self.step_size(step), self.visit_power, active)
            return
        gradient, max_norm = self.flat_gradient(), self.optimizer.max_grad_norm or math.inf
        if self.adam:
            lr, counts = self.lr(step), self.adam_steps
            adam(self.weights, gradient, self.moments, counts, active, lr, *self.adam, max_norm)
        else:
            clip = np.minimum(1.0, max_norm / (np.linalg.norm(gradient, axis=1)[:, None] + 1e-6))
            self.weights[active] -= (self.step_size(step) * clip * gradient)[active]

    def feature_matrix(self, obs: np.ndarray, shares: np.ndarray) -> Any:
        from scipy.sparse import csr_array

        positions, values = self.features(np.ascontiguousarray(obs[None], np.float32))
        rows, outputs = np.nonzero(shares)
        columns = positions[0, rows] * self.matrix.shape[2] + outputs[:, None]
        entries = values[0, rows] * shares[rows, outputs][:, None]
        places = np.repeat(rows, columns.shape[1]), columns.ravel()
        return csr_array((entries.ravel(), places), shape=(len(obs), self.weights.shape[1]))

    def frozen_copy(self) -> "Linear":
        frozen = copy.copy(self)
        frozen._hold(self.matrix.copy())
        # It never learns.
        frozen.visits, frozen.moments = self.visits[:, :0], self.moments[:, :, :0]
        return frozen

    def follow(self, source: Approximator, share: float) -> None:
        assert source.weights is not None
        if share == 1.0:
            self.weights[:] = source.weights
        else:
            self.weights += share * (source.weights - self.weights)

    def finite(self) -> np.ndarray:
        return np.isfinite(self.weights).all(axis=1)

    def policy_arrays(self, s: int) -> Arrays:
        return {"weights": self.matrix[s]}

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        self.matrix[s] = arrays["weights"]

    def _hold(self, matrix: np.ndarray) -> None:
        self.matrix, self.weights = matrix, matrix.reshape(len(matrix), -1)

    def _add_gradient(
        self, total: np.ndarray, factor: float, visit_power: float, active: np.ndarray
    ) -> None:
        add_gradient(
            total,
            self.positions,
            self.values,
            self._q_gradient,
            factor,
            self.visits,
            visit_power,
            active,
        )


class Table(Linear):
    """One value for each observation and action: `matrix[s, state, action]`.

    States are numbered with the observation's last column changing fastest.
    """

    def __init__(self, n_seeds: int, spaces: Spaces, optimizer: Optimizer) -> None:
        size = count_states(spaces, "value=table") * spaces.n_actions
        _check_size(size, "value=table", "Use value=linear or value=mlp.")
        super().__init__(n_seeds, OneHot(spaces), spaces.n_actions, optimizer)
        self.categories = spaces.categories

    def predict(self, obs: np.ndarray) -> np.ndarray:
        return _look_up(self.matrix, obs, self.categories)


def _check_size(weights: int, choice: str, remedy: str) -> None:
    if weights > MAX_SPARSE_FEATURES:
        count = Decimal(weights)  # it may be beyond a float
        raise UsageError(
            f"{choice} would hold {count:.3g} numbers for each seed, or {count * 8 / 10**9:.3g} "
            f"GB. The most is {MAX_SPARSE_FEATURES:,} numbers. {remedy}"
        )


@kernel
def visit_factor(visits: float, power: float) -> float:
    """What a step size is multiplied by on a weight's visit of that number."""
    visits = visits or 1.0  # an agent may not count them
    return 1.0 / visits if power == 1.0 else visits**-power


@kernel
def _look_up(matrix: np.ndarray, obs: np.ndarray, categories: np.ndarray) -> np.ndarray:
    q = np.empty((obs.shape[0], obs.shape[1], matrix.shape[2]))
    for s in range(obs.shape[0]):
        for b in range(obs.shape[1]):
            state = state_number(obs, categories, s, b)
            for a in range(matrix.shape[2]):
                q[s, b, a] = matrix[s, state, a]
    return q


@kernel
def weighted_sums(matrix: np.ndarray, positions: np.ndarray, values: np.ndarray) -> np.ndarray:
    q = np.empty((positions.shape[0], positions.shape[1], matrix.shape[2]))
    for s in range(positions.shape[0]):
        for b in range(positions.shape[1]):
            for a in range(matrix.shape[2]):
                q[s, b, a] = weighted_sum(matrix, positions, values, s, b, a)
    return q


@kernel
def weighted_sum(
    matrix: np.ndarray, positions: np.ndarray, values: np.ndarray, s: int, b: int, a: int
) -> float:
    total = 0.0
    for k in range(positions.shape[2]):
        total += values[s, b, k] * matrix[s, positions[s, b, k], a]
    return total


@lean_kernel
def add_gradient(
    total: np.ndarray,
    positions: np.ndarray,
    values: np.ndarray,
    q_gradient: np.ndarray,
    factor: float,
    visits: np.ndarray,
    visit_power: float,
    active: np.ndarray,
) -> None:
    outputs = q_gradient.shape[2]
    for s in range(positions.shape[0]):
        for b in range(positions.shape[1] if active[s] else 0):
            for a in range(outputs):
                slope = factor * q_gradient[s, b, a]
                for k in range(positions.shape[2] if q_gradient[s, b, a] != 0.0 else 0):
                    i, change = positions[s, b, k] * outputs + a, slope * values[s, b, k]
                    if visit_power:
                        change *= visit_factor(visits[s, i], visit_power)
                    total[s, i] += change
