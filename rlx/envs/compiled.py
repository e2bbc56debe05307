"""Tasks with continuous states whose dynamics are kernels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rlx.envs.batched import BatchedEnvs
from rlx.interfaces import Task
from rlx.spaces import Spaces
from rlx.streams import streams


@dataclass(frozen=True)
class Dynamics:
    """Two kernels over a float64 `state` [S, E, state_size].

    `advance(state, action, active, random, reward, next_obs, terminated)` steps the active seeds.
    `restart(state, which, random, obs)` draws a first state for the marked envs.
    """

    spaces: Spaces
    state_size: int
    max_steps: int
    advance: Callable[..., None]
    restart: Callable[..., None]


class CompiledTask(Task):
    vectorized = True

    def __init__(self, dynamics: Dynamics, max_steps: int | None, num_envs: int) -> None:
        self.dynamics, self.spaces, self.num_envs = dynamics, dynamics.spaces, num_envs
        self.max_steps = dynamics.max_steps if max_steps is None else max_steps

    def make(
        self, seeds: Sequence[int], purpose: str, num_envs: int, max_steps: int
    ) -> "CompiledEnvs":
        return CompiledEnvs(self.dynamics, streams(seeds, purpose), num_envs, max_steps)


class CompiledEnvs(BatchedEnvs):
    stateful = ("state", "random")

    def __init__(
        self, dynamics: Dynamics, random: np.ndarray, num_envs: int, max_steps: int
    ) -> None:
        super().__init__(len(random), num_envs, dynamics.spaces, max_steps)
        self.dynamics, self.random = dynamics, random
        self.state = np.zeros((len(random), num_envs, dynamics.state_size))
        self.restart(np.ones_like(self.ended))

    def advance(self, action: np.ndarray, active: np.ndarray) -> None:
        out = self.transition
        self.dynamics.advance(
            self.state, action, active, self.random, out.reward, out.next_obs, out.terminated
        )

    def restart(self, which: np.ndarray) -> None:
        self.dynamics.restart(self.state, which, self.random, self.obs)
