"""Learning from minibatches of remembered transitions: DQN and its relatives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from rlx.agents.objectives import Distributional, Objective, TemporalDifference
from rlx.data.coverage import Coverage, describe
from rlx.data.log import Log
from rlx.data.prefill import prefill
from rlx.data.support import Supported, separates_states
from rlx.envs.none import NoEnv
from rlx.errors import UsageError
from rlx.images import image_of
from rlx.interfaces import Agent, Approximator, Arrays, Task, Transition, count_updates
from rlx.replay.frames import FrameStore, stored_spaces
from rlx.replay.memory import Replay
from rlx.replay.n_step import NStep
from rlx.replay.rows import empty_batch
from rlx.rules.exploration import Exploration
from rlx.rules.heads import Categorical, Head
from rlx.rules.losses import Huber
from rlx.rules.targets import TargetRule
from rlx.settings import Count, Fraction, Natural, Probability
from rlx.values.distributions import Distributions
from rlx.values.reward_scale import Rescaled, RewardScale


class ReplayAgent(Agent):
    """Deep Q-learning (Mnih et al. 2015), with every choice left to a part.

    Logged data fills the replay before the first step. With no env, each iteration stands for a
    step at which the agent trains.
    """

    stateful: tuple[str, ...] = ("value", "target_value", "objective", "exploration", "updates")
    stateful += ("replay", "window", "frames")

    def __init__(
        self,
        seeds: Sequence[int],
        env: Task,
        value: Approximator,
        target: TargetRule,
        loss: Huber,
        replay: Replay,
        exploration: Exploration,
        data: Log | None = None,
        head: Head | None = None,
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
        reward_scale: RewardScale = 1.0,
    ) -> None:
        if target_network == "none" and "q_online" in target.needs:
            raise UsageError(
                "agent.target_network=none leaves target=double no second network, which makes "
                "it target=max. Use target=max, or agent.target_network=frozen or soft."
            )
        if target.needs - {"q_online", "q_before"}:
            raise UsageError(
                "This target rule follows the policy that is acting now, but replayed transitions "
                "came from older ones. Use target=max or double, or agent=sarsa."
            )
        if value.counts_visits:
            raise UsageError(
                "optimizer.visit_power counts visits, which replay repeats. "
                "Use an online agent, or set it to 0."
            )
        if head and not isinstance(value, Distributions):
            raise UsageError("This head needs a network. Use value=mlp, or head=scalar.")
        self.network, self.rescaled = value, _rescaled(value, len(seeds), reward_scale, head)
        self.value = self.rescaled or value
        self.replay, self.exploration, self.gamma = replay, exploration, gamma
        self.target_value = None if target_network == "none" else value.frozen_copy()
        self.objective = _objective(value, self.target_value or value, target, loss)
        stored, image = stored_spaces(env.spaces), image_of(env.spaces)
        self.window = NStep(len(seeds), env.num_envs, stored, n_step, gamma)
        self.batch = empty_batch(len(seeds), batch_size, stored)
        holders = replay.storage.rows, self.window.window
        self.frames = FrameStore(image, env.num_envs, holders) if image else None
        self.updates = np.zeros(len(seeds), np.int64)
        self.num_envs, self.learning_starts = env.num_envs, learning_starts
        self.train_every, self.updates_per_event = train_every, updates
        self.target_network, self.target_every, self.tau = target_network, target_every, tau
        self.ignored = {
            key: f"it applies to agent.target_network={kind}"
            for key, kind in (("agent.target_every", "frozen"), ("agent.tau", "soft"))
            if kind != target_network
        }
        self.ignored |= self.objective.ignored
        if head:
            self.ignored["loss"] = "this head has a loss of its own"
        self._iteration = 0
        self._coverage: list[Coverage] = []
        if data is not None:
            self._take_in(data, env, n_step)

    def act(self, obs: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        self.exploration.see(obs)
        return self.exploration.choose(self.network.sample(obs), mask, step)

    def observe(self, transition: Transition, step: int, active: np.ndarray) -> None:
        self.network.observe(transition.obs, active)
        if self.rescaled:
            self.rescaled.observe(transition.reward, active)
        if self.frames:
            transition = self.frames.numbered(transition, active)
        self.replay.add(self.window.push(transition, active))
        # Going through the steps one by one keeps every period the same for any number of envs.
        for tick in range(step - self.num_envs + 1, step + 1):
            self._tick(tick, tick >= self.learning_starts and tick % self.train_every == 0, active)

    def iterate(self, iteration: int, active: np.ndarray) -> None:
        self._iteration = iteration
        self._tick(iteration, True, active)

    def update(self, step: int, active: np.ndarray) -> None:
        """One gradient step on one minibatch."""
        batch = self.batch
        slots = self.replay.sample(batch, step, active)
        if self.rescaled:  # here, so that the replay need not change when the scale does
            batch.reward *= self.rescaled.scale[:, None]
        errors = self.objective(self.frames.restored(batch) if self.frames else batch)
        self.network.descend(step, batch.filled)
        self.replay.note_errors(slots, errors, batch.filled)
        count_updates(self.updates, batch.filled)
        if self.target_network == "soft":
            self._move_target(self.tau)

    def diagnostics(self, step: int) -> Arrays:
        rates = self.exploration.rates(step) if self.interacts else {}
        rates |= self.replay.rates(step or self._iteration)
        per_seed = {name: np.full(len(self.updates), rate) for name, rate in rates.items()}
        return self.objective.diagnostics() | per_seed

    def coverage(self) -> list[Coverage]:
        return self._coverage

    def _take_in(self, data: Log, env: Task, n_step: int) -> None:
        if self.frames:
            raise UsageError("data.path cannot fill a replay of images. Remove it.")
        logged, n_seeds = data.transitions(env.spaces), len(self.updates)
        self._coverage = [describe(logged, env.spaces, self.gamma, data)] * n_seeds
        if self.rescaled:
            self.rescaled.observe(np.tile(logged.reward, (n_seeds, 1)), np.ones(n_seeds, bool))
        if isinstance(env, NoEnv):
            self.interacts, self.iterates = False, True
            by_state = separates_states(self.network, env.spaces)
            self.value = supported = Supported(self.value, n_seeds, env.spaces, by_state)
            masks = [supported.restrict(s, logged) for s in range(n_seeds)]
            logged = replace(logged, next_mask=masks[0])
            keys = ("exploration", "agent.learning_starts", "agent.train_every")
            self.ignored = {**self.ignored, **dict.fromkeys(keys, "env=none takes no steps")}
        prefill(self.replay, self.network, logged, n_seeds, n_step, self.gamma)

    def _tick(self, tick: int, trains: bool, active: np.ndarray) -> None:
        for _ in range(self.updates_per_event if trains else 0):
            self.update(tick, active)
        if self.target_network == "frozen" and tick % self.target_every == 0:
            self._move_target(1.0)

    def _move_target(self, share: float) -> None:
        assert self.target_value is not None
        self.target_value.follow(self.network, share)


def _rescaled(
    network: Approximator, n_seeds: int, scale: RewardScale, head: Head | None
) -> Rescaled | None:
    """A linear value learns alike at any scale, and a categorical head is given its range."""
    is_indifferent = network.weights is not None or isinstance(head, Categorical)
    if scale == 1 or (scale == "auto" and is_indifferent):
        return None
    return Rescaled(network, n_seeds, scale)


def _objective(
    network: Approximator, target: Approximator, rule: TargetRule, loss: Huber
) -> Objective:
    if loss.needs_network:
        from rlx.agents.own_objective import OwnObjective

        return OwnObjective(network, target, rule, loss)  # type: ignore[arg-type]
    if isinstance(network, Distributions):
        return Distributional(network, target, rule)
    return TemporalDifference(network, target, rule, loss)
