"""The bookkeeping that all envs share: time limits, episode totals and restarts."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from rlx.interfaces import Transition
from rlx.kernels import lean_kernel
from rlx.spaces import Spaces
from rlx.state import Stateful


class BatchedEnvs(Stateful, ABC):
    """A subclass supplies the dynamics, and calls `restart` on every env once it is set up."""

    stateful: tuple[str, ...] = ("obs", "mask", "ended", "any_ended")
    stateful += ("episode_return", "episode_length")

    def __init__(self, n_seeds: int, num_envs: int, spaces: Spaces, max_steps: int) -> None:
        shape = (n_seeds, num_envs)
        self.max_steps = max_steps
        self.obs = np.zeros((*shape, spaces.n_columns), np.float32)
        self.mask = np.ones((*shape, spaces.n_actions), bool)
        self.truncated = np.zeros(shape, bool)
        self.ended, self.any_ended = np.zeros(shape, bool), False
        self.episode_return = np.zeros(shape)
        self.episode_length = np.zeros(shape, np.int64)
        self.transition = Transition(
            obs=self.obs.copy(),
            action=np.zeros(shape, np.int64),
            reward=np.zeros(shape),
            next_obs=self.obs.copy(),
            next_mask=self.mask.copy(),
            terminated=np.zeros(shape, bool),
            ended=self.ended,
        )
        # What counts towards a return. A subclass whose agent sees other rewards keeps its own.
        self.raw_reward = self.transition.reward
        # A subclass's `load_state_dict` marks the episodes that it could not bring back exactly.
        self.lost = np.zeros(shape, bool)

    @abstractmethod
    def advance(self, action: np.ndarray, active: np.ndarray) -> None:
        """Step the active seeds' envs.

        Write the transition's `reward`, `next_obs` and `terminated` and, where they can change,
        its `next_mask` and `self.truncated`.
        """

    @abstractmethod
    def restart(self, which: np.ndarray) -> None:
        """Begin an episode in the envs marked in `which` [S, E]; write `obs` and `mask`."""

    def step(self, action: np.ndarray, active: np.ndarray) -> Transition:
        transition = self.transition
        transition.action = action
        self.advance(action, active)
        self.any_ended = _move_on(
            self.obs,
            self.mask,
            transition.obs,
            self.raw_reward,
            transition.next_obs,
            transition.next_mask,
            transition.terminated,
            self.truncated,
            self.ended,
            self.episode_return,
            self.episode_length,
            self.max_steps,
            active,
        )
        if self.any_ended:
            self.restart(self.ended)
        return transition

    def abandon_lost(self) -> np.ndarray:
        """Restart the lost envs. Returns where that made the last transition a truncation."""
        lost, self.lost = self.lost, np.zeros_like(self.lost)
        cut = lost & ~self.ended
        if lost.any():
            self.ended |= lost  # which is the transition's own array
            self.episode_length[cut] = 0  # which keeps them from being scored
            self.restart(lost)
        return cut

    def close(self) -> None:
        """Release whatever the envs hold."""

    def state_dict(self) -> dict[str, Any]:
        transition = {name: getattr(self.transition, name) for name in Transition.__slots__}
        return super().state_dict() | {"transition": transition}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        for name in Transition.__slots__:
            getattr(self.transition, name)[...] = state["transition"][name]


@lean_kernel
def _move_on(
    obs: np.ndarray,
    mask: np.ndarray,
    previous_obs: np.ndarray,
    reward: np.ndarray,
    next_obs: np.ndarray,
    next_mask: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    ended: np.ndarray,
    episode_return: np.ndarray,
    episode_length: np.ndarray,
    max_steps: int,
    active: np.ndarray,
) -> bool:
    any_ended = False
    for s in range(obs.shape[0]):
        for e in range(obs.shape[1]):
            if ended[s, e]:  # its totals have stood for one step, to be read
                ended[s, e], episode_return[s, e], episode_length[s, e] = False, 0.0, 0
            if not active[s]:
                continue
            for d in range(obs.shape[2]):
                previous_obs[s, e, d], obs[s, e, d] = obs[s, e, d], next_obs[s, e, d]
            for a in range(mask.shape[2]):
                mask[s, e, a] = next_mask[s, e, a]
            episode_return[s, e] += reward[s, e]
            episode_length[s, e] += 1
            ended[s, e] = terminated[s, e] | truncated[s, e] | (episode_length[s, e] == max_steps)
            any_ended |= ended[s, e]
    return any_ended
