"""Learning from minibatches of remembered transitions: DQN and its relatives."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from rlx.errors import UsageError
from rlx.interfaces import Agent, Approximator, Arrays, Task, Transition
from rlx.replay.memory import Replay
from rlx.replay.n_step import NStep
from rlx.replay.rows import empty_batch
from rlx.rules.exploration import Exploration
from rlx.rules.losses import Huber
from rlx.rules.targets import NextState, TargetRule, bootstrap
from rlx.settings import Count, Fraction, Natural, Probability


class ReplayAgent(Agent):
    """Deep Q-learning (Mnih et al. 2015), with every choice left to a part."""

    stateful = ("value", "target_value", "loss", "replay", "exploration", "window", "updates")
    value: Approximator

    def __init__(
        self,
        seeds: Sequence[int],
        env: Task,
        value: Approximator,
        target: TargetRule,
        loss: Huber,
        replay: Replay,
        exploration: Exploration,
        *,
        gamma: Probability,
        n_step: Count,
        batch_size: Count,
        learning_starts: Natural,
        train_every: Count,
        updates: Count,
        target_network: Literal["frozen", "soft", "none"],
        target_every: Count,
        tau: Fraction,
    ) -> None:
        if target_network == "none" and "q_online" in target.needs:
            raise UsageError(
                "agent.target_network=none leaves target=double no second network, which makes "
                "it target=max. Use target=max, or agent.target_network=frozen or soft."
            )
        self.value, self.rule, self.loss = value, target, loss
        self.replay, self.exploration, self.gamma = replay, exploration, gamma
        self.target_value = None if target_network == "none" else value.frozen_copy()
        self.window = NStep(len(seeds), env.num_envs, env.spaces, n_step, gamma)
        self.batch = empty_batch(len(seeds), batch_size, env.spaces)
        self.updates = np.zeros(len(seeds), np.int64)
        self.num_envs, self.learning_starts = env.num_envs, learning_starts
        self.train_every, self.updates_per_event = train_every, updates
        self.target_network, self.target_every, self.tau = target_network, target_every, tau
        self.ignored = {
            key: f"it applies to agent.target_network={kind}"
            for key, kind in (("agent.target_every", "frozen"), ("agent.tau", "soft"))
            if kind != target_network
        }

    def act(self, obs: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        return self.exploration.choose(self.value.predict(obs), mask, step)

    def observe(self, transition: Transition, step: int, active: np.ndarray) -> None:
        self.value.observe(transition.obs, active)
        self.replay.add(self.window.push(transition, active))
        # Going through the steps one by one keeps every period the same for any number of envs.
        for tick in range(step - self.num_envs + 1, step + 1):
            if tick >= self.learning_starts and tick % self.train_every == 0:
                for _ in range(self.updates_per_event):
                    self.update(tick, active)
            if self.target_network == "frozen" and tick % self.target_every == 0:
                self._move_target(1.0)

    def update(self, step: int, active: np.ndarray) -> None:
        """One gradient step on one minibatch."""
        batch = self.batch
        slots = self.replay.sample(batch, step, active)

        q_next = (self.target_value or self.value).predict(batch.next_obs)
        q_online = self.value.predict(batch.next_obs) if "q_online" in self.rule.needs else q_next
        weights = self.rule(NextState(q_next, batch.next_mask, q_online))
        target = bootstrap(batch.reward, batch.discount, weights, q_next)

        q = self.value.forward(batch.obs)
        q_gradient, td_error = self.loss(q, batch.action, target, batch.weight)
        self.value.backward(q_gradient)
        self.value.descend(step, batch.filled)

        self.replay.note_errors(slots, td_error, batch.filled)
        self.updates += batch.filled
        if self.target_network == "soft":
            self._move_target(self.tau)

    def diagnostics(self, step: int) -> Arrays:
        rates = self.exploration.rates(step) | self.replay.rates(step)
        per_seed = {name: np.full(len(self.updates), rate) for name, rate in rates.items()}
        return self.loss.diagnostics() | per_seed

    def _move_target(self, share: float) -> None:
        assert self.target_value is not None
        self.target_value.follow(self.value, share)
