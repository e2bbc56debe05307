"""MinAtar (Young & Tian 2019): five Atari games in miniature, on 10x10 grids."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, Literal

import gymnasium
import numpy as np

from rlx.envs.gym import GymTask
from rlx.errors import missing_extra
from rlx.settings import Count, Natural

_ID = "rlx-extras/MinAtar-v0"
_PIXELS_PER_CELL = 24


class _Drawn(gymnasium.Wrapper):
    """MinAtar draws a float for each cell, where a video needs bytes and some size."""

    def render(self) -> Any:
        cells = (255 * np.asarray(self.env.render())).astype(np.uint8)
        return cells.repeat(_PIXELS_PER_CELL, axis=0).repeat(_PIXELS_PER_CELL, axis=1)


def _game(**settings: Any) -> gymnasium.Env:
    from minatar.gym import BaseEnv

    return _Drawn(BaseEnv(**settings))


gymnasium.register(_ID, _game)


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
