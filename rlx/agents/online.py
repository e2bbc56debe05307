"""Learning from each step or episode as it comes: Q-learning, SARSA and their relatives."""

from collections.abc import Sequence

import numpy as np

from rlx.agents.aims import Aim
from rlx.agents.fused_returns import can_learn_in_turn, learn_in_turn
from rlx.agents.fused_step import FusedStep, can_fuse
from rlx.agents.returns import Returns
from rlx.interfaces import Agent, Approximator, Arrays, Task, Transition, count_updates
from rlx.kernels import lean_kernel
from rlx.replay.memory import Replay
from rlx.replay.n_step import NStep
from rlx.replay.rows import empty_batch
from rlx.rules.losses import Huber
from rlx.rules.targets import NextState, bootstrap
from rlx.values.encodings import StateValues
from rlx.values.linear import Linear
from rlx.values.pair import Pair
from rlx.values.traces import Eligibility, TraceStep, at_actions

_FEW_ROUNDS = 3  # of updates, which cost less than gathering them for one call


class OnlineAgent(Agent):
    """Moves the value of what it just did towards a target, which the aim's weights define.

    The correction reaches earlier steps through `traces` or `returns`, or through neither.
    """

    stateful: tuple[str, ...] = ("learner", "aim", "loss", "traces", "returns", "updates")
    stateful += ("planned", "ratio", "fresh", "any_fresh")

    def __init__(
        self,
        seeds: Sequence[int],
        value: Approximator,
        aim: Aim,
        loss: Huber,
        gamma: float,
        traces: Eligibility | None = None,
        returns: Returns | None = None,
    ) -> None:
        self.learner, self.aim, self.loss, self.gamma = value, aim, loss, float(gamma)
        self.value = value.policy() if isinstance(value, Pair) else value
        self.traces, self.returns = traces, returns
        self.updates = np.zeros(len(seeds), np.int64)
        shape = (len(seeds), 1)
        self.ones, self.ratio, self.discount = np.ones(shape), np.ones(shape), np.ones(shape)
        # A state's value depends on the action that was taken there; an action's value does not.
        self.weight = self.ratio if isinstance(value, StateValues) else self.ones
        # SARSA takes the action that it bootstrapped from, unless a new episode has begun.
        self.plans_ahead, self.planned = "action" in aim.needs, np.zeros(shape, np.int64)
        self.fresh, self.any_fresh = np.ones(len(seeds), bool), True
        self.fused = FusedStep(self) if not returns and can_fuse(value, aim, loss) else None
        self.in_turn = can_learn_in_turn(value, loss)

    def act(self, obs: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        if not self.plans_ahead:
            if self.fused:
                return self.fused.choose(obs, mask, step)
            return self.aim.choose(self.learner, obs, mask, step, self.ratio)
        if self.any_fresh and self.fused:
            self.fused.choose(obs, mask, step)
        elif self.any_fresh:
            # The other seeds get their draws back: a result must not depend on its neighbours.
            before = self.aim.random.copy()
            action = self.aim.choose(self.learner, obs, mask, step, self.ratio)
            _take_where(self.fresh, action, self.planned, before, self.aim.random)
        return self.planned.copy()

    def observe(self, transition: Transition, step: int, active: np.ndarray) -> None:
        if self.fused:
            self.any_fresh = self.fused.observe(transition, step, active)
            return
        t, returns = transition, self.returns
        self.learner.observe(t.obs, active)
        self.any_fresh = _note_ends(t.terminated, t.ended, self.gamma, self.discount, self.fresh)
        if returns is not None:
            returns.push(t, self.ratio, active)
            if not returns.rounds and self.aim.needs <= {"behaviour"}:  # nothing is drawn below
                return
        following, weights = self.look_ahead(t.next_obs, t.next_mask, step)
        if returns is None:
            self._learn_from_step(t, weights, following.q, step, active)
        elif self.in_turn and returns.rounds > _FEW_ROUNDS:
            self._learn_in_turn(returns, weights, following.q, step)
        else:
            for obs, action, reward, discount, weight, due in returns.updates():
                target = bootstrap(reward, discount, weights, following.q)
                self.update(obs, action, target, weight, step, due)
        if following.action is not None:
            self.planned[:] = following.action

    def look_ahead(
        self, obs: np.ndarray, mask: np.ndarray, step: int
    ) -> tuple[NextState, np.ndarray]:
        """The state to bootstrap from, and the weights of its actions."""
        if "q_online" in self.aim.needs:
            assert isinstance(self.learner, Pair)
            q_online, q = self.learner.toss(obs)
        else:
            q_online = q = self.learner.predict(obs)
        following = NextState(q, mask, q_online)
        return following, self.aim.weights(obs, following, step)

    def update(
        self,
        obs: np.ndarray,
        action: np.ndarray,
        target: np.ndarray,
        weight: np.ndarray,
        step: int,
        active: np.ndarray,
    ) -> np.ndarray:
        """One gradient step towards `target`. Returns the TD errors."""
        _, q_gradient, td_error = self._error(obs, action, target, weight, active)
        self.learner.backward(q_gradient)
        self.learner.descend(step, active)
        return td_error

    def diagnostics(self, step: int) -> Arrays:
        rates = {name: np.full(len(self.updates), x) for name, x in self.aim.rates(step).items()}
        return self.loss.diagnostics() | rates

    def _learn_from_step(
        self, t: Transition, weights: np.ndarray, q_next: np.ndarray, step: int, active: np.ndarray
    ) -> None:
        target = bootstrap(t.reward, self.discount, weights, q_next)
        if self.traces is None:
            self.update(t.obs, t.action, target, self.weight, step, active)
        else:
            q, q_gradient, _ = self._error(t.obs, t.action, target, self.ones, active)
            now = TraceStep(t.action, q, q_gradient, q_next, self.ratio, self.weight, t.ended)
            self.traces.learn(now, step, active)

    def _learn_in_turn(
        self, returns: Returns, weights: np.ndarray, q_next: np.ndarray, step: int
    ) -> None:
        assert isinstance(self.learner, Linear)
        obs, action, reward, discount, weight, seed = returns.all_updates()
        target = bootstrap(reward, discount, weights[seed], q_next[seed])
        learn_in_turn(self.learner, self.loss, seed, obs, (action, target, weight), step)
        self.updates += np.bincount(seed, minlength=len(self.updates))

    def _error(
        self,
        obs: np.ndarray,
        action: np.ndarray,
        target: np.ndarray,
        weight: np.ndarray,
        active: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Begin an update: the values, the loss's gradient on them, and the TD errors."""
        q = self.learner.forward(obs)
        if self.learner.counts_visits:
            # Counting a visit by its weight makes sample averages weighted importance sampling.
            self.learner.count_visits(at_actions(q, action, weight * active[:, None]))
        count_updates(self.updates, active)
        return q, *self.loss(q, action, target, weight)


class DynaAgent(OnlineAgent):
    """After each real step, also learns from some that a model makes up (Sutton 1990)."""

    stateful = ("model", "window")

    def add_model(self, env: Task, model: Replay, planning_steps: int) -> None:
        self.model, self.planning_steps = model, planning_steps
        self.window = NStep(len(self.updates), 1, env.spaces, 1, self.gamma)
        self.imagined = empty_batch(len(self.updates), 1, env.spaces)

    def observe(self, transition: Transition, step: int, active: np.ndarray) -> None:
        super().observe(transition, step, active)
        self.model.add(self.window.push(transition, active))
        batch = self.imagined
        for _ in range(self.planning_steps):
            slots = self.model.sample(batch, step, active)
            following, weights = self.look_ahead(batch.next_obs, batch.next_mask, step)
            target = bootstrap(batch.reward, batch.discount, weights, following.q)
            error = self.update(batch.obs, batch.action, target, batch.weight, step, batch.filled)
            self.model.note_errors(slots, error, batch.filled)


@lean_kernel
def _note_ends(
    terminated: np.ndarray, ended: np.ndarray, gamma: float, discount: np.ndarray, fresh: np.ndarray
) -> bool:
    """Fill in the bootstrap's discount and which seeds begin an episode; return if any does."""
    any_fresh = False
    for s in range(len(fresh)):
        discount[s, 0], fresh[s] = 0.0 if terminated[s, 0] else gamma, ended[s, 0]
        any_fresh |= fresh[s]
    return any_fresh


@lean_kernel
def _take_where(
    which: np.ndarray, new: np.ndarray, action: np.ndarray, before: np.ndarray, random: np.ndarray
) -> None:
    for s in range(len(which)):
        if which[s]:
            action[s, 0] = new[s, 0]
        else:
            random[s] = before[s]
