"""The transition table `P` of a Gymnasium env, where it can be trusted."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from gymnasium.spaces import Discrete

from rlx.envs.gym_player import Scorekeeper, layers
from rlx.envs.gym_spaces import describe
from rlx.envs.gym_view import GymView
from rlx.mdp.layout import DOWN, LEFT, RIGHT, UP, Layout
from rlx.mdp.model import Model, ModelError

_RESETS, _TRIAL_STEPS = 1000, 2000
_KNOWN_TO_FOLLOW_P = (CliffWalkingEnv, FrozenLakeEnv, TaxiEnv)
_HARMLESS_WRAPPERS = (
    Scorekeeper,
    gymnasium.wrappers.OrderEnforcing,
    gymnasium.wrappers.PassiveEnvChecker,
    gymnasium.wrappers.RecordEpisodeStatistics,
    gymnasium.wrappers.TimeLimit,
)


def read_model(env: gymnasium.Env, make_another: Callable[[], gymnasium.Env]) -> Model:
    """`P[state][action]` lists (chance, next state, reward, terminated). Raises ModelError."""
    bare: Any = env.unwrapped
    if isinstance(bare, GymView) and bare.task.model is not None:
        _check_nothing_bypasses_p(env)
        return bare.task.model
    states, actions = bare.observation_space, bare.action_space
    if not (hasattr(bare, "P") and isinstance(states, Discrete) and isinstance(actions, Discrete)):
        raise ModelError("it has no table P over Discrete observations and actions")
    _check_nothing_bypasses_p(env)
    outcomes = _outcomes(bare)
    with make_another() as another:
        if not np.array_equal(outcomes, _outcomes(another.unwrapped), equal_nan=True):
            raise ModelError("its table P is different each time that it is made")
    shape, spaces = (int(states.n), int(actions.n)), describe(states, actions)
    model = Model.from_outcomes(shape, outcomes, _start(env), mask=_mask(bare), spaces=spaces)
    if type(bare) not in _KNOWN_TO_FOLLOW_P:
        _check_by_playing(env, model)
    return model


def read_layout(env: gymnasium.Env) -> Layout | None:
    bare = env.unwrapped
    if env.observation_space != bare.observation_space or env.action_space != bare.action_space:
        return None
    if isinstance(bare, GymView):
        return bare.task.layout
    if isinstance(bare, FrozenLakeEnv):
        marks = np.array(bare.desc, "U1")
        marks[~np.isin(marks, ("S", "G", "H"))] = "."
        return Layout(marks, (LEFT, DOWN, RIGHT, UP))
    if isinstance(bare, CliffWalkingEnv):
        marks = np.full(bare.shape, ".")
        marks[-1] = ["S", *"C" * (bare.shape[1] - 2), "G"]
        return Layout(marks, (UP, RIGHT, DOWN, LEFT))
    return None


def altering_wrapper(env: gymnasium.Env) -> str | None:
    """The name of the outermost wrapper that could change what the bare env gives."""
    kinds = map(type, list(layers(env))[:-1])
    return next((kind.__name__ for kind in kinds if kind not in _HARMLESS_WRAPPERS), None)


def _check_nothing_bypasses_p(env: gymnasium.Env) -> None:
    if wrapper := altering_wrapper(env):
        raise ModelError(f"its table P does not include the wrapper {wrapper}")
    if isinstance(env.unwrapped, TaxiEnv) and env.unwrapped.fickle_passenger:
        raise ModelError("its table P does not include fickle_passenger")


def _entries(table: Any) -> Any:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _outcomes(bare: Any) -> np.ndarray:
    first_state, first_action = bare.observation_space.start, bare.action_space.start
    try:
        rows = [
            (state - first_state, action - first_action, chance, after - first_state, reward, ends)
            for state, row in _entries(bare.P)
            for action, outcomes in _entries(row)
            for chance, after, reward, ends in outcomes
        ]
        return np.array(rows, float)
    except (TypeError, ValueError):
        raise ModelError(
            "P[state][action] is not a list of (chance, next state, reward, terminated)"
        ) from None


def _mask(bare: Any) -> np.ndarray | None:
    """From a method `action_mask(state)`, like Taxi's."""
    states = bare.observation_space
    try:
        rows = [bare.action_mask(int(states.start) + s) for s in range(states.n)]
        return np.array(rows, bool).reshape(states.n, bare.action_space.n)
    except (AttributeError, TypeError, ValueError):
        return None


def _start(env: Any) -> np.ndarray:
    """The env's own chances if it states them; otherwise, a count of where it resets to."""
    if hasattr(env.unwrapped, "initial_state_distrib"):
        return env.unwrapped.initial_state_distrib
    states = env.observation_space
    seen = [env.reset(seed=None if count else 0)[0] for count in range(_RESETS)]
    if outside := [state for state in seen if state not in states]:
        raise ModelError(f"it resets to {outside[0]!r}, outside {states}")
    return np.bincount(np.array(seen) - states.start, minlength=states.n)


def _check_by_playing(env: Any, model: Model) -> None:
    """Random play must meet only outcomes that the table lists, and the same legal actions."""
    first_state, first_action = int(env.observation_space.start), int(env.action_space.start)
    random = np.random.default_rng(0)
    observation, info = env.reset(seed=0)
    for _ in range(_TRIAL_STEPS):
        state = observation - first_state
        legal = np.ravel(info.get("action_mask", model.mask[state])).astype(bool)
        if not (legal.any() and np.array_equal(legal, model.mask[state])):
            raise ModelError(f"its table P and its action_mask differ in state {observation}")
        action = int(random.choice(np.flatnonzero(legal)))
        after, reward, terminated, truncated, info = env.step(action + first_action)
        pair = state * model.n_actions + action
        rows = slice(model.first[pair], model.first[pair + 1])
        same = model.next_state[rows] == after - first_state
        same &= np.isclose(model.reward[rows], reward) & (model.terminated[rows] == terminated)
        if not same.any():
            raise ModelError(
                f"action {action + first_action} in state {observation} gave state {after}, reward "
                f"{reward} and terminated={terminated}, which its table P does not list"
            )
        observation, info = env.reset() if terminated or truncated else (after, info)
