"""How each factor moves the score: its effect, and for numbers its sensitivity curve."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rlx.analysis import statistics
from rlx.analysis.charts import (
    INK,
    MOST_SERIES,
    Chart,
    Exhibit,
    View,
    colours,
    exhibit,
    row,
    series,
    wants_log_x,
    wants_log_y,
)
from rlx.analysis.comparison import SCORES, Comparison, Entry, counted
from rlx.analysis.variants import describe, grouped, show
from rlx.intervals import Estimate

_MOST_EFFECTS = 16


class Effect(NamedTuple):
    key: str
    reference: str
    level: str
    estimate: Estimate


def factor_effects(
    entries: Sequence[Entry], reference: dict[str, Any], kind: str
) -> Iterator[Effect]:
    """Each level against the reference's, averaged over the pairs that differ in nothing else."""
    entries = [entry for entry in entries if getattr(entry, kind)]
    for key in dict.fromkeys(key for entry in entries for key in entry.variant.factors):
        levels: dict[str, dict[str, dict[int, float]]] = {}  # then by the other factors, and seed
        for entry in entries:
            if key in (factors := entry.variant.factors):
                level = levels.setdefault(show(factors[key]), {})
                level[_without(factors, key)] = getattr(entry, kind).by_seed
        base = show(reference.get(key))
        base = base if base in levels else next(iter(levels))
        for name, changed in levels.items():
            contexts = [context for context in changed if context in levels[base]]
            if name != base and contexts:
                sides = ((1 / len(contexts), changed), (-1 / len(contexts), levels[base]))
                terms = [(weight, side[context]) for weight, side in sides for context in contexts]
                yield Effect(key, base, name, statistics.contrast(terms))


def effects(comparison: Comparison) -> list[Exhibit]:
    reference = next(v.factors for v in comparison.variants if v.label == comparison.baseline)
    views, cut = [], False
    for kind in SCORES:
        charts = []
        for env, entries in comparison.envs.items():
            in_order = sorted(entries, key=lambda entry: comparison.order[entry.variant.label])
            found = list(factor_effects(in_order, reference, kind))
            if len(found) > _MOST_EFFECTS:
                found = sorted(found, key=lambda e: -abs(e.estimate.value))[:_MOST_EFFECTS]
                cut = True
            rows = [row(f"{e.key}: {e.reference} → {e.level}", INK, e.estimate) for e in found]
            charts.append(Chart(env, f"change in {_name(entries[0], kind)}", rows=rows, rule=0))
        views.append(View({"Score": kind}, charts))
    caption = (
        "How the mean changes with one factor, averaged over the pairs of variants that differ in "
        "nothing else. An interval that crosses zero leaves its sign open."
    ) + f" Shown: the {_MOST_EFFECTS} largest." * cut
    return exhibit("effects", "Effect of each factor", caption, views)


def sensitivities(comparison: Comparison) -> Iterator[Exhibit]:
    scored = [entry for entry in comparison.entries if entry.final]
    for key in dict.fromkeys(key for entry in scored for key in _numbers(entry)):
        entries = [entry for entry in scored if key in _numbers(entry)]
        if len({_numbers(entry)[key] for entry in entries}) > 1:
            views = [View({"Score": kind}, _sensitivity(entries, key, kind)) for kind in SCORES]
            name = "sensitivity-" + re.sub(r"[^\w.]", "_", key)
            caption = "The mean over seeds at each value, with its 95% interval."
            if unscored := sum(key in _numbers(e) for e in comparison.entries if not e.final):
                caption += f" Not shown, for want of a score: {counted(unscored, 'variant')}."
            yield from exhibit(name, f"Sensitivity to {key}", caption, views)


def _sensitivity(entries: Sequence[Entry], key: str, kind: str) -> list[Chart]:
    """A line for each setting of the other factors or, when those are many, bare points."""

    def env(entry: Entry) -> str:
        return f"{entry.variant.env_name} {_without(entry.variant.env_factors, key)}".rstrip()

    def others(entry: Entry) -> str:
        return _without(entry.variant.factors, key) or "mean"

    entries = [entry for entry in entries if getattr(entry, kind)]
    labels = sorted(dict.fromkeys(map(others, entries)))
    joined, palette = len(labels) <= MOST_SERIES, colours(labels)
    log_x = wants_log_x([_numbers(entry)[key] for entry in entries])
    charts = []
    for title, on_env in grouped(entries, env).items():
        on_env.sort(key=lambda entry: (others(entry), _numbers(entry)[key]))
        lines = [
            series(
                label,
                palette.get(label, INK),
                [_numbers(entry)[key] for entry in same],
                np.transpose([getattr(entry, kind).mean for entry in same]),
                marked=True,
                joined=joined,
            )
            for label, same in (grouped(on_env, others) if joined else {"variants": on_env}).items()
        ]
        log_y = wants_log_y(getattr(on_env[0], kind).metric, lines)
        charts.append(Chart(title, key, _name(on_env[0], kind), lines, log_x=log_x, log_y=log_y))
    return charts


def _numbers(entry: Entry) -> dict[str, float]:
    factors = entry.variant.env_factors | entry.variant.factors
    return {key: value for key, value in factors.items() if type(value) in (int, float)}


def _without(factors: dict[str, Any], key: str) -> str:
    return describe({other: value for other, value in factors.items() if other != key})


def _name(entry: Entry, kind: str) -> str:
    return f"final {entry.final.metric}" if kind == "final" else f"average {entry.area.metric}"
