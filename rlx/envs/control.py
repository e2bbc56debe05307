"""Gymnasium's classic control tasks, compiled. Tests hold them to Gymnasium's, step for step."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rlx.envs.compiled import CompiledTask, Dynamics, uniform_starts
from rlx.errors import UsageError
from rlx.interfaces import Task
from rlx.kernels import kernel, lean_kernel
from rlx.settings import Count, Natural
from rlx.spaces import Field, Spaces
from rlx.streams import between


def control_task(
    id: str,
    kwargs: Mapping[str, Any] | None = None,
    wrappers: Sequence[Callable[..., Any]] = (),
    max_steps: Natural | None = None,
    num_envs: Count = 1,
    random_starts: bool = False,
    train_max_steps: Count | None = None,
) -> Task:
    """The compiled twin of a Gymnasium env, or the real one if the settings change anything."""
    if id in TWINS and not kwargs and not wrappers:
        return CompiledTask(TWINS[id], max_steps, num_envs, random_starts, train_max_steps)
    if random_starts or train_max_steps:
        raise UsageError(
            "env.random_starts and env.train_max_steps need the compiled env, which another id, "
            "kwargs or wrappers replace.\nSet env.random_starts=false env.train_max_steps=null."
        )
    from rlx.envs.gym import GymTask

    return GymTask(id, kwargs, wrappers, max_steps, num_envs)


_TRACK_END, _FALLEN_ANGLE = 2.4, math.radians(12)


@kernel
def cart_pole_accelerations(
    angle: float, spin: float, force: float, cart_mass: float, pole_mass: float, half_length: float
) -> tuple[float, float]:
    """Of the cart and of the pole's angle, without friction (Barto, Sutton & Anderson 1983)."""
    mass, sin, cos = cart_mass + pole_mass, math.sin(angle), math.cos(angle)
    thrust = (force + pole_mass * half_length * spin**2 * sin) / mass
    turning = (9.8 * sin - cos * thrust) / (half_length * (4 / 3 - pole_mass * cos**2 / mass))
    return thrust - pole_mass * half_length * turning * cos / mass, turning


@kernel
def push_cart_pole(state: np.ndarray, action: int, next_obs: np.ndarray) -> None:
    """One Euler step of 0.02 s, under 10 N to the left or right."""
    force = 10.0 if action == 1 else -10.0
    pushing, turning = cart_pole_accelerations(state[2], state[3], force, 1.0, 0.1, 0.5)
    for d, rate in enumerate((state[1], pushing, state[3], turning)):
        state[d] += 0.02 * rate
        next_obs[d] = state[d]


@kernel
def _advance_cart_pole(
    state: np.ndarray,
    action: np.ndarray,
    active: np.ndarray,
    random: np.ndarray,
    reward: np.ndarray,
    next_obs: np.ndarray,
    terminated: np.ndarray,
) -> None:
    for s in range(state.shape[0]):
        for e in range(state.shape[1] if active[s] else 0):
            now = state[s, e]
            push_cart_pole(now, action[s, e], next_obs[s, e])
            reward[s, e] = 1.0
            terminated[s, e] = abs(now[0]) > _TRACK_END or abs(now[2]) > _FALLEN_ANGLE


_LEFT_WALL, _RIGHT_WALL, _GOAL, _TOP_SPEED = -1.2, 0.6, 0.5, 0.07


@lean_kernel
def _advance_mountain_car(
    state: np.ndarray,
    action: np.ndarray,
    active: np.ndarray,
    random: np.ndarray,
    reward: np.ndarray,
    next_obs: np.ndarray,
    terminated: np.ndarray,
) -> None:
    """Moore's (1990) car, as in Sutton & Barto's example 10.1."""
    for s in range(state.shape[0]):
        for e in range(state.shape[1] if active[s] else 0):
            position, velocity = state[s, e, 0], state[s, e, 1]
            velocity += 0.001 * (action[s, e] - 1) - 0.0025 * math.cos(3 * position)
            velocity = min(max(velocity, -_TOP_SPEED), _TOP_SPEED)
            position = min(max(position + velocity, _LEFT_WALL), _RIGHT_WALL)
            if position == _LEFT_WALL:
                velocity = max(velocity, 0.0)
            next_obs[s, e, 0] = state[s, e, 0] = position
            next_obs[s, e, 1] = state[s, e, 1] = velocity
            reward[s, e] = -1.0
            terminated[s, e] = position >= _GOAL and velocity >= 0.0


@lean_kernel
def _restart_mountain_car(
    state: np.ndarray, which: np.ndarray, random: np.ndarray, obs: np.ndarray
) -> None:
    for s in range(state.shape[0]):
        for e in range(state.shape[1]):
            if which[s, e]:
                obs[s, e, 0] = state[s, e, 0] = between(random, s, -0.6, -0.4)
                obs[s, e, 1] = state[s, e, 1] = 0.0


_TOP_SPINS = (4 * math.pi, 9 * math.pi)
_Four = tuple[float, float, float, float]


@kernel
def _acrobot_rates(state: np.ndarray, lean: _Four, time: float, torque: float) -> _Four:
    """The state's derivative at `state + time * lean`.

    Sutton's (1996) equations, for links of unit mass, length and inertia.
    """
    shoulder, elbow = state[0] + time * lean[0], state[1] + time * lean[1]
    spin1, spin2 = state[2] + time * lean[2], state[3] + time * lean[3]
    sin, cos = math.sin(elbow), math.cos(elbow)
    inertia, coupling = 3.5 + cos, 1.25 + 0.5 * cos
    pull2 = 4.9 * math.sin(shoulder + elbow)
    pull1 = 14.7 * math.sin(shoulder) + pull2 - sin * spin2 * (0.5 * spin2 + spin1)
    drive = torque + coupling / inertia * pull1 - 0.5 * spin1**2 * sin - pull2
    turning2 = drive / (1.25 - coupling**2 / inertia)
    return spin1, spin2, -(coupling * turning2 + pull1) / inertia, turning2


@kernel
def _observe_acrobot(state: np.ndarray, obs: np.ndarray) -> None:
    for joint in range(2):
        obs[2 * joint], obs[2 * joint + 1] = math.cos(state[joint]), math.sin(state[joint])
        obs[4 + joint] = state[2 + joint]


@kernel
def _advance_acrobot(
    state: np.ndarray,
    action: np.ndarray,
    active: np.ndarray,
    random: np.ndarray,
    reward: np.ndarray,
    next_obs: np.ndarray,
    terminated: np.ndarray,
) -> None:
    """One Runge-Kutta step of 0.2 s."""
    for s in range(state.shape[0]):
        for e in range(state.shape[1] if active[s] else 0):
            now, torque = state[s, e], action[s, e] - 1.0
            k1 = _acrobot_rates(now, (0.0, 0.0, 0.0, 0.0), 0.0, torque)
            k2 = _acrobot_rates(now, k1, 0.1, torque)
            k3 = _acrobot_rates(now, k2, 0.1, torque)
            k4 = _acrobot_rates(now, k3, 0.2, torque)
            for d in range(4):
                now[d] += 0.2 / 6 * (k1[d] + 2 * k2[d] + 2 * k3[d] + k4[d])
            for joint, top in enumerate(_TOP_SPINS):
                now[joint] = (now[joint] + math.pi) % math.tau - math.pi
                now[2 + joint] = min(max(now[2 + joint], -top), top)
            _observe_acrobot(now, next_obs[s, e])
            terminated[s, e] = -math.cos(now[0]) - math.cos(now[0] + now[1]) > 1.0
            reward[s, e] = 0.0 if terminated[s, e] else -1.0


@kernel
def _restart_acrobot(
    state: np.ndarray, which: np.ndarray, random: np.ndarray, obs: np.ndarray
) -> None:
    for s in range(state.shape[0]):
        for e in range(state.shape[1]):
            if which[s, e]:
                for d in range(4):
                    state[s, e, d] = between(random, s, -0.1, 0.1)
                _observe_acrobot(state[s, e], obs[s, e])


def box_spaces(low: Any, high: Any, n_actions: int) -> Spaces:
    field = Field.between(np.array(low, np.float32), np.array(high, np.float32))
    return Spaces((field,), tuple(range(n_actions)))


_CART_POLE_HIGH = np.array([2 * _TRACK_END, np.inf, 2 * _FALLEN_ANGLE, np.inf])
_ACROBOT_HIGH = np.array([1, 1, 1, 1, *_TOP_SPINS])

TWINS = {
    "CartPole-v1": Dynamics(
        box_spaces(-_CART_POLE_HIGH, _CART_POLE_HIGH, 2),
        state_size=4,
        max_steps=500,
        advance=_advance_cart_pole,
        restart=uniform_starts([-0.05] * 4, [0.05] * 4),
        region=([-_TRACK_END, -2, -_FALLEN_ANGLE, -2], [_TRACK_END, 2, _FALLEN_ANGLE, 2]),
    ),
    "MountainCar-v0": Dynamics(
        box_spaces([_LEFT_WALL, -_TOP_SPEED], [_RIGHT_WALL, _TOP_SPEED], 3),
        state_size=2,
        max_steps=200,
        advance=_advance_mountain_car,
        restart=_restart_mountain_car,
        region=([_LEFT_WALL, -_TOP_SPEED], [_GOAL, _TOP_SPEED]),
    ),
    "Acrobot-v1": Dynamics(
        box_spaces(-_ACROBOT_HIGH, _ACROBOT_HIGH, 3),
        state_size=4,
        max_steps=500,
        advance=_advance_acrobot,
        restart=_restart_acrobot,
        region=([-math.pi, -math.pi, -4, -8], [math.pi, math.pi, 4, 8]),
        observe=_observe_acrobot,
    ),
}
