"""The task that a finite MDP becomes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rlx.envs.distance import distance_to_optimal
from rlx.envs.finite.catalog import PROBLEMS, build_problem
from rlx.envs.finite.problem import Mdp
from rlx.envs.finite.sampler import FiniteEnvs
from rlx.interfaces import Agent, Arrays, Task
from rlx.settings import Count, Natural
from rlx.streams import streams


class FiniteTask(Task):
    vectorized = True

    def __init__(self, mdp: Mdp, max_steps: int = 0, num_envs: int = 1) -> None:
        self.mdp, self.spaces = mdp, mdp.model.spaces
        self.model, self.layout = mdp.model, mdp.layout
        self.files = mdp.files
        self.max_steps, self.num_envs = max_steps, num_envs

    def make(self, seeds: Sequence[int], purpose: str, num_envs: int, max_steps: int) -> FiniteEnvs:
        return FiniteEnvs(self.mdp.model, streams(seeds, purpose), num_envs, max_steps)

    def measure(self, agent: Agent) -> Arrays:
        return distance_to_optimal(agent, self)


def finite_task(
    id: str,
    kwargs: Mapping[str, Any] | None = None,
    wrappers: Sequence[Callable[..., Any]] = (),
    max_steps: Natural | None = None,
    num_envs: Count = 1,
) -> Task:
    """Compiled from the env's table; or the Gymnasium env itself, if the table is not all of it."""
    if id in PROBLEMS and not wrappers:
        limit = PROBLEMS[id].max_steps if max_steps is None else max_steps
        return FiniteTask(build_problem(id, kwargs or {}), limit, num_envs)
    from rlx.envs.gym import GymTask

    real = GymTask(id, kwargs, wrappers, max_steps, num_envs)
    if wrappers or real.model is None:
        return real
    return FiniteTask(Mdp(real.model, real.layout), real.max_steps, num_envs)
