"""An online agent that values a fixed policy, and its distance from the exact answer."""

import numpy as np

from rlx.agents.fixed_policy import FixedPolicy
from rlx.agents.online import OnlineAgent
from rlx.envs.distance import model_to_compare_with
from rlx.interfaces import Arrays, Task, Transition

# Sutton & Barto compare prediction methods by their mean error over this many episodes.
_EARLY_EPISODES = 10


class PredictionAgent(OnlineAgent):
    """Where the task has a table, it reports the RMS error of the states' values."""

    predicts = True
    stateful = ("early_errors", "early_episodes")

    def compare_with(self, env: Task, policy: FixedPolicy) -> None:
        from rlx.mdp.exact import policy_q, scored_pairs  # SciPy's solvers are slow to load

        n_seeds, model = len(self.updates), model_to_compare_with(env)
        self.early_errors, self.early_episodes = np.zeros(n_seeds), np.zeros(n_seeds, np.int64)
        self.truth = None
        if model is None:
            return
        chances = policy(model.observations[None], model.offered[None])[0]
        if (q := policy_q(model, chances, self.gamma)) is not None:
            scored = scored_pairs(model).any(axis=1)
            self.states, self.chances = model.observations[scored], chances[scored]
            self.truth = (self.chances * np.where(self.chances > 0, q[scored], 0.0)).sum(axis=1)

    def observe(self, transition: Transition, step: int, active: np.ndarray) -> None:
        super().observe(transition, step, active)
        if self.any_fresh and self.truth is not None:
            counted = self.fresh & active & (self.early_episodes < _EARLY_EPISODES)
            if counted.any():
                self.early_errors[counted] += self._errors()[counted]
                self.early_episodes += counted

    def measure(self) -> Arrays:
        if self.truth is None:
            return {}
        complete = self.early_episodes == _EARLY_EPISODES
        early = np.where(complete, self.early_errors / _EARLY_EPISODES, np.nan)
        return {"v_rmse": self._errors(), "v_rmse_first_10": early}

    def _errors(self) -> np.ndarray:
        q = self.value.predict(np.repeat(self.states[None], len(self.updates), axis=0))
        with np.errstate(over="ignore", invalid="ignore"):  # the values may be diverging
            return np.sqrt((((self.chances * q).sum(axis=2) - self.truth) ** 2).mean(axis=1))
