"""The estimates in a report, each with its 95% interval. Seeds are the unit of chance."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import ndtri, stdtrit

from rlx.intervals import Estimate, mean_interval, t_interval

# Two seeds give an interval too, but one that is 13 standard errors wide on each side.
FEWEST_SEEDS = 3
_Z = float(ndtri(0.975))
_RESAMPLES = 2000


def mean(scores: np.ndarray) -> Estimate:
    estimate = mean_interval(scores)
    return estimate if len(scores) >= FEWEST_SEEDS else Estimate(estimate.value)


def mean_band(curves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`mean` at each point of curves [S, P]: the values, their low ends and their high ends."""
    centre, count = curves.mean(axis=0), len(curves)
    half_width = np.full_like(centre, np.nan)
    if count >= FEWEST_SEEDS:
        half_width = curves.std(axis=0, ddof=1) * t_interval(0, 1, count).high
    return centre, centre - half_width, centre + half_width


def iqm(scores: np.ndarray) -> Estimate:
    """The mean of the middle half, with Yuen's interval from the winsorised variance."""
    count, cut = len(scores), len(scores) // 4
    if not cut:
        return mean(scores)
    middle = np.sort(scores)[cut:-cut]
    squares = np.clip(scores, middle[0], middle[-1]).var() * count
    return t_interval(float(middle.mean()), math.sqrt(squares / (len(middle) - 1)), len(middle))


def improvement(scores: np.ndarray, baseline: np.ndarray) -> Estimate:
    """The chance that a seed of `scores` beats one of `baseline`; a tie counts as half."""
    ordered, pairs = np.sort(baseline), len(scores) * len(baseline)
    wins = np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")
    share = float(wins.sum() / (2 * pairs))
    if min(len(scores), len(baseline)) < FEWEST_SEEDS:
        return Estimate(share)
    # Newcombe's score interval: every chance whose own variance makes `share` plausible. Unlike
    # a bootstrap's, it does not shrink to a point when one side wins every pair.
    chance = np.append(np.linspace(0, 1, 2001), share)
    shape = (1 - chance) / (2 - chance) + chance / (1 + chance)
    variance = chance * (1 - chance) * (1 + ((len(scores) + len(baseline)) / 2 - 1) * shape) / pairs
    plausible = chance[(share - chance) ** 2 <= _Z**2 * variance]
    return Estimate(share, float(plausible.min()), float(plausible.max()))


def contrast(terms: Sequence[tuple[float, Mapping[int, float]]]) -> Estimate:
    """A weighted sum of means. Each term is a weight, and the scores by seed.

    Runs that share a seed share random numbers, so they are paired when all seeds match.
    Otherwise the interval is Welch's.
    """
    seeds = terms[0][1].keys()
    if all(scores.keys() == seeds for _, scores in terms):
        table = np.array([[weight * scores[seed] for seed in seeds] for weight, scores in terms])
        return mean(table.sum(axis=0))
    samples = [weight * np.array(list(scores.values())) for weight, scores in terms]
    value, counts = float(sum(s.mean() for s in samples)), np.array([len(s) for s in samples])
    if counts.min() < FEWEST_SEEDS:
        return Estimate(value)
    variances = np.array([sample.var(ddof=1) for sample in samples]) / counts
    total = variances.sum()
    freedom = total**2 / (variances**2 / (counts - 1)).sum() if total else 1
    half_width = float(stdtrit(freedom, 0.975) * np.sqrt(total))
    return Estimate(value, value - half_width, value + half_width)


def average(estimates: np.ndarray) -> np.ndarray:
    """The mean of independent estimates [N, 3, ...], whose arms add in quadrature."""
    centre = estimates[:, 0].mean(axis=0)
    below, above = np.linalg.norm(estimates[:, 1:] - estimates[:, :1], axis=0) / len(estimates)
    return np.array([centre, centre - below, centre + above])


def pooled_iqm(strata: Sequence[np.ndarray]) -> Estimate:
    """The IQM of all envs' scores, with each env weighted equally.

    The standard error comes from resampling seeds within each env. Drawing one fewer than there
    are, and using Student's t, undoes the narrowness of a percentile bootstrap on few seeds.
    """
    value, counts = float(_weighted_iqm([s[None] for s in strata])[0]), [len(s) for s in strata]
    if min(counts) < FEWEST_SEEDS:
        return Estimate(value)
    random = np.random.default_rng(0)
    error = _weighted_iqm([random.choice(s, (_RESAMPLES, len(s) - 1)) for s in strata]).std()
    half_width = float(stdtrit(sum(counts) - len(strata), 0.975) * error)
    return Estimate(value, value - half_width, value + half_width)


def _weighted_iqm(strata: Sequence[np.ndarray]) -> np.ndarray:
    weights = np.concatenate([np.full(s.shape[1], 1 / s.shape[1] / len(strata)) for s in strata])
    scores, cut = np.concatenate(strata, axis=1), len(weights) // 4 / len(weights)
    order = scores.argsort(axis=1)
    kept = np.diff(weights[order].cumsum(axis=1).clip(cut, 1 - cut), prepend=cut)
    return (np.take_along_axis(scores, order, 1) * kept).sum(axis=1) / (1 - 2 * cut)


def profile(strata: Sequence[np.ndarray], thresholds: np.ndarray) -> np.ndarray:
    """The share of seeds at or above each threshold, averaged over envs, with Wilson's band."""
    bands = []
    for scores in strata:
        share, count = (scores[:, None] >= thresholds).mean(axis=0), len(scores)
        centre = (count * share + _Z**2 / 2) / (count + _Z**2)
        arm = _Z * np.sqrt(count * share * (1 - share) + _Z**2 / 4) / (count + _Z**2)
        arm = arm if count >= FEWEST_SEEDS else np.nan
        bands.append([share, centre - arm, centre + arm])
    return average(np.array(bands))
