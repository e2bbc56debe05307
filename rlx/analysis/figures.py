"""Drawing exhibits with Matplotlib, as PNG and PDF."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from rlx.analysis.charts import Chart, Exhibit, Series, View

_STYLE: Any = {
    "font.size": 8.5,
    "text.parse_math": False,  # a label is the user's text
    "text.usetex": False,
    "pdf.fonttype": 42,  # venues refuse Type 3; each face takes 0.1 s to embed, so there is one
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a919b",
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.axisbelow": True,
    "lines.solid_capstyle": "butt",  # a bar ends where its interval does
    "grid.color": "#e9ebee",
    "xtick.color": "#8a919b",
    "ytick.color": "#8a919b",
    "xtick.labelcolor": "#333333",
    "ytick.labelcolor": "#333333",
}
# In inches. A fixed layout spares Matplotlib a trial drawing, which would double the time.
_WIDTH, _PLOT_HEIGHT, _ROW_HEIGHT, _LEGEND_LINE, _CHARACTER = 4.2, 2.4, 0.4, 0.19, 0.068
_ABOVE, _BELOW, _AXIS_MARGIN, _EDGE = 0.35, 0.6, 0.7, 0.2
_DPI, _SHOWN_DPI = 200, 110
_MOST_CHARTS, _LONGEST_LABEL = 60, 200  # beyond these a picture would be too large to open


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


class _Figure(Figure):
    """Keeps its style whoever draws it, and shows in a notebook that has not imported pyplot."""

    draw = _styled()(Figure.draw)
    savefig = _styled()(Figure.savefig)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        self.savefig(picture := io.BytesIO(), format="png", dpi=_DPI)
        return picture.getvalue(), {"width": round(self.get_figwidth() * _SHOWN_DPI)}


def save_figures(exhibits: Iterable[Exhibit], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for exhibit in exhibits:
        figure = draw(exhibit.views[0])
        figure.savefig(folder / f"{exhibit.name}.png", dpi=_DPI, pil_kwargs={"compress_level": 3})
        figure.savefig(folder / f"{exhibit.name}.pdf", metadata={"CreationDate": None})


@_styled()
def draw(view: View) -> Figure:
    figure = _draw(view.charts[:_MOST_CHARTS])
    if view.charts[_MOST_CHARTS:]:
        figure.text(1, 1, f"The first {_MOST_CHARTS} of {len(view.charts)}", ha="right", va="top")
    return figure


def _draw(charts: list[Chart]) -> Figure:
    columns = 2 if len(charts) == 4 else min(len(charts), 3)
    most_rows = max(len(chart.rows) for chart in charts)
    longest = max((len(r.label + r.text) for chart in charts for r in chart.rows), default=0)
    cell_width = max(
        _WIDTH if columns > 1 else 1.3 * _WIDTH, (min(longest, _LONGEST_LABEL) + 8) * _CHARACTER
    )
    plot_height = most_rows * _ROW_HEIGHT + 0.1 if most_rows else _PLOT_HEIGHT
    cell_height, width = _ABOVE + plot_height + _BELOW, columns * cell_width

    lines = {line.label: line for chart in charts for line in chart.series}
    entry_width = 0.6 + _CHARACTER * min(max(map(len, lines), default=0), _LONGEST_LABEL)
    width = max(width, entry_width)
    legend_rows = math.ceil(len(lines) / (width // entry_width)) if len(lines) > 1 else 0
    height = math.ceil(len(charts) / columns) * cell_height + legend_rows * _LEGEND_LINE + 0.05
    figure = _Figure((width, height))
    for n, chart in enumerate(charts):
        margin = _EDGE if chart.rows else _AXIS_MARGIN
        left, bottom = n % columns * cell_width + margin, (n // columns + 1) * cell_height - _BELOW
        box = (left / width, 1 - bottom / height, (cell_width - margin - _EDGE) / width)
        axes = figure.add_axes((*box, plot_height / height))
        axes.set_title(chart.title)
        axes.set_xlabel(textwrap.fill(chart.x_label, int((cell_width - 0.5) / _CHARACTER)))
        if chart.rows:
            _draw_rows(axes, chart, most_rows)
        else:
            _draw_series(axes, chart)
        _place_ticks(axes.xaxis, chart.log_x)
    if legend_rows:
        keys = [Line2D([], [], color=s.colour, lw=2, ls=_dash(s)) for s in lines.values()]
        across = math.ceil(len(lines) / legend_rows)
        figure.legend(keys, lines, loc="lower center", ncols=across, frameon=False, borderpad=0)
    return figure


def _draw_series(axes: Axes, chart: Chart) -> None:
    opacity = min(0.14, 0.5 / len(chart.series))
    for line in chart.series:
        if line.marked:
            axes.vlines(line.x, line.low, line.high, line.colour, lw=1, alpha=0.7)
        else:
            axes.fill_between(line.x, line.low, line.high, color=line.colour, alpha=opacity, lw=0)
        marker = "o" if line.marked else ""
        axes.plot(line.x, line.y, color=line.colour, lw=1.4, ls=_dash(line), marker=marker, ms=3.5)
    axes.set(xscale="log" if chart.log_x else "linear", yscale="log" if chart.log_y else "linear")
    axes.margins(x=0.04 if chart.series[0].marked else 0)
    axes.set_ylabel(chart.y_label)
    axes.grid(True)
    _place_ticks(axes.yaxis, chart.log_y)


def _draw_rows(axes: Axes, chart: Chart, slots: int) -> None:
    if chart.rule is not None:
        axes.axvline(chart.rule, color="#8a919b", lw=0.8, ls="--")
    across = axes.get_yaxis_transform()
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    for y, row in enumerate(chart.rows):
        axes.text(0, y - 0.3, row.label, transform=across, size=8, bbox=backing)
        axes.text(1, y - 0.3, row.text, transform=across, size=7.5, ha="right", bbox=backing)
        for scores, marker, alpha in ((row.seeds, "o", 0.35), (row.diverged, "x", 1)):
            if scores:
                heights = np.full(len(scores), y + 0.17)
                axes.plot(scores, heights, marker, color=row.colour, ms=3, alpha=alpha)
        ends = [row.estimate.low, row.estimate.value, row.estimate.high]
        axes.plot(ends, [y] * 3, "o-", color=row.colour, lw=2, ms=5.5, markevery=[1])
    axes.set(ylim=(slots - 0.55, -0.7), yticks=[], xlim=chart.x_limits)
    axes.spines["left"].set_visible(False)
    axes.grid(True, axis="x")


def _dash(line: Series) -> str:
    return "none" if not line.joined else "--" if line.dashed else "-"


def _place_ticks(axis: Axis, logarithmic: bool) -> None:
    if not logarithmic:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(_tick_label))


def _tick_label(value: float, position: int) -> str:
    scale, suffix = next((s for s in ((1e6, "M"), (1e3, "k")) if abs(value) >= s[0]), (1, ""))
    return f"{value:.3g}" if abs(value) >= 1e9 else f"{value / scale:zg}{suffix}"
