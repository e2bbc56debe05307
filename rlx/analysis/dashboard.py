"""A Weights & Biases workspace for the runs in a folder. It needs the dashboard extra."""

import json
from collections.abc import Sequence
from typing import Any

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces
from wandb_workspaces.utils.validators import validate_no_emoji

from rlx.analysis.charts import wants_log_x
from rlx.analysis.discovery import Run
from rlx.analysis.variants import NAMING_KEYS, Variant, group_runs
from rlx.errors import UsageError
from rlx.pictures import PICTURES_FOLDER
from rlx.tracking.metrics import ITERATION_AXIS, STEP_AXIS
from rlx.tracking.wandb_logger import WandbRun, logged_config

_MOST_GROUP_LEVELS, _MOST_LINES = 3, 50


def build_workspace(
    runs: dict[Run, WandbRun], name: str, entity: str, project: str
) -> workspaces.Workspace:
    """It shows just these runs, grouped by variant, with panels for what they logged."""
    try:
        validate_no_emoji(name)
    except ValueError:
        raise UsageError(f"W&B does not allow the name {name}. Choose another --name.") from None
    variants = group_runs(runs)
    configs = [logged_config(variant.runs[0].summary) for variant in variants]
    factors = _logged_factors(variants, configs)
    axis = ITERATION_AXIS if variants[0].runs[0].budget_axis == "iterations" else STEP_AXIS
    sections = {
        "Scores": _score_panels(variants, factors, configs),
        "Learning curves": _curves(list(runs), axis),
        "Learner": [_line([f"learner/{metric}"], axis) for metric in _diagnostics(variants)],
        "What was learned": [
            panels.MediaBrowser(title=key, media_keys=[key]) for key in _pictures(list(runs))
        ],
    }
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name=name,
        sections=[
            workspaces.Section(name=title, panels=content, is_open=True)
            for title, content in sections.items()
            if content
        ],
        settings=workspaces.WorkspaceSettings(x_axis=axis, max_runs=_MOST_LINES),
        runset_settings=workspaces.RunsetSettings(
            filters=[workspaces.Metric("ID").isin([run.id for run in runs.values()])],
            groupby=_grouping(factors, configs),
        ),
    )


def _logged_factors(variants: Sequence[Variant], configs: Sequence[dict[str, Any]]) -> list[str]:
    """The config keys that set the variants apart, those of the env first."""
    keys = ["env", *(NAMING_KEYS[c["env"]] for c in configs if c["env"] in NAMING_KEYS)]
    keys += [key for v in variants for key in v.env_factors]
    keys += [key for v in variants for key in v.factors]
    return [key for key in dict.fromkeys(keys) if len({str(c.get(key)) for c in configs}) > 1]


def _grouping(factors: Sequence[str], configs: Sequence[dict[str, Any]]) -> list[Any]:
    """By those keys where a few will do; else by the run's group, which stands for them all."""
    distinct = {tuple(str(config.get(key)) for key in factors) for config in configs}
    if 0 < len(factors) <= _MOST_GROUP_LEVELS and len(distinct) == len(configs):
        return [workspaces.Config(_accessor(key)) for key in factors]
    envs = [
        workspaces.Config(_accessor(key))
        for key in factors
        if key in ("env", *NAMING_KEYS.values())
    ]
    return [*envs, workspaces.Metric("Group")]


def _accessor(key: str) -> str:
    """W&B's path to a flat key. Given `a.b` alone, wandb-workspaces assumes a nested one."""
    return f"{key}.value"


class _SettingColumn(panels.ParallelCoordinatesPlotColumn):
    """The library's own column cannot be told that a dotted key is flat."""

    def _to_model(self) -> Any:
        column = super()._to_model()
        column.accessor = f"config:{_accessor(column.display_name)}"
        return column


def _score_panels(
    variants: Sequence[Variant], factors: Sequence[str], configs: Sequence[dict[str, Any]]
) -> list[Any]:
    runs = [run for variant in variants for run in variant.runs]
    if any(run.summary.estimates for run in runs):
        score = "estimate/fqe_return"
    elif any(map(_evaluates, runs)):
        score = "final/return"
    else:
        return []
    shown: list[Any] = [panels.BarPlot(title=score, metrics=[score], max_bars_to_show=_MOST_LINES)]
    if factors:
        columns: list[Any] = [
            _SettingColumn(panels.Config(key), key, log=_wants_log([c.get(key) for c in configs]))
            for key in factors
        ]
        columns.append(panels.ParallelCoordinatesPlotColumn(panels.SummaryMetric(score)))
        shown.append(panels.ParallelCoordinatesPlot(title="Settings and score", columns=columns))
    if len(factors) > 1:
        shown.append(panels.ParameterImportancePlot(with_respect_to=score))
    return shown


def _wants_log(values: Sequence[Any]) -> bool:
    return all(isinstance(value, int | float) for value in values) and wants_log_x(values)


def _curves(runs: Sequence[Run], axis: str) -> list[panels.LinePlot]:
    returns = {"eval/return": axis} if any(map(_evaluates, runs)) else {}
    lines = [_line(["eval/length"], axis)] if returns else []
    if any(run.table("episodes") is not None for run in runs):
        returns["train/return"] = STEP_AXIS
        lines.append(_line(["speed/steps_per_second"], STEP_AXIS))
    if any(len(run.summary.seeds) > 1 for run in runs):
        lines[:0] = [
            _line([name, f"{name}_low", f"{name}_high"], x, f"{name}, with its 95% interval")
            for name, x in returns.items()
        ]
    return [*(_line([name], x) for name, x in returns.items()), *lines]


def _line(metrics: list[str], axis: str, title: str | None = None) -> panels.LinePlot:
    """A variant that is spread over several jobs gets their mean and its standard error."""
    return panels.LinePlot(
        title=title or metrics[0],
        x=axis,
        y=list(metrics),
        groupby_aggfunc="mean",
        groupby_rangefunc="stderr",
    )


def _evaluates(run: Run) -> bool:
    summary = run.summary
    return summary.choices["env"] != "none" and summary.config["trainer"]["eval_episodes"] > 0


def _diagnostics(variants: Sequence[Variant]) -> list[str]:
    # The same options log the same metrics, so a large sweep needs few tables read.
    furthest = {
        json.dumps(run.summary.choices): run
        for run in sorted((r for v in variants for r in v.runs), key=lambda r: r.summary.updates)
    }
    tables = [run.table("diagnostics") for run in furthest.values()]
    return sorted({metric for table in tables if table is not None for metric in table["metric"]})


def _pictures(runs: Sequence[Run]) -> list[str]:
    paths = [p for run in runs for p in run.directory.glob(f"{PICTURES_FOLDER}/*.png")]
    return sorted({f"{PICTURES_FOLDER}/{path.stem.rpartition('-')[0]}" for path in paths})
