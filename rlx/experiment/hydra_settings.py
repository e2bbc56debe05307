"""Which of Hydra's own settings rlx honours. It composes with Hydra, but runs the jobs itself."""

from collections.abc import Sequence

from rlx.errors import UsageError
from rlx.experiment.jobs import Job
from rlx.overrides import is_under, override_key

_ALWAYS = ("hydra.run.dir", "hydra.sweep.dir", "hydra.searchpath", "hydra.sweeper.params")
_OF_A_GRID = (
    "hydra.sweep.subdir",
    "hydra.job.config.override_dirname",
    "hydra/launcher",
    "hydra.launcher",
)
# Submitit would run the same job several times over.
_FIXED_LAUNCHER_SETTINGS = {"nodes": 1, "tasks_per_node": 1}


def check_hydra_overrides(jobs: Sequence[Job], is_grid: bool) -> None:
    """Refuse each `hydra` override that would have no effect."""
    first = jobs[0]
    keys = first.overridden_keys
    for key, override in zip(keys, first.overrides, strict=True):
        if not key.startswith(("hydra.", "hydra/")) or override == "hydra.mode=MULTIRUN":
            continue
        if not is_under(key, *_ALWAYS, *_OF_A_GRID):
            raise UsageError(
                f"{key} would have no effect. Remove it: of Hydra's settings, rlx uses "
                "hydra.run.dir, hydra.sweep.dir, hydra.sweep.subdir and the launcher's."
            )
        if not is_grid and is_under(key, *_OF_A_GRID):
            raise UsageError(f"{key} would have no effect on a single run. Add -m, or remove it.")

    # Together they say where the output goes in either case.
    used, unused = "hydra.run.dir", "hydra.sweep.dir"
    used, unused = (unused, used) if is_grid else (used, unused)
    if unused in keys and used not in keys:
        kind = "a grid" if is_grid else "a single run"
        raise UsageError(f"{unused} would have no effect on {kind}. Set {used}.")

    for key in map(override_key, first.varied):
        if is_under(key, "hydra/launcher", "hydra.launcher"):
            raise UsageError(f"{key} has several values, but a grid has one launcher. Give one.")
    for name, value in _FIXED_LAUNCHER_SETTINGS.items():
        if first.launcher.get(name, value) != value:
            raise UsageError(
                f"hydra.launcher.{name} must be {value}: a job is one task. "
                "Raise hydra.launcher.cpus_per_task instead."
            )
