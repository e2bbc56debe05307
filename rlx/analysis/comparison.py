"""Scoring and ranking the variants found in some directories."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from rlx.analysis import statistics
from rlx.analysis.curves import ESTIMATE, EVAL_CAPPED, EVAL_RETURN, LEARNER, TRAIN_RETURN, History
from rlx.analysis.discovery import Directories, find_runs
from rlx.analysis.statistics import FEWEST_SEEDS
from rlx.analysis.variants import Variant, group_runs, grouped, mixed_sources
from rlx.envs.atari_scores import RANDOM_AND_HUMAN
from rlx.errors import UsageError, suggest
from rlx.intervals import Estimate

Best = Literal["highest", "lowest"]
SCORES = {"final": "final score", "area": "area"}  # the two of an entry, with their names
_ATARI = "rlx.envs.atari.AtariTask"
# What is scored when no run was evaluated: the first of these that was recorded.
_STAND_INS = ("estimate/fqe_return", "learner/v_rmse", TRAIN_RETURN, "learner/residual")


@dataclass(frozen=True)
class Scores:
    """One number for each finished seed."""

    metric: str
    by_seed: dict[int, float]

    def __bool__(self) -> bool:
        return bool(self.by_seed)

    @cached_property
    def values(self) -> np.ndarray:
        return np.array(list(self.by_seed.values()))

    @cached_property
    def mean(self) -> Estimate:
        return statistics.mean(self.values)

    @cached_property
    def iqm(self) -> Estimate:
        return statistics.iqm(self.values)


@dataclass(frozen=True, eq=False)
class Entry:
    """A variant's results on one env."""

    variant: Variant
    final: Scores
    area: Scores
    capped: Scores  # the share of a seed's final evaluation episodes that a time limit ended

    def human_normalised(self, kind: str) -> Scores:
        """An Atari game's returns, with random play at 0 and a human at 1. Otherwise empty."""
        scores, settings = getattr(self, kind), self.variant.settings
        game = str(settings.get("env.game")) if settings.get("env._target_") == _ATARI else ""
        if game not in RANDOM_AND_HUMAN or scores.metric not in (EVAL_RETURN, TRAIN_RETURN):
            return Scores(scores.metric, {})
        random, human = RANDOM_AND_HUMAN[game]
        scaled = {seed: (x - random) / (human - random) for seed, x in scores.by_seed.items()}
        return Scores(scores.metric, scaled)

    @cached_property
    def notes(self) -> list[str]:
        """Whatever a reader must know before trusting its numbers."""
        variant, scored = self.variant, len(self.final.by_seed)
        states = Counter(run.status for run in variant.seeds.values() if not run.finished)
        states["diverged"] = len(variant.diverged)
        states[f"without {self.final.metric}"] = len(variant.finished) - scored
        if self.area and self.area.metric != self.final.metric:
            states[f"without {self.area.metric}"] = len(variant.finished) - len(self.area.by_seed)
        notes = [f"{counted(count, 'seed')} {state}" for state, count in states.items() if count]
        return notes + ["too few seeds for an interval"] * (0 < scored < FEWEST_SEEDS)


class Comparison:
    """`envs` holds each env's entries, best first. `labels` is in the order that they ran."""

    def __init__(
        self,
        directories: Directories,
        metric: str | None = None,
        best: Best | None = None,
        baseline: str | None = None,
    ) -> None:
        found = find_runs(directories)
        self.runs, self.variants = found.runs, group_runs(found.runs)
        self.metric = metric or self._default_metric()
        self.best = best or ("highest" if self.metric.endswith("return") else "lowest")
        self.sign = 1 if self.best == "highest" else -1

        entries = [self._entry(variant) for variant in self.variants]
        if metric and not any(entry.final for entry in entries):
            known = self._recorded_metrics()
            raise UsageError(
                f"No finished run recorded the metric {metric}.{suggest(metric, known)}\n"
                f"Choose from: {', '.join(known) or 'none so far'}."
            )
        self.envs: dict[str, list[Entry]] = {
            env: sorted(same, key=self._rank)
            for env, same in grouped(entries, lambda entry: entry.variant.env).items()
        }
        self.labels = list(dict.fromkeys(variant.label for variant in self.variants))
        self.order = {label: n for n, label in enumerate(self.labels)}
        self._entries = {(entry.variant.env, entry.variant.label): entry for entry in entries}
        first_scored = next((entry for entry in entries if entry.final), entries[0])
        self.baseline = self._matching(baseline) if baseline else first_scored.variant.label
        self.notices = found.notices + self._cautions()

    @property
    def entries(self) -> list[Entry]:
        return [entry for entries in self.envs.values() for entry in entries]

    def scored(self, env: str, label: str) -> Entry | None:
        entry = self._entries.get((env, label))
        return entry if entry and entry.final else None

    def improvement(self, entry: Entry, baseline: str | None = None) -> Estimate:
        """The chance that one of its seeds ends better than one of the baseline's."""
        other = self.scored(entry.variant.env, baseline or self.baseline)
        if not other or other is entry or not entry.final:
            return Estimate(math.nan)
        return statistics.improvement(*(self.sign * e.final.values for e in (entry, other)))

    def lead(self, env: str) -> Estimate:
        """By how much the first variant's mean final score is better than the second's."""
        first_two = [entry.final.by_seed for entry in self.envs[env][:2] if entry.final]
        if len(first_two) < 2:
            return Estimate(math.nan)
        return statistics.contrast(list(zip((self.sign, -self.sign), first_two, strict=True)))

    def _entry(self, variant: Variant) -> Entry:
        history = History(variant.finished)
        # Training episodes trace learning far more finely than a few evaluations do.
        plays = self.metric == EVAL_RETURN and history.budget_axis != "iterations"
        curve = TRAIN_RETURN if plays else self.metric
        return Entry(
            variant,
            self._with_diverged(variant, self.metric, history.finals(self.metric)),
            self._with_diverged(variant, curve, history.areas(curve)),
            Scores(EVAL_CAPPED, history.capped()),
        )

    def _with_diverged(self, variant: Variant, metric: str, by_seed: dict[int, float]) -> Scores:
        """A diverged seed with no score counts as the worst, so that no mean is of survivors.

        Its diagnostics stop at their last finite value, which is no score either.
        """
        lost = {
            seed: -self.sign * math.inf
            for seed in variant.diverged
            if seed in variant.finished and (seed not in by_seed or metric.startswith(LEARNER))
        }
        return Scores(metric, dict(sorted((by_seed | lost).items())) if by_seed else {})

    def _rank(self, entry: Entry) -> tuple[float, ...]:
        """By the mean final score; the area settles ties, as when all reach an env's ceiling."""
        means = (entry.final.mean.value, entry.area.mean.value)
        return tuple(math.inf if math.isnan(mean) else -self.sign * mean for mean in means)

    def _recorded_metrics(self) -> list[str]:
        names = (name for v in self.variants for name in History(v.finished).metrics())
        return list(dict.fromkeys(names))

    def _default_metric(self) -> str:
        if any(run.summary.eval_returns for run in self.runs):
            return EVAL_RETURN
        recorded = self._recorded_metrics()
        if all(run.budget_axis == "iterations" for run in self.runs):  # episodes only gather data
            recorded = [name for name in recorded if not name.startswith("train/")]
        return next((name for name in (*_STAND_INS, *recorded) if name in recorded), EVAL_RETURN)

    def _matching(self, wanted: str) -> str:
        parts = set(wanted.split())
        matches = [label for label in self.labels if parts <= set(label.split())]
        if wanted in self.labels or len(matches) == 1:
            return wanted if wanted in self.labels else matches[0]
        problem = f"fits {len(matches)} variants" if matches else "fits no variant"
        examples = " or ".join(f"'{label}'" for label in (matches or self.labels)[:3])
        raise UsageError(f"The baseline '{wanted}' {problem}. Give one such as {examples}.")

    def _cautions(self) -> list[str]:
        cautions = [
            f"Runs used different versions of {name}. Their seeds are not merged."
            for name in mixed_sources(self.variants)
        ]
        if diverged := [len(v.diverged) for v in self.variants if v.diverged]:
            cautions.append(
                f"{counted(sum(diverged), 'seed')} diverged, in {counted(len(diverged), 'variant')}"
                ". In a finished run, each is scored as it stood or else as the worst possible."
            )
        if self.metric.startswith(ESTIMATE):
            cautions.append(f"{self.metric} is estimated from logged data. No policy was played.")
        repeats = disagreements = 0
        for entry in self.entries:
            finished = [run.summary for run in entry.variant.runs if run.finished]
            repeats += sum(len(s.seeds) for s in finished) - len(entry.variant.finished)
            results = {
                pair for s in finished for pair in zip(s.seeds, s.eval_returns, strict=False)
            }
            disagreements += len(results) - len(dict(results))
        if repeats:
            differ = f" Of the repeats, {disagreements} gave another score." * bool(disagreements)
            cautions.append(f"{counted(repeats, 'repeat')} of a seed: the first counts.{differ}")
        for env, entries in self.envs.items():
            trainers = [e.variant.runs[0].summary.config.get("trainer", {}) for e in entries]
            budgets = {(t.get("steps"), t.get("episodes"), t.get("iterations")) for t in trainers}
            if len(budgets) > 1:
                cautions.append(
                    f"On {env} the variants' budgets differ; each is scored on its own."
                )
        return cautions


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
