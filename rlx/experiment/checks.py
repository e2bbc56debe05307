"""Finding bad input before anything trains, by building each job for one seed."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta

from rlx.errors import UsageError, suggest
from rlx.experiment.jobs import Job
from rlx.experiment.memory import memory_needed
from rlx.experiment.parts import Parts, checked_arguments
from rlx.experiment.source_hashes import source_hashes
from rlx.experiment.user_code import ScriptCode
from rlx.interfaces import Agent, Task
from rlx.overrides import is_under
from rlx.settings import Count
from rlx.spaces import Spaces
from rlx.tracking.provenance import digest, package_digest
from rlx.training.plan import Plan

_ALWAYS_USED = ("seed", "seeds", "workers", "threads", "trainer", "experiment", "family", "tuned")


@dataclass(frozen=True)
class _Resources:
    """The top-level settings."""

    seed: Annotated[int, Meta(ge=0, lt=2**53)]
    seeds: Count
    workers: Count | None
    threads: Count
    device: str
    precision: Literal["float32", "bf16", "auto"]


@dataclass(frozen=True)
class CheckedJob:
    """A job that builds, with what building it showed. Its config holds only what is used."""

    job: Job
    plan: Plan
    spaces: Spaces
    group_size: int
    sources: dict[str, str]  # hashes of the code and data that the result depends on
    script_code: ScriptCode
    eval_cap: int | None  # the step at which rlx itself ends an evaluation episode
    memory: int  # bytes, once every seed's state is full

    def workers(self, cores: int | None = None) -> int:
        """Unless set, as many as have a whole group of seeds and their threads' worth of cores."""
        config = self.job.config
        groups = math.ceil(config["seeds"] / self.group_size)
        if config["workers"] or groups == 1:
            return config["workers"] or 1
        room = (cores or available_cores()) // config["threads"]
        return max(1, min(groups, room))


def available_cores() -> int:
    from loky import cpu_count

    return cpu_count()  # heeds taskset, Slurm and a container's quota


def check_jobs(jobs: Sequence[Job]) -> list[CheckedJob]:
    """An override must matter to at least one of the jobs."""
    checked, unused = zip(*(_check(job) for job in jobs), strict=True)
    for key, reason in unused[0].items():
        if all(key in others for others in unused):
            raise UsageError(f"{key} would have no effect: {reason}. Remove the override.")
    return list(checked)


def _check(job: Job) -> tuple[CheckedJob, dict[str, str]]:
    job.allow_imports()
    if "env.id" in job.overridden_keys and not {"env", "experiment"} & set(job.overridden_keys):
        raise UsageError("env.id would run with env=cartpole's name and defaults. Add env=gym.")
    names = [field.name for field in dataclasses.fields(_Resources)]
    resources = checked_arguments(_Resources, {name: job.config.get(name) for name in names}, "")
    job = dataclasses.replace(job, config=job.config | resources)

    parts = Parts(job.config, job.seeds[:1], is_past_init=job.is_past_init)
    agent, task = parts.make("agent"), parts.get("env")
    plan, idle_budgets = _plan(job.config["trainer"], agent)
    if task.vectorized:
        plan = dataclasses.replace(plan, eval_share=None)
        idle_budgets["trainer.eval_share"] = "evaluating a compiled env costs next to nothing"
    if job.config["env"].get("factory"):
        plan = _with_affordable_evaluations(plan, task)
    _check_episodes_end(task, plan)
    parts.ready["plan"] = plan
    parts.get("logger")

    ignored = idle_budgets | parts.ignored
    if task.max_steps:
        ignored["trainer.eval_max_steps"] = "this env has a time limit, which env.max_steps sets"
    used = parts.used.union(_ALWAYS_USED, ["hydra"])
    # Such as head=scalar, whose choice is to have no part.
    absent = {group for group, part in parts.ready.items() if part is None}
    unused = {
        key: reason
        for key in job.overridden_keys
        if key not in absent and (reason := _why_unused(key, job, used, ignored))
    }
    config = {key: value for key, value in job.config.items() if key in used or key in resources}
    config["trainer"] = dataclasses.asdict(plan)
    choices = {group: option for group, option in job.choices.items() if group in used}
    job = dataclasses.replace(job, config=config, choices=choices)
    script_code = ScriptCode.named_in(config, job.import_paths)
    sources = {"rlx": package_digest()} | source_hashes(config, script_code)
    if parts.files:
        sources["data"] = digest(dict.fromkeys(parts.files))
    eval_cap = None if task.max_steps else plan.eval_max_steps
    size = 1 if parts.trains_alone else agent.value.group_size
    memory = memory_needed(agent, len(job.seeds), runs_here=job.executor != "slurm")
    return CheckedJob(job, plan, task.spaces, size, sources, script_code, eval_cap, memory), unused


def _plan(settings: dict[str, Any], agent: Agent) -> tuple[Plan, dict[str, str]]:
    """The plan without the budgets that this agent cannot spend, and the reason for each."""
    idle: dict[str, str] = {}
    if not agent.interacts:
        idle |= dict.fromkeys(("steps", "episodes"), "this agent counts trainer.iterations")
    if not agent.iterates:
        idle["iterations"] = "this agent counts trainer.steps or trainer.episodes"
    plan = Plan(**checked_arguments(Plan, settings | dict.fromkeys(idle), "trainer"))
    return plan, {f"trainer.{key}": reason for key, reason in idle.items()}


def _check_episodes_end(task: Task, plan: Plan) -> None:
    if not plan.episodes or task.max_steps or task.model is None:
        return
    from rlx.mdp.paths import stranded

    if (endless := stranded(task.model)).any():
        raise UsageError(
            "trainer.episodes might never be reached: no episode can end from state "
            f"{endless.argmax()}. Use trainer.steps, or set a time limit with env.max_steps."
        )


def _with_affordable_evaluations(plan: Plan, task: Task) -> Plan:
    """Fewer, if their share of the steps could not pay for even one episode in each env."""
    if plan.eval_every is not None or not (plan.eval_share and plan.steps):
        return plan
    needed = (task.max_steps or plan.eval_max_steps) * task.num_envs / (plan.eval_share / 2)
    usual = plan.evaluation_period()
    if needed <= usual:
        return plan
    return dataclasses.replace(plan, eval_every=usual * math.ceil(needed / usual))


def _why_unused(key: str, job: Job, used: set[str], ignored: dict[str, str]) -> str | None:
    if key == "init_from":  # null, or else read or refused when the agent was built
        return None
    group = key.replace("/", ".").partition(".")[0]
    if group not in used:
        if group in job.choices or group in ("device", "precision"):
            return f"agent={job.choices['agent']} builds no part here that uses {group}"
        return f"nothing reads it.{suggest(group, used)}".rstrip(".?")
    return next((why for name, why in ignored.items() if is_under(key, name)), None)
