"""A mean with its confidence interval."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Estimate(NamedTuple):
    """A value and its 95% interval, whose ends are NaN when there is too little data for one."""

    value: float
    low: float = math.nan
    high: float = math.nan

    def __str__(self) -> str:
        if math.isnan(self.low):
            return rounded(self.value)
        return f"{rounded(self.value)} [{rounded(self.low)}, {rounded(self.high)}]"


def rounded(value: float) -> str:
    """Four digits, or the whole number where they would need an exponent."""
    return f"{value:.0f}" if 9999 < abs(value) < 1e12 else f"{value:.4g}"


def mean_interval(samples: ArrayLike) -> Estimate:
    """Student's t interval, which keeps its coverage at ten seeds where a bootstrap does not."""
    values = np.asarray(samples, float)
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else math.nan)
    return t_interval(float(values.mean()), float(values.std(ddof=1)), len(values))


def t_interval(mean: float, deviation: float, count: int) -> Estimate:
    from scipy.special import stdtrit

    half_width = float(stdtrit(count - 1, 0.975)) * deviation / math.sqrt(count)
    return Estimate(mean, mean - half_width, mean + half_width)
