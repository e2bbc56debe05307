"""The figures of a report: learning curves and scores here, and the rest by their modules."""

from collections import defaultdict

from rlx.analysis import statistics
from rlx.analysis.ablation import effects, sensitivities
from rlx.analysis.across_envs import across_envs
from rlx.analysis.charts import (
    MOST_SERIES,
    Chart,
    Exhibit,
    Row,
    Series,
    View,
    colours,
    exhibit,
    row,
    series,
    wants_log_y,
)
from rlx.analysis.comparison import Comparison, Entry, Scores
from rlx.analysis.curves import AXES, History
from rlx.errors import UsageError

_AXIS_LABELS = {"steps": "environment steps", "time": "training seconds per seed"}


def exhibits(comparison: Comparison, axis: str | None = None) -> list[Exhibit]:
    featured = Featured(comparison)
    return [
        *featured.curves(axis),
        *featured.scores("final"),
        *featured.scores("area"),
        *featured.improvements(),
        *effects(comparison),
        *sensitivities(comparison),
        *across_envs(comparison, featured.colours),
    ]


class Featured:
    """As many variants as a chart can hold: on each env, the baseline and the best others."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, order = comparison, comparison.order
        self.envs: dict[str, list[Entry]] = {}
        for env, entries in comparison.envs.items():
            best = sorted(entries, key=lambda entry: entry.variant.label != comparison.baseline)
            self.envs[env] = sorted(best[:MOST_SERIES], key=lambda e: order[e.variant.label])
        labels = {entry.variant.label for entries in self.envs.values() for entry in entries}
        self.colours = colours(sorted(labels, key=order.__getitem__))
        cut = any(len(entries) > MOST_SERIES for entries in comparison.envs.values())
        self.caveat = f" Shown: the baseline and the {MOST_SERIES - 1} best others." * cut

    def curves(self, first_axis: str | None) -> list[Exhibit]:
        lines: dict[tuple[str, str], dict[str, list[Series]]] = defaultdict(dict)
        for env, entries in self.envs.items():
            for entry in entries:
                for key, line in self._lines(entry).items():
                    lines[key].setdefault(env, []).append(line)
        if first_axis and first_axis not in (axes := dict.fromkeys(axis for _, axis in lines)):
            raise UsageError(
                f"No run has curves over {first_axis}. Choose from: {', '.join(axes)}."
            )

        lead = self.comparison.entries[0]
        first_axis = first_axis or lead.variant.runs[0].budget_axis
        views = []
        for metric, axis in sorted(
            lines, key=lambda key: (key[1] != first_axis, key[0] != lead.area.metric)
        ):
            charts = []
            for env, shown in lines[metric, axis].items():
                log_y = wants_log_y(metric, shown)
                charts.append(Chart(env, _AXIS_LABELS.get(axis, axis), metric, shown, log_y=log_y))
            views.append(View({"Metric": metric, "Over": axis}, charts))
        caption = (
            "The mean over seeds, with its 95% interval at each point. Training episodes are "
            f"averaged in equal bins. A seed that stopped early keeps its last value.{self.caveat}"
        )
        if any(variant.diverged for variant in self.comparison.variants):
            caption += " A seed that diverged before its first value is missing from that curve."
        return exhibit("curves", "Learning curves", caption, views)

    def _lines(self, entry: Entry) -> dict[tuple[str, str], Series]:
        """A variant with no finished seed shows how far it came."""
        variant, lines = entry.variant, {}
        history = History(variant.finished or variant.seeds)
        # A saved figure travels without the report's notes.
        flags = ["unfinished"] * (not variant.finished)
        flags += [f"{len(variant.diverged)} diverged"] * bool(variant.diverged)
        label = f"{variant.label} ({', '.join(flags)})" if flags else variant.label
        colour, dashed = self.colours[variant.label], not variant.finished
        for metric in history.metrics():
            for axis in AXES:
                if (curves := history.curves(metric, axis)) and len(curves[0]) > 1:
                    band = statistics.mean_band(curves[1])
                    lines[metric, axis] = series(label, colour, curves[0], band, dashed=dashed)
        return lines

    def scores(self, kind: str) -> list[Exhibit]:
        views = []
        for statistic in ("mean", "IQM"):
            charts = []
            for env, entries in self.envs.items():
                scored = [
                    (entry, getattr(entry, kind)) for entry in entries if getattr(entry, kind)
                ]
                rows = [self._row(entry, scores, statistic) for entry, scores in scored]
                metrics = " or ".join(dict.fromkeys(scores.metric for _, scores in scored))
                what = f"final {metrics}" if kind == "final" else f"{metrics} over all of training"
                charts.append(Chart(env, f"{what} ({statistic})", rows=rows))
            views.append(View({"Statistic": statistic}, charts))
        title, meaning = {
            "final": (
                "Final score",
                "The score at the end of training, never the best on the way.",
            ),
            "area": ("Area under the curve", "Divided by the curve's width: its average height."),
        }[kind]
        marks = "Bars are 95% intervals, dots are seeds, and crosses are seeds that diverged."
        return exhibit(kind, title, f"{meaning} {marks}{self.caveat}", views)

    def _row(self, entry: Entry, scores: Scores, statistic: str) -> Row:
        label, diverged = entry.variant.label, set(entry.variant.diverged)
        return row(
            label,
            self.colours[label],
            scores.mean if statistic == "mean" else scores.iqm,
            [score for seed, score in scores.by_seed.items() if seed not in diverged],
            [score for seed, score in scores.by_seed.items() if seed in diverged],
        )

    def improvements(self) -> list[Exhibit]:
        comparison, views = self.comparison, []
        for baseline in list(dict.fromkeys([comparison.baseline, *self.colours]))[:MOST_SERIES]:
            charts, x_label = [], f"P(better than {baseline})"
            for env, entries in self.envs.items():
                rows = [
                    row(label, self.colours[label], comparison.improvement(e, baseline), decimals=2)
                    for e in entries
                    if (label := e.variant.label) != baseline and e.final
                ]
                if comparison.scored(env, baseline):
                    charts.append(Chart(env, x_label, rows=rows, rule=0.5, x_limits=(0, 1)))
            views.append(View({"Baseline": baseline}, charts))
        caption = (
            "The chance that a seed of the variant ends better than a seed of the baseline; a tie "
            f"counts as half. An interval that crosses 0.5 leaves the matter open.{self.caveat}"
        )
        return exhibit("improvement", "Probability of improvement", caption, views)
