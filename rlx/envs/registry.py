"""Importing this module registers rlx's own envs with Gymnasium, as `rlx/Name-v0`."""

from typing import Any

import gymnasium

from rlx.envs.finite.catalog import PROBLEMS, build_problem
from rlx.envs.finite.task import FiniteTask
from rlx.envs.gym_view import GymView


class FiniteEnv(GymView):
    def __init__(self, problem: str, render_mode: None = None, **kwargs: Any) -> None:
        super().__init__(FiniteTask(build_problem(problem, kwargs)))


for _id, _problem in PROBLEMS.items():
    gymnasium.register(
        _id,
        f"{__name__}:FiniteEnv",
        max_episode_steps=_problem.max_steps or None,
        kwargs={"problem": _id},
    )
