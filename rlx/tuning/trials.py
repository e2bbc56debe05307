"""Supervising a search's jobs: the trials, and then the best of them again on fresh seeds."""

import math
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rlx.analysis.discovery import CONFIRMATION, TRIALS
from rlx.errors import UsageError, suggest
from rlx.experiment.checks import CheckedJob
from rlx.experiment.directories import claim
from rlx.experiment.job_process import Assignment, News
from rlx.experiment.overview import Overview
from rlx.experiment.result import Result
from rlx.intervals import Estimate
from rlx.tracking.checkpoints import discard_after
from rlx.tracking.summary import PRUNED
from rlx.tuning.candidates import candidate
from rlx.tuning.study import Outcome, Study


@dataclass
class _Heard:
    """What a running job has logged."""

    latest: dict[str, float] = field(default_factory=dict)
    iterations: int = 0  # how often the sweep's metric came


class _Scoring:
    """Follows jobs, and scores each by the last value that it logs, as W&B does."""

    def __init__(self, study: Study, folder: Path, overview: Overview) -> None:
        self.study, self.folder, self.overview = study, folder, overview
        self.metric = study.sweep.metric.name
        self.heard: dict[int, _Heard] = defaultdict(_Heard)

    def hear(self, assignment: Assignment, news: News) -> str | None:
        self.overview.advance(assignment.directory, news.done)
        heard = self.heard[_number(assignment)]
        heard.latest |= news.metrics
        heard.iterations += self.metric in news.metrics
        return None

    def _assign(self, number: int, checked: CheckedJob) -> Assignment:
        directory = self.folder / str(number)
        if directory.exists():  # from an attempt that was cut short, or had fewer seeds
            shutil.rmtree(directory)
        return Assignment(checked, claim(directory, "hydra.sweep.dir"))

    def _judge(self, assignment: Assignment, result: Result) -> tuple[str, Estimate]:
        """Also shows the job's end."""
        number, summary = _number(assignment), result.summary
        latest = self.heard.pop(number, _Heard()).latest
        ends = (latest.get(f"{self.metric}{end}", math.nan) for end in ("", "_low", "_high"))
        score = Estimate(*ends)
        if summary.status == "failed" or summary.diverged:
            kind = "failed" if summary.status == "failed" else "diverged"
        elif summary.error == PRUNED:
            kind = "pruned"
        elif self.metric in latest:
            kind = "finished" if math.isfinite(score.value) else "diverged"
        elif self.study.ranking():
            kind = "failed"
        else:
            raise UsageError(
                f"metric.name: a whole run logged no {self.metric}.{suggest(self.metric, latest)}\n"
                f"It logged: {', '.join(name for name in latest if '/' in name)}."
            )
        shown = {"finished": str(score), "pruned": f"pruned at {score.value:.4g}"}.get(kind, kind)
        self.overview.end(_label(number, assignment.checked.job.varied), result, shown)
        return kind, score


class Trials(_Scoring):
    """Runs the points that the study proposes, up to the overview's total."""

    def __init__(self, study: Study, home: Path, overview: Overview) -> None:
        super().__init__(study, home / TRIALS, overview)
        self.waiting = max(0, overview.total - len(study.outcomes))

    def next_job(self) -> Assignment | None:
        while self.waiting and not self._reached_target() and (proposal := self.study.propose()):
            self.waiting -= 1
            number, overrides = proposal
            try:
                checked = candidate(self.study.sweep, overrides)
            except UsageError as error:  # values that are each valid, but not together
                self.study.tell(number, "failed", math.nan, 0)
                self.overview.fail(_label(number, overrides), str(error))
            else:
                return self._assign(number, checked)
        self.waiting = 0
        return None

    def hear(self, assignment: Assignment, news: News) -> str | None:
        super().hear(assignment, news)
        if news.diverged:
            return "a seed diverged"
        if self.metric not in news.metrics or news.done == 1:
            return None
        number, value = _number(assignment), news.metrics[self.metric]
        is_behind = self.study.should_prune(number, self.heard[number].iterations, value)
        return PRUNED if is_behind else None

    def ended(self, assignment: Assignment, result: Result) -> None:
        kind, score = self._judge(assignment, result)
        self.study.tell(_number(assignment), kind, score.value, result.summary.steps)
        # No trial is ever continued, and each checkpoint holds a whole replay memory.
        discard_after(None, assignment.directory)

    def _reached_target(self) -> bool:
        metric = self.study.sweep.metric
        if metric.target is None:
            return False
        return any(metric.sign * (o.score - metric.target) >= 0 for o in self.study.ranking()[:1])


@dataclass(frozen=True)
class Confirmed:
    """A trial's settings, and how they did on seeds that the search never saw."""

    trial: Outcome
    kind: str
    score: Estimate
    seeds: int


class Confirmations(_Scoring):
    """Runs finalists to the end on fresh seeds."""

    def __init__(
        self, study: Study, home: Path, overview: Overview, queue: Sequence[Outcome], seeds: range
    ) -> None:
        super().__init__(study, home / CONFIRMATION, overview)
        self.queue = [(o.number, candidate(study.sweep, o.overrides, seeds)) for o in queue]

    @property
    def waiting(self) -> int:
        return len(self.queue)

    def next_job(self) -> Assignment | None:
        return self._assign(*self.queue.pop(0)) if self.queue else None

    def ended(self, assignment: Assignment, result: Result) -> None:
        kind, score = self._judge(assignment, result)
        record = {"kind": kind, "score": score, "seeds": len(result.summary.seeds)}
        self.study.remember(f"{CONFIRMATION}/{_number(assignment)}", record)


def confirmed(study: Study) -> list[Confirmed]:
    """The trials that have been run again, the best first."""
    found = [
        Confirmed(trial, record["kind"], Estimate(*record["score"]), record["seeds"])
        for trial in study.ranking()
        if (record := study.recall(f"{CONFIRMATION}/{trial.number}"))
    ]
    sign = study.sweep.metric.sign
    return sorted(found, key=lambda c: -sign * c.score.value if c.kind == "finished" else math.inf)


def _number(assignment: Assignment) -> int:
    return int(assignment.directory.name)


def _label(number: int, overrides: Sequence[str]) -> str:
    return f"trial {number}, {' '.join(overrides)}"
