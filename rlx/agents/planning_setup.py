"""Checking the planning family's settings, and building its agent."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from rlx.agents.fixed_policy import Chances, FixedPolicy
from rlx.agents.planning import CountingPlanner, KnownModelPlanner, Planner
from rlx.errors import UsageError
from rlx.interfaces import Task
from rlx.mdp.model import Model
from rlx.mdp.paths import UnboundedError
from rlx.mdp.solvers import (
    PolicyEvaluation,
    PolicyIteration,
    QValueIteration,
    Solver,
    ValueIteration,
)
from rlx.settings import Count, Probability
from rlx.values.linear import Table

Method = Literal["value_iteration", "q_value_iteration", "policy_iteration", "policy_evaluation"]


def planner(
    seeds: Sequence[int],
    env: Task,
    make_value: Callable[[], Any],
    plan: Any = None,  # absent while a job is only being checked
    *,
    method: Method,
    model: Literal["known", "estimated"],
    gamma: Probability,
    tolerance: Probability,
    in_place: bool,
    sweeps: Count | None,
    policy: Chances,
) -> Planner:
    if not env.spaces.n_states:
        raise UsageError(
            "Planning needs discrete observations, but this env's are continuous.\n"
            "Choose one such as env=frozen_lake, or a learner such as agent=sarsa_lambda."
        )
    if not isinstance(value := make_value(), Table):
        raise UsageError(
            "Planning keeps a value for each state and action. "
            "Use value=table with value.actions=outputs."
        )
    fixed = FixedPolicy("agent.policy", policy, env.spaces)

    def make_solver(table: Model) -> Solver:
        if method == "policy_iteration":
            return PolicyIteration(table, gamma, in_place, sweeps)
        if method == "policy_evaluation":
            seen = table.observations if model == "known" else env.spaces.every_state()
            chances = fixed(seen[None], table.offered[None])[0] * table.mask
            return PolicyEvaluation(table, gamma, in_place, sweeps, policy=chances)
        kind = ValueIteration if method == "value_iteration" else QValueIteration
        return kind(table, gamma, in_place)

    agent: Planner
    common = seeds, value, gamma, tolerance, plan and plan.iterations
    if model == "known":
        agent = KnownModelPlanner(*common)
        agent.plan_with(_solver_for(env, make_solver))
    else:
        agent = CountingPlanner(*common)
        agent.plan_with(env, make_solver)
    agent.predicts, agent.ignored = method == "policy_evaluation", _ignored(method, model)
    return agent


def _solver_for(env: Task, make_solver: Callable[[Model], Solver]) -> Solver:
    if env.model is None:
        raise UsageError(
            f"env: there is no model to plan on, because {env.why_no_model}.\n"
            "Add agent.model=estimated to count one from experience."
        )
    try:
        return make_solver(env.model)
    except UnboundedError as error:
        raise UsageError(
            f"agent.gamma=1 gives no finite values here: {error}. Set agent.gamma below 1."
        ) from None


def _ignored(method: Method, model: str) -> dict[str, str]:
    ignored = dict.fromkeys(("optimizer", "value.initial"), "a planner sets its values by sweeps")
    if method.endswith("value_iteration"):
        ignored["agent.sweeps"] = "it applies to agent=policy_iteration and policy_evaluation"
    if method != "policy_evaluation":
        ignored["agent.policy"] = "it applies to agent=policy_evaluation"
    if model == "known":
        keys = ("trainer.steps", "trainer.episodes", "env.num_envs")
        ignored |= dict.fromkeys(keys, "a planner takes steps only with agent.model=estimated")
    return ignored
