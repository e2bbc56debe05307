"""`rlx.plot`: one of a report's figures, for a script or a notebook."""

import sys

import numpy as np
from matplotlib.figure import Figure

from rlx.analysis.comparison import Comparison
from rlx.analysis.discovery import Directories
from rlx.analysis.exhibits import exhibits
from rlx.analysis.figures import draw
from rlx.errors import UsageError, suggest


def plot(
    runs: Directories,
    figure: str = "curves",
    *,
    metric: str | None = None,
    x: str | None = None,
    baseline: str | None = None,
) -> Figure:
    """Draw the results, or the runs in or below the directories, as `rlx report` would.

    `figure` is a name in a report's `figures/`, less `rlx-`, such as `curves`, `final` or
    `effects`. The options are the command's. A notebook shows the figure inline.
    """
    with np.errstate(invalid="ignore", over="ignore"):  # diverged seeds
        comparison = Comparison(runs, metric, baseline=baseline)
        known = {e.name.removeprefix("rlx-"): e.views for e in exhibits(comparison, x)}
    if figure not in known:
        raise UsageError(
            f"These runs have no figure {figure!r}.{suggest(figure, known)}\n"
            f"Choose from: {', '.join(known) or 'none so far'}."
        )
    for notice in comparison.notices:
        print(notice, file=sys.stderr)
    views = known[figure]
    return draw(next((v for v in views if v.options.get("Metric", "") == metric), views[0]))
