"""Summaries over several envs, on normalised scores."""

import numpy as np

from rlx.analysis import statistics
from rlx.analysis.charts import INK, MOST_SERIES, Chart, Exhibit, View, exhibit, row, series
from rlx.analysis.comparison import Comparison
from rlx.analysis.intervals import Estimate

Normalised = dict[str, dict[int, float]]  # by env, then by seed


def normalised_scores(comparison: Comparison) -> dict[str, Normalised]:
    """For each variant scored on every env: 0 is the env's worst seed here, and 1 its best."""
    scaled: dict[str, Normalised] = {}
    for env, entries in comparison.envs.items():
        scores = comparison.sign * np.concatenate([entry.final.values for entry in entries])
        finite = scores[np.isfinite(scores)]
        if not len(finite):
            continue
        best, span = finite.max(), np.ptp(finite) or 1.0
        for entry in entries:
            if entry.final:
                values = (1 - (best - comparison.sign * entry.final.values) / span).clip(0, 1)
                by_seed = dict(zip(entry.final.by_seed, values.tolist(), strict=True))
                scaled.setdefault(entry.variant.label, {})[env] = by_seed
    envs = {env for on_envs in scaled.values() for env in on_envs}
    complete = [label for label in comparison.labels if len(scaled.get(label, ())) == len(envs) > 1]
    return {label: scaled[label] for label in complete}


def across_envs(comparison: Comparison, colours: dict[str, str]) -> list[Exhibit]:
    everywhere = normalised_scores(comparison)
    if len(everywhere) < 2:
        return []
    means = {
        label: statistics.contrast([(1 / len(envs), scores) for scores in envs.values()])
        for label, envs in everywhere.items()
    }
    best = sorted(means, key=lambda label: -means[label].value)[:MOST_SERIES]
    thresholds = np.linspace(0, 1, 101)
    mean_rows, iqm_rows, improvement_rows, profiles = [], [], [], []
    for label in sorted(best, key=comparison.order.__getitem__):
        colour = colours.get(label, INK)
        strata = [np.array(list(scores.values())) for scores in everywhere[label].values()]
        mean_rows.append(row(label, colour, means[label], decimals=2))
        iqm_rows.append(row(label, colour, statistics.pooled_iqm(strata), decimals=2))
        profiles.append(series(label, colour, thresholds, statistics.profile(strata, thresholds)))
        if label != comparison.baseline and comparison.baseline in everywhere:
            entries = (comparison.scored(env, label) for env in everywhere[label])
            chances = np.array([comparison.improvement(entry) for entry in entries if entry])
            chance = Estimate(*statistics.average(chances).tolist())
            improvement_rows.append(row(label, colour, chance, decimals=2))

    left_out = len(comparison.labels) - len(best)
    caption = (
        "Final scores, scaled so that on each env the worst seed in this report has 0 and the best "
        "has 1. Envs count equally, and the intervals are over seeds, for these envs only."
    ) + f" {left_out} more variants rank lower or lack a score on some env." * bool(left_out)
    than = f"P(better than {comparison.baseline})"
    aggregates = [
        Chart("Mean", "normalised score", rows=mean_rows),
        Chart("IQM", "normalised score", rows=iqm_rows),
        Chart("Improvement", than, rows=improvement_rows, rule=0.5, x_limits=(0, 1)),
    ]
    profile = Chart("All envs", "normalised score τ", "share of seeds with at least τ", profiles)
    reading = "A curve that is above another throughout is better at every level of ambition."
    return [
        *exhibit("aggregates", "Across envs", caption, [View({}, aggregates)]),
        *exhibit("profiles", "Performance profiles", reading, [View({}, [profile])]),
    ]
