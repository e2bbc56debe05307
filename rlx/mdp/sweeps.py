"""The Bellman backup, applied to every state of a table."""

import numpy as np

from rlx.kernels import kernel
from rlx.mdp.model import Model

_GREEDY = np.empty((0, 0))


def sweep(
    model: Model,
    gamma: float,
    v: np.ndarray,
    q: np.ndarray,
    actions: np.ndarray,
    policy: np.ndarray | None = None,
    in_place: bool = False,
) -> tuple[float, float]:
    """Back up `q` where `actions` [N, A] is true, and `v` as its mean under `policy`, or its max.

    In place, a state sees the new values of those before it. Returns the largest changes in `v`
    and in `q`.
    """
    return _sweep(
        model.first,
        model.chance,
        model.next_state,
        model.reward,
        model.terminated,
        actions,
        _GREEDY if policy is None else policy,
        float(gamma),
        v if in_place else v.copy(),
        v,
        q,
    )


def look_ahead(model: Model, gamma: float, v: np.ndarray) -> np.ndarray:
    """The value [N, A] of each legal action, if `v` follows; zero for the others."""
    q = np.zeros(model.mask.shape)
    sweep(model, gamma, v.copy(), q, model.mask)
    return q


def expected_rewards(model: Model) -> np.ndarray:
    return look_ahead(model, 0.0, np.zeros(model.n_states))


@kernel
def _sweep(
    first: np.ndarray,
    chance: np.ndarray,
    next_state: np.ndarray,
    reward: np.ndarray,
    terminated: np.ndarray,
    actions: np.ndarray,
    policy: np.ndarray,
    gamma: float,
    v_next: np.ndarray,
    v: np.ndarray,
    q: np.ndarray,
) -> tuple[float, float]:
    n_states, n_actions = q.shape
    v_change, q_change = 0.0, 0.0
    for s in range(n_states):
        best, mean = -np.inf, 0.0
        for a in range(n_actions):
            if actions[s, a]:
                value, pair = 0.0, s * n_actions + a
                # Unsigned indices spare Numba's test for negative ones, which is 40% of the time.
                for m in range(np.uint64(first[pair]), np.uint64(first[pair + 1])):
                    later = 0.0 if terminated[m] else v_next[np.uint64(next_state[m])]
                    value += chance[m] * (reward[m] + gamma * later)
                q_change, q[s, a] = max(q_change, abs(value - q[s, a])), value
                best = max(best, value)
                if len(policy):
                    mean += policy[s, a] * value
        new = mean if len(policy) or best == -np.inf else best
        v_change, v[s] = max(v_change, abs(new - v[s])), new
    return v_change, q_change
