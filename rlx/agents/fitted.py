"""Learning from a whole batch of transitions at once: LSTD, LSPI, fitted Q-iteration and NFQ."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from rlx.data.coverage import Coverage, describe
from rlx.data.log import Log
from rlx.data.support import Supported, separates_states
from rlx.data.transitions import Recorder, Transitions
from rlx.envs.none import NoEnv
from rlx.errors import UsageError
from rlx.fitting.hints import Hints
from rlx.fitting.learner import Learner
from rlx.fitting.methods import Method, choose_method
from rlx.fitting.per_seed import PerSeed
from rlx.interfaces import Agent, Arrays, QFunction, Task, Transition
from rlx.rules.exploration import EpsilonGreedy, Exploration
from rlx.rules.targets import TargetRule
from rlx.settings import Count, NonNegative, Positive, Probability
from rlx.values.traces import NoTraces, Traces

_METRICS = ("q", "value_change", "policy_change")


class FittedAgent(Agent):
    """A fixed batch is the data file, or else what a random policy gathers before the first fit.

    With `fit_every` the batch grows: the agent explores, and fits again at that period.
    """

    stateful = ("value", "recorder", "rule", "exploration", "updates", "latest")
    iterates = True
    value: Supported

    def __init__(
        self,
        seeds: Sequence[int],
        env: Task,
        make_value: Callable[..., QFunction],
        target: TargetRule,
        traces: Traces | NoTraces,
        make_exploration: Callable[[], Exploration] | None = None,
        data: Log | None = None,
        *,
        method: Method,
        gamma: Probability,
        ridge: Positive,
        tolerance: NonNegative,
        fit_every: Count | Literal["episode"] | None,
        fits: Count,
        hints: Hints,
    ) -> None:
        if fit_every and isinstance(env, NoEnv):
            raise UsageError("agent.fit_every grows the batch, which needs an env. Set it to null.")
        self.seeds, self.spaces, self.num_envs, self.data = seeds, env.spaces, env.num_envs, data
        self.gamma, self.tolerance, self.fit_every, self.fits = gamma, tolerance, fit_every, fits
        self.interacts, self.predicts = bool(fit_every or not data), "action" in target.needs
        self.hints = hints.checked(env.spaces)
        self.rule = target
        self.logged = data.transitions(env.spaces) if data else None

        values = [make_value(seeds=[seed]) for seed in seeds]
        make_fit, ignored = choose_method(method, values[0], gamma, ridge, traces)
        make_regression, _ = choose_method("regression", values[0], gamma, ridge, NoTraces())
        self.learners = [
            Learner(seed, value, make_value, make_fit, make_regression, target)
            for seed, value in zip(seeds, values, strict=True)
        ]
        self.by_state = separates_states(values[0], env.spaces)
        self.value = Supported(PerSeed(values), len(seeds), env.spaces, self.by_state)
        self.recorder = Recorder(len(seeds), env.num_envs, env.spaces)
        explores = fit_every and make_exploration
        self.exploration = explores() if explores else EpsilonGreedy(seeds, 1.0)
        self.updates = np.zeros(len(seeds), np.int64)
        self.latest = np.full((len(seeds), len(_METRICS)), np.nan)
        self._bound_at = np.full(len(seeds), -1)  # the steps recorded when each batch was made
        self.ignored = ignored | self._idle_settings()

    def act(self, obs: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        if self.fit_every and self.data and step == 0:
            self._refit(np.ones(len(mask), bool))
        q = np.zeros(mask.shape)
        if self.updates.any():
            q = np.where(self.updates[:, None, None] > 0, self.value.predict(obs), q)
        self.exploration.see(obs)
        return self.exploration.choose(q, mask, step)

    def observe(self, transition: Transition, step: int, active: np.ndarray) -> None:
        self.recorder.record(transition, active)
        if self.fit_every == "episode":
            self._refit(active & transition.ended.any(axis=1))
        elif self.fit_every and step % self.fit_every < self.num_envs:
            self._refit(active)

    def iterate(self, iteration: int, active: np.ndarray) -> None:
        for s in np.flatnonzero(active).tolist():
            active[s] = not self._fit(s)

    def coverage(self) -> list[Coverage]:
        if not self.recorder.counts.any():
            shared = self.logged and describe(self.logged, self.spaces, self.gamma, self.data)
            return [shared] * len(self.seeds) if shared else []
        batches = map(self._batch, range(len(self.seeds)))
        return [describe(batch, self.spaces, self.gamma, self.data) for batch in batches]

    def measure(self) -> Arrays:
        return dict(zip(_METRICS, self.latest.T.copy(), strict=True))

    def state_dict(self) -> dict[str, Any]:
        learners = {
            str(s): learner.state_dict()
            | ({"progress": learner.progress()} if self._is_bound(s) else {})
            for s, learner in enumerate(self.learners)
        }
        return super().state_dict() | {"learners": learners}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self._bound_at[:] = -1
        for s, learner in enumerate(self.learners):
            learner.load_state_dict(own := state["learners"][str(s)])
            if "progress" in own:
                self._bind(s)
                learner.load_progress(own["progress"])

    def _refit(self, which: np.ndarray) -> None:
        for s in np.flatnonzero(which).tolist():
            for _ in range(self.fits):
                if self._fit(s):
                    break

    def _fit(self, s: int) -> bool:
        """One iteration on all that seed `s` has. Returns whether its values have settled."""
        if not self._is_bound(s):
            self._bind(s)
        self.latest[s] = _, value_change, _ = self.learners[s].iterate()
        self.updates[s] += 1
        return value_change <= self.tolerance

    def _is_bound(self, s: int) -> bool:
        return self._bound_at[s] == self.recorder.counts[s]

    def _bind(self, s: int) -> None:
        self._bound_at[s], batch = self.recorder.counts[s], self._batch(s)
        batch = replace(batch, next_mask=self.value.restrict(s, batch))
        self.learners[s].bind(self.hints.added_to(batch, self.seeds[s]), self.by_state)

    def _batch(self, s: int) -> Transitions:
        if not self.recorder.counts[s]:
            if self.logged is None:
                raise UsageError("There is nothing to fit. Set trainer.steps or data.path.")
            return self.logged
        recorded = self.recorder.transitions(s)
        return self.logged.followed_by(recorded) if self.logged else recorded

    def _idle_settings(self) -> dict[str, str]:
        idle = {} if self.fit_every else {"agent.fits": "it applies when agent.fit_every is set"}
        if not self.interacts:
            reason = "the batch is data.path, and only agent.fit_every lets an env add to it"
            keys = ("trainer.steps", "trainer.episodes", "env.random_starts", "env.train_max_steps")
            idle |= dict.fromkeys(keys, reason)
        return idle
