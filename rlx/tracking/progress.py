"""Showing a run in the terminal: a bar while it trains, and a summary when it ends."""

import shlex
import sys
import time
from pathlib import Path

import numpy as np
from tqdm import tqdm

from rlx.analysis.intervals import mean_interval, t_interval
from rlx.data.coverage import Coverage
from rlx.interfaces import Arrays
from rlx.tracking.data_lines import coverage_lines, estimate_lines
from rlx.tracking.listener import Listener
from rlx.tracking.summary import Summary
from rlx.training.plan import Plan
from rlx.training.reports import Progress

_LAYOUT = "{percentage:3.0f}%{bar} {n:,}/{total:,} {unit}{postfix}, ETA {remaining}"
_SECONDS_BETWEEN_LINES = 2.0, 60.0  # a line for each tenth of the run, within these limits


class ProgressDisplay(Listener):
    """A bar on a terminal, and plain lines elsewhere."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._final: Arrays = {}
        self._unit = ""
        self._coverage: list[Coverage] = []
        self._bar: tqdm | None = None

    def start(self, directory: Path, summary: Summary) -> None:
        self.directory = directory
        choices, seeds = summary.choices, summary.seeds
        which = f"seed {seeds[0]}" if len(seeds) == 1 else f"seeds {seeds[0]} to {seeds[-1]}"
        print(f"Training {choices['agent']} on {choices['env']}, {which}", file=sys.stderr)
        self._began = self._line_time = time.monotonic()

    def update(self, progress: Progress) -> None:
        report = progress.report
        coverage = list(report.coverage.values())
        if coverage and coverage != self._coverage:
            self._coverage = coverage
            tqdm.write("\n".join(coverage_lines(coverage)), file=sys.stderr)
        if report.evaluations and report.evaluations["final"].all():
            self._final = report.evaluations
        if self._final or coverage or report.estimates:
            return
        unit, done, total = self._position(progress)
        if unit != self._unit:
            self._begin_phase(unit, done, total)
        returns = progress.recent_returns[~np.isnan(progress.recent_returns)]
        note = f"return {returns.mean():.4g}" if len(returns) else ""
        if self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(done - self._bar.n)
        else:
            self._print_line(done, total, note)

    def close(self, summary: Summary) -> None:
        if self._bar is not None:
            self._bar.close()
        if summary.status != "failed":
            print(closing_summary(self.directory, summary, self._final, self.plan.eval_episodes))

    def _position(self, progress: Progress) -> tuple[str, int, int]:
        if progress.iteration and self.plan.iterations:
            return "iterations", progress.iteration, self.plan.iterations
        if self.plan.episodes:
            return "episodes", int(progress.report.seeds["episodes"].mean()), self.plan.episodes
        assert self.plan.steps
        return "steps", min(progress.step, self.plan.steps), self.plan.steps

    def _begin_phase(self, unit: str, done: int, total: int) -> None:
        # Timing starts at the first report, to leave compilation out of the ETA.
        self._unit, self._began, self._first = unit, time.monotonic(), done
        self._line_done = 0
        if self._bar is not None:
            self._bar.close()
        if sys.stderr.isatty():
            self._bar = tqdm(total=total, initial=done, unit=unit, bar_format=_LAYOUT, leave=False)

    def _print_line(self, done: int, total: int, note: str) -> None:
        now, (soonest, latest) = time.monotonic(), _SECONDS_BETWEEN_LINES
        wait = soonest if done - self._line_done >= total / 10 else latest
        if done == total or now - self._line_time >= wait:
            layout, elapsed = _LAYOUT.replace("{bar}", ""), now - self._began
            line = tqdm.format_meter(
                done, total, elapsed, unit=self._unit, bar_format=layout, postfix=note,
                initial=self._first,
            )  # fmt: skip
            print(line, file=sys.stderr)
            self._line_time, self._line_done = now, done


def closing_summary(directory: Path, summary: Summary, final: Arrays, episodes: int) -> str:
    work = f"{summary.steps:,} steps and " * bool(summary.steps) + f"{summary.updates:,} updates"
    lines = [f"{summary.status.capitalize()} after {work} in {summary.train_seconds:.1f} s"]
    if final:
        lines.append("Score: " + score_line(final["return"], final["return_std"][0], episodes))
    if summary.estimates:
        lines += estimate_lines(summary.estimates, summary.coverage[0]["logged_discounted_return"])
    if summary.diverged:
        seeds = ", ".join(f"{seed} (by step {step:,})" for seed, step in summary.diverged.items())
        fitted = "ridge" in summary.config["agent"]
        remedy = "Lower agent.gamma, or choose another value." if fitted else "Lower optimizer.lr."
        lines.append(f"Diverged, and scored as they stand: seeds {seeds}. {remedy}")
    lines.append(f"Run:   {directory}")
    if summary.choices.get("env") == "none":
        lines.append(f"Next:  in Python, rlx.load({str(directory)!r}).act(observation)")
    else:
        lines.append(f"Next:  rlx eval {shlex.quote(str(directory))}")
    if len(summary.seeds) == 1 and final:
        again = [item for item in summary.overrides if not item.startswith(("seeds=", "hydra."))]
        lines.append(f"       {shlex.join(['rlx', *again, 'seeds=10'])}")
    return "\n".join(lines)


def score_line(seed_means: np.ndarray, first_deviation: float, episodes: int) -> str:
    """The interval is over seeds, or over the episodes of a lone seed."""
    if len(seed_means) > 1:
        basis = f"{len(seed_means):,} seeds, {episodes} greedy episodes each"
        return f"{mean_interval(seed_means)} (mean and 95% interval over {basis})"
    if episodes == 1:
        return f"{seed_means[0]:.4g} (one greedy episode of one seed)"
    estimate = t_interval(seed_means[0], first_deviation, episodes)
    return f"{estimate} (mean and 95% interval over {episodes} greedy episodes of one seed)"
