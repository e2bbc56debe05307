"""Any Gymnasium environment as a task: a registered one, or a user's class or function."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property
from typing import Any, Literal

import numpy as np

import rlx.envs.registry  # noqa: F401
from rlx.envs.distance import distance_to_optimal
from rlx.envs.gym_afterstates import declared_by
from rlx.envs.gym_envs import GymEnvs
from rlx.envs.gym_maker import NO_LIMIT, EnvMaker, time_limit
from rlx.envs.gym_spaces import Candidates, describe
from rlx.envs.gym_table import altering_wrapper, read_layout, read_model
from rlx.errors import UsageError
from rlx.interfaces import Agent, Arrays, Task
from rlx.mdp.model import Model, ModelError
from rlx.settings import Count, Natural

# A quicker step gains less from other processes than the messages to them cost.
_SLOW_STEP_SECONDS, _TIMED_STEPS = 5e-4, 5


class GymTask(Task):
    """`max_steps` replaces the env's time limit; zero removes it.

    `candidates` turns a continuous action into a grid, with that many values along each dimension.
    `processes` is whether a seed's envs step in processes of their own, which changes no result.
    """

    vectorized = False

    def __init__(
        self,
        id: str | None = None,
        kwargs: Mapping[str, Any] | None = None,
        wrappers: Sequence[Callable[..., Any]] = (),
        max_steps: Natural | None = None,
        num_envs: Count = 1,
        candidates: Candidates | None = None,
        factory: str | None = None,
        processes: Literal["auto"] | bool = "auto",
    ) -> None:
        if id and id.startswith("ALE/"):
            raise UsageError(
                f"env.id={id} would lack Atari's preprocessing and defaults. Use env=atari, with "
                f"a game such as env.game=pong; or env.id=ale_py:{id} for the raw screens."
            )
        kwargs = dict(kwargs or {})
        registered_limit = kwargs.pop("max_episode_steps", None) if id else None
        limit = registered_limit if max_steps is None else max_steps or NO_LIMIT
        maker = EnvMaker.named(id, factory, kwargs, wrappers, limit)
        self.num_envs, self.processes = num_envs, processes
        with maker() as env:
            # A wrapper may change the observations, so it has to declare afterstates of its own.
            afterstates = getattr(env, "afterstates", None)
            if not altering_wrapper(env):
                afterstates = declared_by(env.unwrapped, id, factory, kwargs)
            self.layout = read_layout(env)
            self.spaces = describe(env.observation_space, env.action_space, candidates, afterstates)
            dtype = env.action_space.dtype
            # The limit counts the bare env's steps, inside the wrappers, so Gymnasium applies it.
            self.max_steps = time_limit(env)
            home = type(env.unwrapped).__module__
            self.is_users = bool(wrappers or factory) or not home.startswith(("gymnasium.", "rlx."))
            self.make_one = maker.for_other_processes(env)
        actions = self.spaces.actions
        self._actions = [np.array(a, dtype) if isinstance(a, list) else a for a in actions]

    @cached_property
    def model(self) -> Model | None:
        try:
            with closing(self.make_one()) as env:
                return read_model(env, self.make_one)
        except ModelError as error:
            self.why_no_model = str(error)
            return None

    def measure(self, agent: Agent) -> Arrays:
        return distance_to_optimal(agent, self)

    def make(self, seeds: Sequence[int], purpose: str, num_envs: int, max_steps: int) -> GymEnvs:
        if self.processes == "auto" and num_envs > 1:
            self.processes = self._is_slow()
        return GymEnvs(
            self.make_one,
            self.spaces,
            self._actions,
            seeds,
            purpose,
            num_envs,
            0 if self.max_steps else max_steps,
            seeds_globals=self.is_users,
            in_processes=self.processes is True,
        )

    def _is_slow(self) -> bool:
        seconds, active = [], np.ones(1, bool)
        # The run will meet any fault itself, and report it with its own seed and step.
        with suppress(Exception), closing(self.make([0], "timing", 1, 0)) as envs:
            for _ in range(_TIMED_STEPS):
                started = time.perf_counter()
                envs.step(envs.mask.argmax(axis=2), active)
                seconds.append(time.perf_counter() - started)
        return statistics.median(seconds or [0.0]) > _SLOW_STEP_SECONDS
