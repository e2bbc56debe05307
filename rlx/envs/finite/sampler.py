"""Playing a finite MDP from its table."""

import numpy as np

from rlx.envs.batched import BatchedEnvs
from rlx.kernels import lean_kernel
from rlx.mdp.model import Model
from rlx.streams import normal, uniform


class FiniteEnvs(BatchedEnvs):
    """An action with no outcomes, which no agent takes, pays nothing and changes nothing."""

    stateful = ("state", "random")

    def __init__(self, model: Model, random: np.ndarray, num_envs: int, max_steps: int) -> None:
        super().__init__(len(random), num_envs, model.spaces, max_steps)
        self.model, self.random = model, random
        self.state = np.zeros((len(random), num_envs), np.int64)
        self.starts = np.flatnonzero(model.start)
        self.start_thresholds = model.start[self.starts].cumsum()[:-1]
        self.restart(np.ones_like(self.ended))

    def advance(self, action: np.ndarray, active: np.ndarray) -> None:
        model, out = self.model, self.transition
        _advance(
            model.first,
            model.chance,
            model.next_state,
            model.reward,
            model.terminated,
            model.reward_std,
            model.observations,
            model.offered,
            self.state,
            action,
            active,
            self.random,
            out.reward,
            out.next_obs,
            out.next_mask,
            out.terminated,
        )

    def restart(self, which: np.ndarray) -> None:
        _restart(
            self.starts,
            self.start_thresholds,
            self.model.observations,
            self.model.offered,
            self.state,
            which,
            self.random,
            self.obs,
            self.mask,
        )


@lean_kernel
def _advance(
    first: np.ndarray,
    chance: np.ndarray,
    next_state: np.ndarray,
    mean_reward: np.ndarray,
    ends: np.ndarray,
    reward_std: np.ndarray,
    observations: np.ndarray,
    offered: np.ndarray,
    state: np.ndarray,
    action: np.ndarray,
    active: np.ndarray,
    random: np.ndarray,
    reward: np.ndarray,
    next_obs: np.ndarray,
    next_mask: np.ndarray,
    terminated: np.ndarray,
) -> None:
    for s in range(state.shape[0]):
        for e in range(state.shape[1] if active[s] else 0):
            now = state[s, e]
            pair = now * offered.shape[1] + action[s, e]
            outcome, last = first[pair], first[pair + 1] - 1
            reward[s, e], terminated[s, e] = 0.0, False
            if outcome <= last:
                rest = uniform(random, s) if outcome < last else 0.0
                while outcome < last and rest >= chance[outcome]:
                    rest -= chance[outcome]
                    outcome += 1
                reward[s, e], terminated[s, e] = mean_reward[outcome], ends[outcome]
                if reward_std[now] > 0.0:
                    reward[s, e] += reward_std[now] * normal(random, s)
                now = state[s, e] = next_state[outcome]
            for d in range(observations.shape[1]):
                next_obs[s, e, d] = observations[now, d]
            for a in range(offered.shape[1]):
                next_mask[s, e, a] = offered[now, a]


@lean_kernel
def _restart(
    starts: np.ndarray,
    thresholds: np.ndarray,
    observations: np.ndarray,
    offered: np.ndarray,
    state: np.ndarray,
    which: np.ndarray,
    random: np.ndarray,
    obs: np.ndarray,
    mask: np.ndarray,
) -> None:
    for s in range(state.shape[0]):
        for e in range(state.shape[1]):
            if which[s, e]:
                drawn = np.searchsorted(thresholds, uniform(random, s)) if len(thresholds) else 0
                now = state[s, e] = starts[drawn]
                for d in range(observations.shape[1]):
                    obs[s, e, d] = observations[now, d]
                for a in range(offered.shape[1]):
                    mask[s, e, a] = offered[now, a]
