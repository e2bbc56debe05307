"""Turning a sweep's points into jobs."""

import dataclasses
from collections.abc import Sequence

from rlx.errors import UsageError
from rlx.experiment.checks import CheckedJob, check_jobs
from rlx.experiment.hydra_settings import check_hydra_overrides
from rlx.experiment.jobs import Job, compose_jobs
from rlx.experiment.running import check_one_of_many
from rlx.overrides import override_key
from rlx.tuning.parameters import Choice
from rlx.tuning.sweep_file import Sweep

_NEAR_THE_ENDS = (0.001, 0.999)


def check_sweep(sweep: Sweep) -> list[CheckedJob]:
    """Check a few jobs that between them have every listed value and both ends of each range."""
    axes = {
        key: parameter.values if isinstance(parameter, Choice) else _NEAR_THE_ENDS
        for key, parameter in sweep.parameters.items()
    }
    jobs = [
        _compose(sweep, sweep.overrides_at({k: axis[n % len(axis)] for k, axis in axes.items()}))
        for n in range(max(map(len, axes.values())))
    ]
    check_hydra_overrides(jobs, is_grid=True)
    if jobs[0].executor or "hydra.sweep.subdir" in jobs[0].overridden_keys:
        raise UsageError(
            "rlx tune runs on one machine and numbers its own folders. Remove hydra/launcher and "
            "hydra.sweep.subdir; on a cluster, run it inside one allocation."
        )
    checked = check_jobs(jobs)
    name, plan = sweep.metric.name, checked[0].plan
    has_env = jobs[0].choices["env"] != "none"
    if name.startswith("estimate/" if has_env else ("eval/", "final/", "train/")):
        choice = "eval/return" if has_env else "estimate/fqe_return"
        raise UsageError(f"env={jobs[0].choices['env']} logs no {name}. Set metric.name: {choice}.")
    if name.startswith(("eval/", "final/")) and not plan.eval_episodes:
        raise UsageError(f"{name} needs evaluations. Set trainer.eval_episodes above 0.")
    if name.startswith("eval/") and sweep.pruning and plan.eval_every == 0:
        raise UsageError(f"Pruning by {name} needs evaluations. Remove trainer.eval_every=0.")
    if name.endswith(("return_low", "return_high")) and len(checked[0].job.seeds) < 2:
        raise UsageError(f"{name} needs an interval. Set seeds to 2 or more.")
    return checked


def candidate(sweep: Sweep, varied: Sequence[str], seeds: range | None = None) -> CheckedJob:
    """The job for one point, on the sweep's own seeds unless others are given."""
    if seeds:
        fixed = [item for item in sweep.fixed if override_key(item) not in ("seed", "seeds")]
        fixed += [f"seed={seeds.start}", f"seeds={len(seeds)}"]
        sweep = dataclasses.replace(sweep, fixed=fixed)
    return check_one_of_many(_compose(sweep, varied))


def _compose(sweep: Sweep, varied: Sequence[str]) -> Job:
    job, *others = compose_jobs([*sweep.fixed, *varied], sweep.config_dir)
    if others:
        key = override_key(job.varied[0])
        raise UsageError(
            f"{key} has several values, but a trial is one job. Give one, as in {job.varied[0]}, "
            "or list its values under `parameters`."
        )
    logger = job.config["logger"]
    logger |= {key: value for key, value in sweep.wandb_home.items() if logger.get(key, 0) is None}
    return dataclasses.replace(job, varied=tuple(varied))
