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
) -> tuple[float, float, float]:
    """Back up `q` where `actions` [N, A] is true, and `v` as its mean under `policy`, or its max.

    In place, a state sees the new values of those before it. Returns the largest changes in `v`
    and in `q`, and the largest size of a value in `q`.
    """
    return _sweep(
        model.first,
        model.going_on,
        model.next_state,
        model.expected_reward,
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


@kernel
def _sweep(
    first: np.ndarray,
    going_on: np.ndarray,
    next_state: np.ndarray,
    reward: np.ndarray,
    actions: np.ndarray,
    policy: np.ndarray,
    gamma: float,
    v_next: np.ndarray,
    v: np.ndarray,
    q: np.ndarray,
) -> tuple[float, float, float]:
    n_states, n_actions = q.shape
    v_change, q_change, size = 0.0, 0.0, 0.0
    for s in range(n_states):
        best, mean = -np.inf, 0.0
        for a in range(n_actions):
            if actions[s, a]:
                # Unsigned indices spare Numba's test for negative ones, which is 40% of the time.
                later, pair = 0.0, np.uint64(s * n_actions + a)
                for m in range(np.uint64(first[pair]), np.uint64(first[pair + np.uint64(1)])):
                    term = going_on[m] * v_next[np.uint64(next_state[m])]
                    later += term if going_on[m] else 0.0  # what follows an end may be NaN
                value = reward[s, a] + gamma * later
                change, q[s, a] = abs(value - q[s, a]), value
                q_change = change if change > q_change else q_change
                size = abs(value) if abs(value) > size else size
                best = value if value > best else best
                if len(policy):
                    mean += policy[s, a] * value
        new = mean if len(policy) or best == -np.inf else best
        v_change, v[s] = max(v_change, abs(new - v[s])), new
    return v_change, q_change, size
