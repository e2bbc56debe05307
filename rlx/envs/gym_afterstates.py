"""The afterstates that a Gymnasium env offers."""

from typing import Any

import gymnasium
import numpy as np

from rlx.envs.gym_spaces import describe
from rlx.envs.gym_view import observation_from
from rlx.errors import UsageError
from rlx.mdp.afterstates import Afterstates


def gym_afterstates(env: gymnasium.Env, name: str) -> Afterstates | None:
    """From an env's own `afterstate(observation, action)`, if it has one.

    That returns (afterstate, known reward), or None for an illegal action. Afterstates lie in the
    env's `afterstate_space`, or failing that in its observation space.
    """
    if not env.has_wrapper_attr("afterstate"):
        return None
    method, observed = env.get_wrapper_attr("afterstate"), env.observation_space
    own_space = env.has_wrapper_attr("afterstate_space")
    space = env.get_wrapper_attr("afterstate_space") if own_space else observed
    spaces = describe(space, env.action_space)
    actions = [np.array(a) if isinstance(a, list) else a for a in spaces.actions]
    filler = np.where(spaces.categories, 0, np.clip(0, spaces.low, spaces.high))

    def read(answer: Any, out: np.ndarray) -> float:
        try:
            afterstate, reward = answer
            spaces.flatten(afterstate, out)
            if not (np.isfinite(out).all() and np.isfinite(reward)):
                raise ValueError("it is not finite")
            return float(reward)
        except (ValueError, TypeError) as error:
            raise UsageError(
                f"{name}: afterstate() gave {answer!r}: {error}.\n"
                f"Return (afterstate, reward) with the afterstate in {space}, or None if illegal."
            ) from None

    def of(obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        reward = np.zeros((*obs.shape[:2], len(actions)))
        after = np.full((*reward.shape, spaces.n_columns), filler, np.float32)
        for at in np.ndindex(obs.shape[:2]):
            for a, action in enumerate(actions):
                # A new observation each time, in case the method changes it in place.
                if (answer := method(observation_from(observed, obs[at]), action)) is not None:
                    reward[at][a] = read(answer, after[at][a])
        return after, reward

    return Afterstates(spaces, of)
