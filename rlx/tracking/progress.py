"""Showing a run's progress in the terminal."""

import sys
import time
from pathlib import Path

import numpy as np
from tqdm import tqdm

from rlx.data.coverage import Coverage
from rlx.intervals import rounded
from rlx.tracking.data_lines import coverage_lines
from rlx.tracking.listener import Listener
from rlx.tracking.summary import Summary
from rlx.tracking.time_left import TimeLeft
from rlx.training.plan import Plan
from rlx.training.reports import Progress

_LAYOUT = "{percentage:3.0f}%{bar} {n:,}/{total:,} {unit}{postfix}"
_SECONDS_BETWEEN_LINES = 2.0, 60.0  # a line for each tenth of the run, within these limits
_MOST_DIVERGED_SHOWN = 5


class ProgressDisplay(Listener):
    """A bar on a terminal, and plain lines elsewhere."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._unit = ""
        self._coverage: list[Coverage] = []
        self._bar: tqdm | None = None
        self._shown, self._diverged = ("", 0), set[int]()

    def start(self, directory: Path, summary: Summary) -> None:
        choices, seeds = summary.choices, summary.seeds
        which = f"seed {seeds[0]}" if len(seeds) == 1 else f"seeds {seeds[0]} to {seeds[-1]}"
        doing = "Resuming" if summary.resumes else "Training"
        print(f"{doing} {choices['agent']} on {choices['env']}, {which}", file=sys.stderr)
        self._began = self._line_time = time.monotonic()

    def update(self, progress: Progress) -> None:
        report = progress.report
        coverage = list(report.coverage.values())
        if coverage and coverage != self._coverage:
            self._coverage = coverage
            tqdm.write("\n".join(coverage_lines(coverage)), file=sys.stderr)
        if coverage or report.estimates or report.is_final:
            return
        for seed, step in self._newly_diverged(progress):
            notice = f"Seed {seed} diverged by step {step:,}: its weights are no longer finite."
            tqdm.write(notice, file=sys.stderr)
        self.heartbeat(progress)

    def heartbeat(self, progress: Progress) -> None:
        unit, done, total = self._position(progress)
        if (unit, done) == self._shown and not progress.at_pause:  # an evaluation is under way
            return
        self._shown = unit, done
        if unit != self._unit:
            self._begin_phase(unit, done, total)
            self._time_left = TimeLeft(self.plan, progress, self._began)
        returns = progress.recent_returns[~np.isnan(progress.recent_returns)]
        note = f"return {rounded(returns.mean())}, " if len(returns) else ""
        note += f"ETA {self._eta(progress, done, total)}"
        if self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(done - self._bar.n)
        else:
            self._print_line(done, total, note)

    def close(self, summary: Summary) -> None:
        if self._bar is not None:
            self._bar.close()

    def _eta(self, progress: Progress, done: int, total: int) -> str:
        now, seconds = time.monotonic(), None
        if self._unit == "steps":
            seconds = self._time_left.seconds(progress, now)
        elif done > self._first:
            seconds = (now - self._began) * (total - done) / (done - self._first)
        return "?" if seconds is None else tqdm.format_interval(seconds)

    def _newly_diverged(self, progress: Progress) -> list[tuple[int, int]]:
        """The first few: the closing summary counts them all."""
        seeds = progress.report.seeds
        pairs = zip(
            *(seeds[key][seeds["diverged"]].tolist() for key in ("seed", "step")), strict=True
        )
        new = [pair for pair in pairs if pair[0] not in self._diverged]
        new = new[: _MOST_DIVERGED_SHOWN - len(self._diverged)]
        self._diverged.update(seed for seed, _ in new)
        return new

    def _position(self, progress: Progress) -> tuple[str, int, int]:
        if self.plan.iterations and (
            progress.iteration or not (self.plan.steps or self.plan.episodes)
        ):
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
