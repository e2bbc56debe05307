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
            return f"{self.value:.4g}"
        return f"{self.value:.4g} [{self.low:.4g}, {self.high:.4g}]"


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
