"""The loop. It knows no algorithm."""

import math
from time import monotonic

import numpy as np

from rlx.interfaces import Agent, Envs
from rlx.state import Stateful
from rlx.training.episodes import EpisodeLog


class Trainer(Stateful):
    """Advances one group of seeds. Those that are active have all taken `step` steps."""

    stateful: tuple[str, ...] = (
        "agent",
        "envs",
        "episodes",
        "active",
        "step",
        "steps",
        "iteration",
        "iterations",
    )
    stateful += ("mid_step",)

    def __init__(self, agent: Agent, envs: Envs | None, episode_budget: int | None = None) -> None:
        n_seeds = len(agent.updates)
        self.agent, self.envs = agent, envs
        self.episodes = EpisodeLog(n_seeds, episode_budget)
        self.active = np.ones(n_seeds, bool)
        self.step, self.iteration = 0, 0
        self.mid_step = False  # the envs have stepped, and the agent has yet to observe it
        # Each seed's own counts, which stop when it does.
        self.steps = np.zeros(n_seeds, np.int64)
        self.iterations = np.zeros(n_seeds, np.int64)

    def interact(self, until_step: int, deadline: float = math.inf) -> None:
        """The deadline, on the monotonic clock, ends this and `iterate` early."""
        agent, envs, active, step = self.agent, self.envs, self.active, self.step
        assert envs is not None
        num_envs, running, in_time = envs.obs.shape[1], bool(active.any()), True
        while running and in_time and step < until_step:
            if self.mid_step:
                transition, self.mid_step = envs.transition, False
            else:
                transition = envs.step(agent.act(envs.obs, envs.mask, step), active)
            step += num_envs
            agent.observe(transition, step, active)
            if envs.any_ended:
                running = self.episodes.record(envs, transition.ended, step, self.steps, active)
            in_time = monotonic() < deadline
        self.step = self.steps[active] = step

    def begin_step(self) -> None:
        """Act, and stop short of observing.

        If an episode cannot be restored from a state saved here, its last transition can still
        become a truncation, which every agent knows how to learn from.
        """
        if self.envs is not None and self.active.any() and not self.mid_step:
            self.envs.step(self.agent.act(self.envs.obs, self.envs.mask, self.step), self.active)
            self.mid_step = True

    def iterate(self, until_iteration: int, deadline: float = math.inf) -> None:
        in_time = True
        while in_time and self.iteration < until_iteration and self.active.any():
            self.iteration += 1
            self.iterations[self.active] = self.iteration
            self.agent.iterate(self.iteration, self.active)
            in_time = monotonic() < deadline
