"""Tasks with continuous states whose dynamics are kernels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rlx.envs.batched import BatchedEnvs
from rlx.interfaces import Task
from rlx.kernels import kernel
from rlx.spaces import Spaces
from rlx.streams import between, streams


@dataclass(frozen=True)
class Dynamics:
    """Two kernels over a float64 `state` [S, E, state_size].

    `advance(state, action, active, random, reward, next_obs, terminated)` steps the active seeds.
    `restart(state, which, random, obs)` draws a first state for the marked envs.
    Random starts are uniform between the corners of `region`. A state is its own observation,
    unless the kernel `observe(state, obs)` says otherwise for one env.
    """

    spaces: Spaces
    state_size: int
    max_steps: int
    advance: Callable[..., None]
    restart: Callable[..., None]
    region: tuple[Sequence[float], Sequence[float]]
    observe: Callable[..., None] | None = None


class CompiledTask(Task):
    """`random_starts` and `train_max_steps` shape training episodes, and leave evaluation alone."""

    vectorized = True

    def __init__(
        self,
        dynamics: Dynamics,
        max_steps: int | None,
        num_envs: int,
        random_starts: bool = False,
        train_max_steps: int | None = None,
    ) -> None:
        self.dynamics, self.spaces, self.num_envs = dynamics, dynamics.spaces, num_envs
        self.max_steps = dynamics.max_steps if max_steps is None else max_steps
        self.random_starts, self.train_max_steps = random_starts, train_max_steps

    def make(
        self, seeds: Sequence[int], purpose: str, num_envs: int, max_steps: int
    ) -> "CompiledEnvs":
        dynamics = self.dynamics
        if purpose == "train":
            max_steps = self.train_max_steps or max_steps
            if self.random_starts:
                dynamics = replace(
                    dynamics, restart=uniform_starts(*dynamics.region, dynamics.observe)
                )
        return CompiledEnvs(dynamics, streams(seeds, purpose), num_envs, max_steps)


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


def uniform_starts(
    low: Sequence[float], high: Sequence[float], observe: Callable[..., None] | None = None
) -> Callable[..., None]:
    """A `restart` that draws each state between two corners."""
    corners = np.array([low, high], np.float64)

    def restart(state: np.ndarray, which: np.ndarray, random: np.ndarray, obs: np.ndarray) -> None:
        _draw_states(state, which, random, obs, corners)
        if observe is not None:
            for at in zip(*which.nonzero(), strict=True):
                observe(state[at], obs[at])

    return restart


@kernel
def _draw_states(
    state: np.ndarray, which: np.ndarray, random: np.ndarray, obs: np.ndarray, corners: np.ndarray
) -> None:
    for s in range(state.shape[0]):
        for e in range(state.shape[1]):
            for d in range(state.shape[2] if which[s, e] else 0):
                obs[s, e, d] = state[s, e, d] = between(random, s, corners[0, d], corners[1, d])
