"""The loop. It knows no algorithm."""

import numpy as np

from rlx.interfaces import Agent, Envs
from rlx.state import Stateful
from rlx.training.episodes import EpisodeLog


class Trainer(Stateful):
    """Advances one group of seeds. Those that are active have all taken `step` steps."""

    stateful = ("agent", "envs", "episodes", "active", "step", "steps", "iteration", "iterations")

    def __init__(self, agent: Agent, envs: Envs | None, episode_budget: int | None = None) -> None:
        n_seeds = len(agent.updates)
        self.agent, self.envs = agent, envs
        self.episodes = EpisodeLog(n_seeds, episode_budget)
        self.active = np.ones(n_seeds, bool)
        self.step, self.iteration = 0, 0
        # Each seed's own counts, which stop when it does.
        self.steps = np.zeros(n_seeds, np.int64)
        self.iterations = np.zeros(n_seeds, np.int64)

    def interact(self, until_step: int) -> None:
        agent, envs, active, step = self.agent, self.envs, self.active, self.step
        assert envs is not None
        num_envs, running = envs.obs.shape[1], bool(active.any())
        while running and step < until_step:
            action = agent.act(envs.obs, envs.mask, step)
            transition = envs.step(action, active)
            step += num_envs
            agent.observe(transition, step, active)
            if envs.any_ended:
                running = self.episodes.record(envs, transition.ended, step, self.steps, active)
        self.step = self.steps[active] = step

    def iterate(self, until_iteration: int) -> None:
        while self.iteration < until_iteration and self.active.any():
            self.iteration += 1
            self.iterations[self.active] = self.iteration
            self.agent.iterate(self.iteration, self.active)
