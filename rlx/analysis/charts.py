"""What a report shows, as plain data that both the page and Matplotlib draw."""

from collections.abc import Iterable, Sequence
from statistics import median_low

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from rlx.analysis.curves import LEARNER
from rlx.analysis.tables import digits
from rlx.intervals import Estimate

# The first six stay distinct under the common kinds of colour blindness.
_COLOURS = (
    *("#0072b2", "#e08a00", "#009e73", "#c4509a", "#56b4e9", "#d1420f"),
    *("#6f4fb3", "#7d8a1c", "#8c5a3c", "#00838f", "#e8798a", "#4d5560"),
)
MOST_SERIES = len(_COLOURS)
INK = "#2f3e52"
_MOST_DOTS = 60


class Series(Struct, omit_defaults=True):
    """A line with a band or, with `marked`, points with error bars."""

    label: str
    colour: str
    x: list[float]
    y: list[float]
    low: list[float]
    high: list[float]
    marked: bool = False
    joined: bool = True
    dashed: bool = False


class Row(Struct):
    """An estimate on a line of its own, over a dot for each seed."""

    label: str
    colour: str
    estimate: Estimate
    text: str
    seeds: list[float]
    diverged: list[float]


class Chart(Struct, omit_defaults=True):
    title: str
    x_label: str
    y_label: str = ""
    series: list[Series] = []
    rows: list[Row] = []
    log_x: bool = False
    log_y: bool = False
    rule: float | None = None  # the value of x that means "no difference"
    x_limits: tuple[float, float] | None = None


class View(Struct):
    options: dict[str, str]  # the reader's choices that lead to it
    charts: list[Chart]


class Exhibit(Struct):
    """One figure. Its first view is the one that is also saved as PNG and PDF."""

    name: str
    title: str
    caption: str
    views: list[View]


def exhibit(name: str, title: str, caption: str, views: Iterable[View]) -> list[Exhibit]:
    """The exhibit without its empty charts, or nothing when all are empty."""
    views = [View(v.options, [c for c in v.charts if c.series or c.rows]) for v in views]
    views = [view for view in views if view.charts]
    return [Exhibit(f"rlx-{name}", title, caption, views)] if views else []


def colours(labels: Iterable[str]) -> dict[str, str]:
    return {label: _COLOURS[n % MOST_SERIES] for n, label in enumerate(dict.fromkeys(labels))}


def series(
    label: str, colour: str, x: ArrayLike, band: Iterable[ArrayLike], **style: bool
) -> Series:
    """`band` holds the values, their low ends and their high ends."""
    y, low, high = map(_rounded, band)
    return Series(label, colour, _rounded(x), y, low, high, **style)


def row(
    label: str,
    colour: str,
    estimate: Estimate,
    seeds: Sequence[float] = (),
    diverged: Sequence[float] = (),
    decimals: int | None = None,
) -> Row:
    if len(seeds) > _MOST_DOTS:  # evenly spaced ranks keep the shape, and both extremes
        seeds = np.quantile(seeds, np.linspace(0, 1, _MOST_DOTS), method="nearest").tolist()
    text = " ".join(digits(estimate, decimals)).strip()
    text += f", {len(diverged)} diverged" * bool(diverged)
    return Row(label, colour, estimate, text, _rounded(seeds), _rounded(diverged[:_MOST_DOTS]))


def _spans_decades(values: Iterable[float], ratio: float) -> bool:
    """Whether the values are positive, and far enough apart for a logarithmic axis."""
    finite = [value for value in values if np.isfinite(value)]
    return bool(finite) and min(finite) > 0 and max(finite) >= ratio * min(finite)


def wants_log_x(values: Sequence[float]) -> bool:
    """A setting's values, unless most lie in the upper half of their range, as discounts do."""
    return _spans_decades(values, 20) and median_low(values) < max(values) / 2


def wants_log_y(metric: str, lines: Iterable[Series]) -> bool:
    """Errors and losses can shrink or blow up by many orders of magnitude."""
    values = (value for line in lines for value in line.y)
    return metric.startswith(LEARNER) and _spans_decades(values, 1000)


def _rounded(values: ArrayLike) -> list[float]:
    """Six digits keep the page small. What no axis can hold becomes a gap."""
    return [float(f"{v:.6g}") if abs(v) < 1e150 else np.nan for v in np.ravel(values).tolist()]
