"""Dynamic programming on one table, an iteration at a time (Sutton & Barto, chapter 4)."""

from abc import ABC, abstractmethod

import numpy as np

from rlx.kernels import lean_kernel
from rlx.mdp.linear_solve import is_small, policy_values
from rlx.mdp.model import Model
from rlx.mdp.paths import UnboundedError, bounded_actions, resting_actions
from rlx.mdp.sweeps import sweep
from rlx.state import Stateful

_SWEEPS_INSTEAD = 30  # of solving a large system
_ROUNDING = 1e-13  # relative gains below this are not improvements


class Solver(Stateful, ABC):
    """Holds `v` [N], and `q` [N, A] for the `actions` that are legal and have finite values."""

    stateful: tuple[str, ...] = ("v", "q")

    def __init__(self, model: Model, gamma: float, in_place: bool = False) -> None:
        self.model, self.gamma, self.in_place = model, gamma, in_place
        self.v, self.q = np.zeros(model.n_states), np.zeros(model.mask.shape)
        self.actions, self.resting = model.mask, np.zeros_like(model.mask)
        self._starts = np.flatnonzero(model.start)
        self._size = 0.0  # of the largest value in the last sweep
        if gamma == 1:
            self.resting = resting_actions(model)
            self.actions = bounded_actions(model, self.resting)

    @abstractmethod
    def iterate(self) -> float:
        """Returns the residual. Raises UnboundedError on finding values to be infinite."""

    def start_value(self) -> float:
        return _mean_over(self._starts, self.model.start, self.v)

    def within(self, residual: float, tolerance: float) -> bool:
        """`tolerance` is a share of the largest value, so the unit of reward does not matter."""
        return residual <= tolerance * self._size < np.inf

    def _sweep(self, policy: np.ndarray | None = None) -> tuple[float, float]:
        arrays = self.v, self.q, self.actions, policy
        v_change, q_change, self._size = sweep(self.model, self.gamma, *arrays, self.in_place)
        return v_change, q_change

    def _safe_policy(self) -> np.ndarray:
        """One whose values are finite, and are zero wherever resting for ever is an option."""
        can_rest = self.resting.any(axis=1, keepdims=True)
        return uniform_over(np.where(can_rest, self.resting, self.actions))

    def _start_below_optimal(self) -> None:
        # From zero, resting could for ever put off a loss that follows a gain, and keep the gain.
        if self.resting.any():
            rewards = self.model.expected_reward
            if rewards.min() < 0 < rewards.max():
                self.v[:] = policy_values(self.model, self._safe_policy(), self.gamma)


class ValueIteration(Solver):
    """v <- max over a of E[r + gamma v']. The residual is the largest change in v."""

    def __init__(self, model: Model, gamma: float, in_place: bool = False) -> None:
        super().__init__(model, gamma, in_place)
        self._start_below_optimal()

    def iterate(self) -> float:
        return self._sweep()[0]


class QValueIteration(ValueIteration):
    """q <- E[r + gamma max q']. The residual is the largest change in q."""

    def iterate(self) -> float:
        return max(self._sweep())


class _Evaluator(Solver):
    """Evaluates `policy` [N, A] by `sweeps` sweeps at a time; if None, exactly when it can."""

    policy: np.ndarray

    def __init__(
        self, model: Model, gamma: float, in_place: bool = False, sweeps: int | None = None
    ) -> None:
        super().__init__(model, gamma, in_place)
        self.sweeps = sweeps or (0 if is_small(model) else _SWEEPS_INSTEAD)

    def _solve(self) -> None:
        v = policy_values(self.model, self.policy, self.gamma)
        if np.isnan(v).any():
            raise UnboundedError(np.isnan(v).argmax())
        self.v[:] = v


class PolicyEvaluation(_Evaluator):
    """v <- E[r + gamma v'] under `policy`. The residual is the last sweep's largest change in v."""

    def __init__(
        self,
        model: Model,
        gamma: float,
        in_place: bool = False,
        sweeps: int | None = None,
        *,
        policy: np.ndarray,
    ) -> None:
        super().__init__(model, gamma, in_place, sweeps)
        risky = ((policy > 0) & ~self.actions).any(axis=1) & self.actions.any(axis=1)
        if risky.any():
            raise UnboundedError(risky.argmax())
        self.policy = policy * self.actions

    def iterate(self) -> float:
        if not self.sweeps:
            self._solve()
        for _ in range(self.sweeps or 1):
            residual, _ = self._sweep(self.policy)
        return residual


class PolicyIteration(_Evaluator):
    """Evaluate, then improve. The residual is the most that one greedy step adds to a value."""

    stateful = ("policy",)

    def __init__(
        self, model: Model, gamma: float, in_place: bool = False, sweeps: int | None = None
    ) -> None:
        super().__init__(model, gamma, in_place, sweeps)
        self.policy = self._safe_policy()
        self._start_below_optimal()

    def iterate(self) -> float:
        if not self.sweeps:
            self._solve()
        taken = self.policy > 0
        for _ in range(self.sweeps):
            sweep(self.model, self.gamma, self.v, self.q, taken, self.policy, self.in_place)
        greedy = self.v.copy()
        residual, _, self._size = sweep(self.model, self.gamma, greedy, self.q, self.actions)
        # Keeping the old choice on a tie stops a policy from drifting into an endless loop.
        better = greedy > (self.policy * self.q).sum(axis=1) + _ROUNDING * abs(greedy)
        best = self.actions[better] & (self.q[better] == greedy[better, None])
        self.policy[better] = uniform_over(best)
        return residual


def uniform_over(actions: np.ndarray) -> np.ndarray:
    """The policy that picks evenly among the marked actions [N, A]."""
    return actions / np.maximum(actions.sum(axis=1, keepdims=True), 1)


@lean_kernel
def _mean_over(states: np.ndarray, chances: np.ndarray, v: np.ndarray) -> float:
    mean = 0.0
    for state in states:
        mean += chances[state] * v[state]
    return mean
