"""Gymnasium's Pendulum-v1, compiled, with its torque chosen from a grid."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from rlx.envs.compiled import CompiledTask, Dynamics
from rlx.interfaces import Task
from rlx.kernels import kernel
from rlx.settings import Count, Natural
from rlx.spaces import Field, Spaces
from rlx.streams import between

_TOP_TORQUE, _TOP_SPIN, _TIME_STEP = 2.0, 8.0, 0.05


def pendulum_task(
    id: str,
    kwargs: Mapping[str, Any] | None = None,
    wrappers: Sequence[Callable[..., Any]] = (),
    max_steps: Natural | None = None,
    num_envs: Count = 1,
    candidates: Annotated[int, Meta(ge=2, le=100_000)] = 5,
) -> Task:
    """The compiled twin, or the real env if the settings change anything."""
    if id != "Pendulum-v1" or kwargs or wrappers:
        from rlx.envs.gym import GymTask

        return GymTask(id, kwargs, wrappers, max_steps, num_envs, candidates)
    torques = np.linspace(-_TOP_TORQUE, _TOP_TORQUE, candidates).astype(np.float32).astype(float)
    high = np.array([1.0, 1.0, _TOP_SPIN])
    spaces = Spaces((Field.between(-high, high),), tuple([torque] for torque in torques.tolist()))
    region = (-math.pi, -_TOP_SPIN), (math.pi, _TOP_SPIN)
    dynamics = Dynamics(spaces, 2, 200, partial(_advance, torques), _restart, region, _observe)
    return CompiledTask(dynamics, max_steps, num_envs)


@kernel
def _observe(state: np.ndarray, obs: np.ndarray) -> None:
    obs[0], obs[1], obs[2] = math.cos(state[0]), math.sin(state[0]), state[1]


@kernel
def _advance(
    torques: np.ndarray,
    state: np.ndarray,
    action: np.ndarray,
    active: np.ndarray,
    random: np.ndarray,
    reward: np.ndarray,
    next_obs: np.ndarray,
    terminated: np.ndarray,
) -> None:
    """A rod of unit mass and length under a gravity of 10. The angle is zero upright."""
    for s in range(state.shape[0]):
        for e in range(state.shape[1] if active[s] else 0):
            now, torque = state[s, e], torques[action[s, e]]
            lean = (now[0] + math.pi) % math.tau - math.pi
            reward[s, e] = -(lean**2 + 0.1 * now[1] ** 2 + 0.001 * torque**2)
            spin = now[1] + _TIME_STEP * (15.0 * math.sin(now[0]) + 3.0 * torque)
            now[1] = min(max(spin, -_TOP_SPIN), _TOP_SPIN)
            now[0] += _TIME_STEP * now[1]
            _observe(now, next_obs[s, e])


@kernel
def _restart(state: np.ndarray, which: np.ndarray, random: np.ndarray, obs: np.ndarray) -> None:
    for s in range(state.shape[0]):
        for e in range(state.shape[1]):
            if which[s, e]:
                state[s, e, 0] = between(random, s, -math.pi, math.pi)
                state[s, e, 1] = between(random, s, -1.0, 1.0)
                _observe(state[s, e], obs[s, e])
