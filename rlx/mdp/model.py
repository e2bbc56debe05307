"""A finite MDP as a sparse table. In shapes, N counts states, A actions and M outcomes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rlx.spaces import Field, Spaces

# State, action, chance, next state, reward, and whether the episode ends.
Outcome = tuple[int, int, float, int, float, bool]

_CHANCE_TOLERANCE = 1e-6  # admits chances that were stored in float32


class ModelError(ValueError):
    """A table that describes no MDP. Whoever read it adds where it came from."""


@dataclass(frozen=True, eq=False)
class Model:
    """The outcomes of action `a` in state `s` are the slice `first[s*A + a] : first[s*A + a + 1]`.

    Build one with `from_columns` or `from_outcomes`, which check what kernels take on trust.
    """

    first: np.ndarray  # [N*A + 1] int64
    chance: np.ndarray  # [M] float64
    next_state: np.ndarray  # [M] int32
    reward: np.ndarray  # [M] float64, the mean
    terminated: np.ndarray  # [M] bool
    mask: np.ndarray  # [N, A] bool, the legal actions; none in a wall or a terminal state
    start: np.ndarray  # [N] float64, the chance of beginning in each state
    reward_std: np.ndarray  # [N] float64, of Gaussian noise on the rewards paid in each state
    spaces: Spaces
    observations: np.ndarray  # [N, D] float32, what an agent sees in each state

    @property
    def n_states(self) -> int:
        return self.mask.shape[0]

    @property
    def n_actions(self) -> int:
        return self.mask.shape[1]

    @cached_property
    def offered(self) -> np.ndarray:
        """The mask that agents are shown, which has no empty row."""
        return self.mask | ~self.mask.any(axis=1, keepdims=True)

    @cached_property
    def expected_reward(self) -> np.ndarray:
        """[N, A]; zero for an illegal action."""
        pair = np.repeat(np.arange(self.mask.size), np.diff(self.first))
        sums = np.bincount(pair, self.chance * self.reward, self.mask.size)
        return sums.reshape(self.mask.shape) * self.mask

    @cached_property
    def going_on(self) -> np.ndarray:
        """[M], the chance of each outcome that does not end the episode, and otherwise zero."""
        return self.chance * ~self.terminated

    @classmethod
    def from_outcomes(
        cls,
        shape: tuple[int, int],
        outcomes: Iterable[Outcome] | np.ndarray,
        start: Any,
        **details: Any,
    ) -> "Model":
        columns = np.array(list(outcomes), float).reshape(-1, 6).T
        state, action, chance, next_state, reward, terminated = columns
        return cls.from_columns(
            shape, state, action, chance, next_state, reward, terminated, start, **details
        )

    @classmethod
    def from_columns(
        cls,
        shape: tuple[int, int],
        state: np.ndarray,
        action: np.ndarray,
        chance: np.ndarray,
        next_state: np.ndarray,
        reward: np.ndarray,
        terminated: np.ndarray,
        start: Any,
        *,
        mask: np.ndarray | None = None,
        reward_std: Any = 0.0,
        spaces: Spaces | None = None,
        observations: Any = None,
    ) -> "Model":
        """One row per outcome, in any order. `start` is a state, or a weight for each state.

        An action is legal where it has outcomes, unless `mask` forbids it. By default an agent
        observes the number of the state.
        """
        n_states, n_actions = shape
        spaces = spaces or numbered_spaces(n_states, n_actions)
        pair = _indices("state", state, n_states).astype(np.int64)
        pair *= n_actions
        pair += _indices("action", action, n_actions)
        chance = _normalised(pair, chance, shape)
        if not np.isfinite(reward).all():
            raise ModelError("a reward is not finite")

        rows: Any = slice(None)  # spares a large table, already in order, from being copied
        if (pair[1:] < pair[:-1]).any() or not chance.all():
            rows = np.argsort(pair, kind="stable")
            rows = rows[chance[rows] > 0]
        counts = np.bincount(pair[rows], minlength=n_states * n_actions)
        legal = counts.reshape(shape) > 0
        seen = np.arange(n_states) if observations is None else observations
        model = cls(
            first=np.concatenate([[0], counts.cumsum()]),
            chance=np.ascontiguousarray(chance[rows], float),
            next_state=np.ascontiguousarray(_indices("next state", next_state, n_states)[rows]),
            reward=np.ascontiguousarray(reward[rows], float),
            terminated=np.ascontiguousarray(terminated[rows], bool),
            mask=legal if mask is None else legal & np.asarray(mask, bool),
            start=_start_chances(start, n_states),
            reward_std=np.zeros(n_states) + reward_std,
            spaces=spaces,
            observations=np.ascontiguousarray(seen, np.float32).reshape(n_states, -1),
        )
        _check_no_dead_ends(model)
        return model


def numbered_spaces(n_states: int, n_actions: int) -> Spaces:
    return Spaces((Field.between(0, n_states - 1, discrete=True),), tuple(range(n_actions)))


def _indices(name: str, values: np.ndarray, count: int) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int32, copy=False)
    if len(wrong := values[(whole != values) | (whole < 0) | (whole >= count)]):
        raise ModelError(f"the {name} {wrong[0]:g} is not a whole number from 0 to {count - 1}")
    return whole


def _normalised(pair: np.ndarray, chance: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    if len(wrong := chance[~(chance >= 0)]):
        raise ModelError(f"the chance {wrong[0]:g} is not between 0 and 1")
    totals = np.bincount(pair, chance)
    if len(wrong := pair[(abs(totals - 1) > _CHANCE_TOLERANCE)[pair]]):
        state, action = divmod(wrong[0], shape[1])
        total = f"{totals[wrong[0]]:.7g}"
        raise ModelError(f"the chances of action {action} in state {state} sum to {total}, not 1")
    return chance / totals[pair]


def _start_chances(start: Any, n_states: int) -> np.ndarray:
    weights = np.asarray(start, float)
    if weights.ndim == 0:
        weights = np.bincount(_indices("start state", weights[None], n_states), minlength=n_states)
    if weights.shape != (n_states,) or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise ModelError(f"the start is neither a state nor a chance for each of {n_states} states")
    return weights / weights.sum()


def _check_no_dead_ends(model: Model) -> None:
    entered = model.start > 0
    entered[model.next_state[~model.terminated]] = True
    if len(stuck := np.flatnonzero(entered & ~model.mask.any(axis=1))):
        raise ModelError(f"an episode can be in state {stuck[0]}, which has no legal action")
