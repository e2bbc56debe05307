"""MinAtar (Young & Tian 2019): five Atari games in miniature, on 10x10 grids."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, Literal

import gymnasium

from rlx.envs.gym import GymTask
from rlx.errors import missing_extra
from rlx.settings import Count, Natural

_ID = "rlx-extras/MinAtar-v0"

gymnasium.register(_ID, "minatar.gym:BaseEnv")


def minatar_task(
    game: Literal["asterix", "breakout", "freeway", "seaquest", "space_invaders"],
    kwargs: Mapping[str, Any] | None = None,
    actions: Literal["minimal", "all"] = "minimal",
    max_steps: Natural | None = None,
    num_envs: Count = 1,
) -> GymTask:
    if find_spec("minatar") is None:
        raise missing_extra("env=minatar", "minatar")
    settings = {"game": game, "use_minimal_action_set": actions == "minimal", **(kwargs or {})}
    return GymTask(_ID, settings, max_steps=max_steps, num_envs=num_envs)
