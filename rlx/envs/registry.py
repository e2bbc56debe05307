"""Importing this module registers rlx's own envs with Gymnasium, as `rlx/Name-v0`."""

from typing import Any

import gymnasium

from rlx.envs.finite.catalog import PROBLEMS, build_problem
from rlx.envs.finite.task import FiniteTask
from rlx.envs.gym_view import GymView
from rlx.envs.poles import pole_task

_POLES: dict[str, Any] = {
    "rlx/InvertedPendulum-v0": "inverted_pendulum",
    "rlx/CartPoleRegulator-v0": "cartpole_regulator",
}


def make_view(name: str, render_mode: None = None, **kwargs: Any) -> GymView:
    if name in _POLES:
        return GymView(pole_task(_POLES[name], kwargs))
    return GymView(FiniteTask(build_problem(name, kwargs)))


_limits = {name: problem.max_steps for name, problem in PROBLEMS.items()}
_limits |= {name: pole_task(pole).max_steps for name, pole in _POLES.items()}
for _name, _limit in _limits.items():
    gymnasium.register(
        _name, f"{__name__}:make_view", max_episode_steps=_limit or None, kwargs={"name": _name}
    )
