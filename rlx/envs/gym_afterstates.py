"""Afterstates from a Gymnasium env's own method, `afterstate(observation, action)`.

It returns (afterstate, known reward), or None for an illegal action. Afterstates lie in the env's
`afterstate_space`, or failing that in its observation space.
"""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import gymnasium
import numpy as np

from rlx.envs.gym_maker import EnvMaker
from rlx.envs.gym_spaces import describe
from rlx.envs.gym_view import observation_from
from rlx.errors import UsageError, first_line
from rlx.spaces import Afterstates, Spaces


def declared_by(
    env: gymnasium.Env, id: str | None, factory: str | None, kwargs: Mapping[str, Any]
) -> Afterstates | None:
    """What the bare `env` offers, as a declaration or as a method."""
    if not callable(getattr(env, "afterstate", None)):
        return getattr(env, "afterstates", None)
    options = {"id": id, "factory": factory, "kwargs": json.dumps(kwargs, default=dict)}
    return Afterstates(f"{__name__}.from_method", _afterstate_spaces(env).fields, options)


def from_method(
    obs: np.ndarray, id: str | None, factory: str | None, kwargs: str
) -> tuple[np.ndarray, np.ndarray]:
    """Asks an env that is made for the purpose. Saved policies refer to this function by name."""
    env, spaces = _spare_env(id, factory, kwargs)
    reward = np.zeros((*obs.shape[:2], spaces.n_actions))
    after = np.zeros((*reward.shape, spaces.n_columns), np.float32)
    for s, b, a in np.ndindex(reward.shape):
        # A new observation each time, in case the method changes it in place.
        observation, action = observation_from(env.observation_space, obs[s, b]), spaces.actions[a]
        answer = env.afterstate(observation, np.array(action) if type(action) is list else action)
        if answer is not None:
            try:
                afterstate, reward[s, b, a] = answer
                spaces.flatten(afterstate, after[s, b, a])
            except (ValueError, TypeError) as error:
                raise UsageError(
                    f"env: afterstate() gave {answer!r}: {error}.\n"
                    "Return (afterstate, reward), or None for an illegal action."
                ) from None
    return after, reward


@lru_cache(maxsize=4)
def _spare_env(id: str | None, factory: str | None, kwargs: str) -> tuple[Any, Spaces]:
    try:
        env = EnvMaker.named(id, factory, json.loads(kwargs))().unwrapped
    except UsageError as error:
        raise UsageError(
            f"The policy needs afterstates from an env that cannot be made: {first_line(error)}.\n"
            "Install its module, or work in the directory that holds it."
        ) from None
    return env, _afterstate_spaces(env)


def _afterstate_spaces(env: gymnasium.Env) -> Spaces:
    return describe(getattr(env, "afterstate_space", env.observation_space), env.action_space)
