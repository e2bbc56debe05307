"""`rlx.resume`: going on with a run, or with whatever is unfinished in a grid."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rlx.errors import UsageError, first_line
from rlx.experiment.checks import CheckedJob
from rlx.experiment.grid import refuse_shared_wandb_run, run_assignments
from rlx.experiment.grid_file import StoredJob, read_grid_file, write_grid_file
from rlx.experiment.hydra_settings import check_hydra_overrides
from rlx.experiment.job_process import Assignment
from rlx.experiment.jobs import Job, compose_jobs
from rlx.experiment.result import Result, Results
from rlx.experiment.running import check_one_of_many, explaining_mishaps, run_alone
from rlx.experiment.trust import (
    ignoring_the_working_folder,
    outside_code,
    refuse_links,
    refuse_untrusted,
)
from rlx.experiment.user_code import own_folders
from rlx.overrides import flatten, override_key
from rlx.shell import as_words
from rlx.tracking.checkpoints import nothing_to_extend, saved_checkpoints
from rlx.tracking.credentials import WITHHELD, Credentials
from rlx.tracking.files import exclusive
from rlx.tracking.summary import GRID_FILE, SUMMARY_FILE, Summary

_BUDGETS = ("trainer.steps", "trainer.iterations")
_INCIDENTAL = ("workers", "trainer.checkpoint_every")
_LAUNCHER = ("hydra/launcher", "hydra.launcher.")


@dataclass(frozen=True)
class _Changes:
    overrides: list[str]
    settings: dict[str, Any]  # the same, by dotted key

    @classmethod
    def read(cls, overrides: list[str]) -> "_Changes":
        try:
            dotlist = OmegaConf.from_dotlist([item.lstrip("+") for item in overrides])
            nested: Any = OmegaConf.to_container(dotlist, resolve=True)
        except OmegaConfBaseException as error:
            cause = first_line(error)
            raise UsageError(f"Cannot read the overrides: {cause}. Write key=value.") from None
        return cls(overrides, flatten(nested))

    @property
    def sets_a_budget(self) -> bool:
        return not self.settings.keys().isdisjoint(_BUDGETS)

    def with_budget(self, budget: dict[str, int]) -> "_Changes":
        overrides = [f"{key}={count}" for key, count in budget.items()]
        return _Changes(self.overrides + overrides, self.settings | budget)


def resume(
    directory: str | PathLike[str],
    overrides: Sequence[str] | str = (),
    config_dir: str | PathLike[str] | None = None,
    *,
    trust: bool = False,
    quiet: bool = False,
    report: bool = True,
) -> Any:
    """Continue as `rlx resume` would. Returns what `rlx.run` did: a `Result`, or a grid's list.

    `trust=True` allows a run that names code from outside rlx and its libraries.
    """
    home = Path(directory)
    overrides = as_words(overrides)
    launching = [item for item in overrides if override_key(item).startswith(_LAUNCHER)]
    changes = _Changes.read([item for item in overrides if item not in launching])
    is_grid = (home / GRID_FILE).is_file()
    planned = read_grid_file(home) if is_grid else [StoredJob.begun(Summary.read(home))]

    results: dict[Path, Result] = {}
    unfinished: dict[Path, tuple[StoredJob, _Changes]] = {}
    for stored in planned:
        folder, is_finished, own = home / stored.folder, False, changes
        if (folder / SUMMARY_FILE).is_file():
            summary = Summary.read(folder)
            results[folder], is_finished = Result(folder, summary), summary.status == "finished"
            if not changes.sets_a_budget:
                own = changes.with_budget(stored.extensions_since(summary))
            stored = StoredJob.begun(summary, stored)
        if not is_finished or _extends(stored.config, own.settings):
            unfinished[folder] = stored, own
    if not unfinished:
        if not quiet:
            print(f"{home} has finished. A larger trainer.steps=N extends it.")
        return Results(results.values()) if is_grid else results[home]

    template = _template(home, launching, planned[0].executor, is_grid)
    if not trust:
        refuse_links(home)
    with nullcontext() if trust else ignoring_the_working_folder():
        assignments = [
            Assignment(_checked(template, stored, folder, own, config_dir, trust), folder)
            for folder, (stored, own) in unfinished.items()
        ]
        for folder in unfinished.keys() & results.keys():
            if results[folder].summary.status == "finished" and not saved_checkpoints(folder):
                raise nothing_to_extend(folder)
        if not is_grid:
            return run_alone(assignments[0].checked, home, quiet)
        _prepare_grid(home, planned, assignments)
        results |= {r.directory: r for r in run_assignments(assignments, home, quiet, report)}
    return Results(results[home / stored.folder] for stored in planned)


def _prepare_grid(home: Path, planned: list[StoredJob], assignments: list[Assignment]) -> None:
    refuse_shared_wandb_run()
    now = {a.directory: StoredJob.of(a.checked.job, a.directory, home) for a in assignments}
    with explaining_mishaps(home), exclusive(home):
        write_grid_file(home, [now.get(home / stored.folder, stored) for stored in planned])
        for folder in now:
            folder.mkdir(parents=True, exist_ok=True)


def withheld_overrides(job: Job) -> list[str]:
    """What `resume` must be given again of a job's settings, since no file holds them."""
    settings, stored = flatten(job.config), flatten(Credentials(job.config).without(job.config))
    return [f"{key}={settings[key]!r}" for key in stored if _is_withheld(stored[key])]


def _template(home: Path, launching: list[str], executor: str | None, is_grid: bool) -> Job:
    """A job with the launcher to use. A stored one is never used: its settings are commands."""
    if executor and not launching:
        raise UsageError(
            f"{home} ran on a cluster. Add hydra/launcher=slurm and its settings to submit the "
            "rest, or hydra/launcher=basic to run it here."
        )
    if launching and not is_grid:
        raise UsageError("hydra/launcher applies to a grid. Give the grid's folder, or remove it.")
    jobs = compose_jobs(launching)
    check_hydra_overrides(jobs, is_grid)
    return jobs[0]


def _checked(
    template: Job,
    stored: StoredJob,
    folder: Path,
    changes: _Changes,
    config_dir: str | PathLike[str] | None,
    trust: bool,
) -> CheckedJob:
    if not trust:
        refuse_untrusted(folder, outside_code(stored.config))
        refuse_links(folder)
    for item in stored.varied:
        if item.endswith(f"={WITHHELD}"):
            raise UsageError(
                f"{override_key(item)} is a credential that differs between the grid's jobs. "
                f"Resume each with its own, beginning with {folder}."
            )
    parts_folder = config_dir or stored.config_dir
    kept = [item for item in stored.overrides if override_key(item) not in changes.settings]
    job = replace(
        template,
        config=_changed(stored.config, changes.settings),
        choices=stored.choices,
        overrides=(*kept, *changes.overrides),
        import_paths=own_folders(parts_folder) if trust else (),
        varied=tuple(stored.varied),
        config_dir=Path(parts_folder) if parts_folder else None,
        is_past_init=bool(saved_checkpoints(folder)),
    )
    if changes.sets_a_budget:
        _check_extension(stored.config["trainer"], job.config["trainer"])
    return check_one_of_many(job)


def _changed(config: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The stored settings are not OmegaConf's to read: it would run their interpolations."""
    settings = flatten(config)
    withheld = [key for key, value in settings.items() if _is_withheld(value)]
    for key in given.keys() - {*_BUDGETS, *_INCIDENTAL, *withheld}:
        raise UsageError(
            f"{key} cannot change in rlx resume. It takes {', '.join(_BUDGETS + _INCIDENTAL)} "
            "and a grid's launcher."
        )
    for key in set(withheld) - given.keys():
        raise UsageError(f"{key} is a credential, which no run stores. Add {key}=... again.")
    for key, value in given.items():
        config = _with_setting(config, key.split("."), value)
    return config


def _with_setting(node: dict[str, Any], path: list[str], value: Any) -> dict[str, Any]:
    name, *rest = path
    return node | {name: _with_setting(node[name], rest, value) if rest else value}


def _extends(config: dict[str, Any], given: dict[str, Any]) -> bool:
    settings = flatten(config)
    keys = (key for key in given.keys() - _INCIDENTAL if not _is_withheld(settings.get(key)))
    return any(settings.get(key) != given[key] for key in keys)


def _check_extension(before: dict[str, Any], after: dict[str, Any]) -> None:
    budget = "iterations" if before["iterations"] else "steps"
    for key in ("steps", "iterations"):
        if after[key] == before[key]:
            continue
        if not before[budget]:
            raise UsageError(
                "This run's seeds stop at different steps, by trainer.episodes, so it cannot be "
                "extended. Start a longer run."
            )
        if key != budget:
            raise UsageError(f"trainer.{key} cannot change. Extend this run by trainer.{budget}.")
        if not isinstance(after[key], int | float) or after[key] < before[key]:
            raise UsageError(f"trainer.{key} can only grow. Give more than {before[key]}.")


def _is_withheld(value: Any) -> bool:
    return repr(WITHHELD) in repr(value)
