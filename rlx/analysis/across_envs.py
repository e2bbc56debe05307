"""Summaries over several envs, on normalised scores."""

import numpy as np

from rlx.analysis import statistics
from rlx.analysis.charts import INK, MOST_SERIES, Chart, Exhibit, View, exhibit, row, series
from rlx.analysis.comparison import SCORES, Comparison
from rlx.intervals import Estimate

Normalised = dict[str, dict[int, float]]  # by env, then by seed

_THRESHOLDS, _HIGHEST_THRESHOLD = 201, 8  # on a few games, agents score many times a human


def has_human_scale(comparison: Comparison) -> bool:
    """Whether every score is a return on a game with published random and human scores."""
    scored = [entry for entry in comparison.entries if entry.final]
    return comparison.sign > 0 and all(entry.human_normalised("final") for entry in scored)


def normalised_scores(comparison: Comparison, kind: str) -> dict[str, Normalised]:
    """For each variant scored on every env: 0 is the env's worst seed here, and 1 its best.

    With a human scale, they are random play and a human instead.
    """
    scaled: dict[str, Normalised] = {}
    by_human = has_human_scale(comparison)
    for env, entries in comparison.envs.items():
        if by_human:
            for entry in entries:
                if by_seed := entry.human_normalised(kind).by_seed:
                    scaled.setdefault(entry.variant.label, {})[env] = by_seed
            continue
        scored = {e.variant.label: getattr(e, kind) for e in entries if getattr(e, kind)}
        everyone = comparison.sign * np.concatenate([[], *(s.values for s in scored.values())])
        if len(finite := everyone[np.isfinite(everyone)]):
            best, span = finite.max(), np.ptp(finite) or 1.0
            for label, scores in scored.items():
                values = (1 - (best - comparison.sign * scores.values) / span).clip(0, 1)
                by_seed = dict(zip(scores.by_seed, values.tolist(), strict=True))
                scaled.setdefault(label, {})[env] = by_seed
    envs = {env for on_envs in scaled.values() for env in on_envs}
    complete = [label for label in comparison.labels if len(scaled.get(label, ())) == len(envs) > 1]
    return {label: scaled[label] for label in complete}


def across_envs(comparison: Comparison, colours: dict[str, str]) -> list[Exhibit]:
    aggregates, profiles = [], []
    for kind in SCORES:
        if len(everywhere := normalised_scores(comparison, kind)) > 1:
            *summaries, profile = _charts(comparison, everywhere, colours, kind)
            aggregates.append(View({"Score": kind}, summaries))
            profiles.append(View({"Score": kind}, [profile]))
    left_out = len(comparison.labels) - (len(aggregates[0].charts[0].rows) if aggregates else 0)
    ends = "the worst seed in this report has 0 and the best has 1"
    if has_human_scale(comparison):
        ends = "random play has 0 and a human has 1, by the published scores for no-op starts"
    caption = (
        f"Scores are scaled so that on each env {ends}. Envs count equally, and the intervals are "
        "over seeds, for these envs only."
    ) + f" Variants left out, for a lower rank or a missing env: {left_out}." * bool(left_out)
    reading = "The share of seeds that reach each normalised score, with envs counted equally."
    return [
        *exhibit("aggregates", "Across envs", caption, aggregates),
        *exhibit("profiles", "Performance profiles", reading, profiles),
    ]


def _charts(
    comparison: Comparison, everywhere: dict[str, Normalised], colours: dict[str, str], kind: str
) -> list[Chart]:
    means = {
        label: statistics.contrast([(1 / len(envs), scores) for scores in envs.values()])
        for label, envs in everywhere.items()
    }
    strata = {
        label: [np.array(list(scores.values())) for scores in envs.values()]
        for label, envs in everywhere.items()
    }
    best = sorted(means, key=lambda label: -means[label].value)[:MOST_SERIES]
    highest = max(scores.max() for label in best for scores in strata[label])
    thresholds = np.linspace(0, np.clip(highest, 1, _HIGHEST_THRESHOLD), _THRESHOLDS)
    mean_rows, iqm_rows, improvement_rows, lines = [], [], [], []
    for label in sorted(best, key=comparison.order.__getitem__):
        colour = colours.get(label, INK)
        mean_rows.append(row(label, colour, means[label], decimals=2))
        iqm_rows.append(row(label, colour, statistics.pooled_iqm(strata[label]), decimals=2))
        band = statistics.profile(strata[label], thresholds)
        lines.append(series(label, colour, thresholds, band))
        if label != comparison.baseline and comparison.baseline in strata:
            chances = list(map(statistics.improvement, strata[label], strata[comparison.baseline]))
            chance = Estimate(*statistics.average(np.array(chances)).tolist())
            improvement_rows.append(row(label, colour, chance, decimals=2))

    scale = f"{'human-' * has_human_scale(comparison)}normalised {SCORES[kind]}"
    than = f"P(better than {comparison.baseline})"
    return [
        Chart("Mean", scale, rows=mean_rows),
        Chart("IQM", scale, rows=iqm_rows),
        Chart("Improvement", than, rows=improvement_rows, rule=0.5, x_limits=(0, 1)),
        Chart("All envs", f"{scale} τ", "share of seeds with at least τ", lines),
    ]
