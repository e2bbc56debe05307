"""The across-seed figures that a dashboard shows, under their logged names."""

import math

import numpy as np

from rlx.intervals import mean_interval
from rlx.training.reports import Progress

STEP_AXIS, ITERATION_AXIS = "env_steps", "iteration"
_MOST_ACTIONS_LOGGED = 32


def across_seeds(progress: Progress) -> dict[str, float]:
    """One row of curves. Each mean comes with `_low` and `_high`, given two seeds or more."""
    report = progress.report
    row: dict[str, float] = {STEP_AXIS: progress.step, ITERATION_AXIS: progress.iteration}
    if report.episodes:
        returns = progress.recent_returns
        row |= with_interval("train/return", returns[~np.isnan(returns)])
        row["train/episodes"] = float(report.seeds["episodes"].mean())
    if report.evaluations:
        scores = progress.eval_returns
        row |= with_interval("eval/return", scores[~np.isnan(scores)])
        row["eval/length"] = float(report.evaluations["length"].mean())
    if diverged := int(report.seeds["diverged"].sum()):
        row["diverged_seeds"] = diverged
    if progress.steps_per_second:
        row["speed/steps_per_second"] = progress.steps_per_second
    if report.diagnostics:
        metrics, values = report.diagnostics["metric"], report.diagnostics["value"]
        for metric in np.unique(metrics):
            row[f"learner/{metric}"] = float(values[metrics == metric].mean())
    if coverages := list(report.coverage.values()):
        for name in ("rows", "episodes", "terminals", "logged_return"):
            row[f"data/{name}"] = float(np.mean([getattr(found, name) for found in coverages]))
        for action in list(coverages[0].actions)[:_MOST_ACTIONS_LOGGED]:
            row[f"data/action/{action}"] = float(np.mean([c.actions[action] for c in coverages]))
    for name, per_seed in report.estimates.items():
        if name != "seed":
            row |= with_interval(f"estimate/{name}", per_seed)
    return row


def with_interval(name: str, per_seed: np.ndarray | list[float]) -> dict[str, float]:
    names = (name, f"{name}_low", f"{name}_high")
    pairs = zip(names, mean_interval(per_seed), strict=True)
    return {key: float(value) for key, value in pairs if not math.isnan(value)}
