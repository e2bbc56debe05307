"""A batch of transitions, as columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rlx.interfaces import Arrays, Transition
from rlx.kernels import kernel
from rlx.spaces import Spaces
from rlx.state import Stateful


@dataclass(frozen=True)
class Transitions:
    """N rows. An episode's rows are together and in order."""

    obs: np.ndarray  # [N, D] float32
    action: np.ndarray  # [N] int64
    reward: np.ndarray  # [N] float64
    next_obs: np.ndarray  # [N, D] float32
    next_mask: np.ndarray  # [N, A] bool
    terminated: np.ndarray  # [N] bool
    ended: np.ndarray  # [N] bool: the following row does not carry on from this one
    episode: np.ndarray  # [N] int64, rising

    def __len__(self) -> int:
        return len(self.action)

    def columns(self) -> Arrays:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def take(self, rows: np.ndarray) -> "Transitions":
        """The rows marked in a bool array. A row whose successor is left out becomes an end."""
        cut = replace(self, ended=self.ended | ~np.roll(rows, -1))
        return Transitions(**{name: column[rows] for name, column in cut.columns().items()})

    def followed_by(self, later: "Transitions") -> "Transitions":
        later = replace(later, episode=later.episode + self.episode.max(initial=-1) + 1)
        pairs = zip(self.columns().values(), later.columns().values(), strict=True)
        return Transitions(*map(np.concatenate, pairs))

    @cached_property
    def starts(self) -> np.ndarray:
        """The index of each episode's first row."""
        return np.flatnonzero(np.diff(self.episode, prepend=-1))

    @cached_property
    def position(self) -> np.ndarray:
        """Each row's place in its episode, from zero."""
        lengths = np.diff(self.starts, append=len(self))
        return np.arange(len(self)) - np.repeat(self.starts, lengths)

    def pair_numbers(self) -> np.ndarray:
        """Numbers from zero, the same for rows that share their observation and action."""
        return row_numbers(np.column_stack([self.obs, self.action.astype(np.float32)]))

    def discount(self, gamma: float) -> np.ndarray:
        return np.where(self.terminated, 0.0, gamma)

    def return_range(self, gamma: float) -> tuple[float, float]:
        """Bounds on a return that is made of these rewards. They may be infinite."""
        horizon, repeated = 1 / (1 - gamma) if gamma < 1 else np.inf, self.reward[~self.terminated]
        totals = np.append(self.reward[self.terminated], repeated * np.where(repeated, horizon, 1))
        return float(totals.min()), float(totals.max())

    def returns(self, gamma: float = 1.0) -> np.ndarray:
        """Of each episode, as far as it was recorded."""
        return np.add.reduceat(self.reward * float(gamma) ** self.position, self.starts)


def row_numbers(obs: np.ndarray) -> np.ndarray:
    """Numbers from zero for the rows of [N, D], the same for equal rows."""
    whole_rows = np.dtype((np.void, obs.itemsize * obs.shape[1]))
    return np.unique((obs + 0.0).view(whole_rows).ravel(), return_inverse=True)[1]  # no minus zero


# A recorded step is one float64 row: these scalars, the observation, the next one and its mask.
_ACTION, _REWARD, _TERMINATED, _ENDED, _OBS = range(5)


class Recorder(Stateful):
    """Keeps every step that each seed's envs take."""

    stateful = ("counts",)

    def __init__(self, n_seeds: int, num_envs: int, spaces: Spaces) -> None:
        self.n_columns = spaces.n_columns
        width = _OBS + 2 * spaces.n_columns + spaces.n_actions
        self.steps = np.zeros((n_seeds, num_envs, 0, width))
        self.counts = np.zeros(n_seeds, np.int64)
        self._room = 0

    def record(self, transition: Transition, active: np.ndarray) -> None:
        if self._room == 0:
            self._room = max(1024, self.steps.shape[2])
            self.steps = np.pad(self.steps, ((0, 0), (0, 0), (0, self._room), (0, 0)))
        self._room -= 1
        _record(
            self.steps,
            self.counts,
            active,
            transition.obs,
            transition.action,
            transition.reward,
            transition.next_obs,
            transition.next_mask,
            transition.terminated,
            transition.ended,
        )

    def transitions(self, s: int) -> Transitions:
        """Seed `s`'s steps, env after env. An episode in progress ends where the record does."""
        steps = self.steps[s, :, : self.counts[s]].copy()
        steps[:, -1:, _ENDED] = True
        rows = steps.reshape(-1, steps.shape[2])
        obs, next_obs, mask = np.split(rows[:, _OBS:], [self.n_columns, 2 * self.n_columns], axis=1)
        ended = rows[:, _ENDED].astype(bool)
        return Transitions(
            obs.astype(np.float32),
            rows[:, _ACTION].astype(np.int64),
            rows[:, _REWARD].copy(),
            next_obs.astype(np.float32),
            mask.astype(bool),
            rows[:, _TERMINATED].astype(bool),
            ended,
            np.cumsum(ended) - ended,
        )

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"steps": self.steps[:, :, : self.counts.max()]}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.steps, self._room = state["steps"].copy(), 0


@kernel
def _record(
    steps: np.ndarray,
    counts: np.ndarray,
    active: np.ndarray,
    obs: np.ndarray,
    action: np.ndarray,
    reward: np.ndarray,
    next_obs: np.ndarray,
    next_mask: np.ndarray,
    terminated: np.ndarray,
    ended: np.ndarray,
) -> None:
    columns = obs.shape[2]
    for s in range(len(counts)):
        for e in range(obs.shape[1] if active[s] else 0):
            row = steps[s, e, counts[s]]
            row[_ACTION], row[_REWARD] = action[s, e], reward[s, e]
            row[_TERMINATED], row[_ENDED] = terminated[s, e], ended[s, e]
            for d in range(columns):
                row[_OBS + d], row[_OBS + columns + d] = obs[s, e, d], next_obs[s, e, d]
            for a in range(next_mask.shape[2]):
                row[_OBS + 2 * columns + a] = next_mask[s, e, a]
        counts[s] += active[s]
