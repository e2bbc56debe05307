"""The two pole tasks of the papers on LSPI and NFQ. Their costs are negative rewards here."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from rlx.envs.compiled import CompiledTask, Dynamics, uniform_starts
from rlx.envs.control import box_spaces, cart_pole_accelerations, push_cart_pole
from rlx.errors import UsageError
from rlx.interfaces import Task
from rlx.kernels import kernel
from rlx.settings import Count, Natural
from rlx.streams import between

_HORIZONTAL = math.pi / 2
_TRACK_END, _FALLEN_ANGLE, GOAL_RADIUS = 2.4, 0.7, 0.05


def pole_task(
    name: Literal["inverted_pendulum", "cartpole_regulator"],
    kwargs: Mapping[str, Any] | None = None,
    max_steps: Natural | None = None,
    num_envs: Count = 1,
    random_starts: bool = False,
    train_max_steps: Count | None = None,
) -> Task:
    if kwargs:
        raise UsageError(f"env={name} takes no env.kwargs. Remove them.")
    return CompiledTask(_POLES[name], max_steps, num_envs, random_starts, train_max_steps)


@kernel
def _advance_pendulum(
    state: np.ndarray,
    action: np.ndarray,
    active: np.ndarray,
    random: np.ndarray,
    reward: np.ndarray,
    next_obs: np.ndarray,
    terminated: np.ndarray,
) -> None:
    """Lagoudakis & Parr's (2003) pendulum: one Euler step of 0.1 s under a noisy force."""
    for s in range(state.shape[0]):
        for e in range(state.shape[1] if active[s] else 0):
            now = state[s, e]
            force = 50.0 * (action[s, e] - 1) + between(random, s, -10.0, 10.0)
            turning = cart_pole_accelerations(now[0], now[1], force, 8.0, 2.0, 0.5)[1]
            for d, rate in enumerate((now[1], turning)):
                now[d] += 0.1 * rate
                next_obs[s, e, d] = now[d]
            terminated[s, e] = abs(now[0]) > _HORIZONTAL
            reward[s, e] = -1.0 if terminated[s, e] else 0.0


@kernel
def _advance_regulator(
    state: np.ndarray,
    action: np.ndarray,
    active: np.ndarray,
    random: np.ndarray,
    reward: np.ndarray,
    next_obs: np.ndarray,
    terminated: np.ndarray,
) -> None:
    """Riedmiller's (2005) regulator: CartPole's physics, with a cost away from the centre."""
    for s in range(state.shape[0]):
        for e in range(state.shape[1] if active[s] else 0):
            now = state[s, e]
            push_cart_pole(now, action[s, e], next_obs[s, e])
            terminated[s, e] = abs(now[0]) > _TRACK_END or abs(now[2]) > _FALLEN_ANGLE
            step_reward = 0.0 if abs(now[0]) <= GOAL_RADIUS else -0.01
            reward[s, e] = -1.0 if terminated[s, e] else step_reward


_PENDULUM_HIGH = np.array([math.pi, np.inf])
_REGULATOR_HIGH = np.array([2 * _TRACK_END, np.inf, 2 * _FALLEN_ANGLE, np.inf])

_POLES = {
    "inverted_pendulum": Dynamics(
        box_spaces(-_PENDULUM_HIGH, _PENDULUM_HIGH, 3),
        state_size=2,
        max_steps=3000,
        advance=_advance_pendulum,
        restart=uniform_starts([-0.2, -0.2], [0.2, 0.2]),
        region=([-_HORIZONTAL, -5], [_HORIZONTAL, 5]),
    ),
    "cartpole_regulator": Dynamics(
        box_spaces(-_REGULATOR_HIGH, _REGULATOR_HIGH, 2),
        state_size=4,
        max_steps=3000,
        advance=_advance_regulator,
        restart=uniform_starts([-1, 0, -0.3, 0], [1, 0, 0.3, 0]),
        region=([-_TRACK_END, -2, -_FALLEN_ANGLE, -2], [_TRACK_END, 2, _FALLEN_ANGLE, 2]),
    ),
}
