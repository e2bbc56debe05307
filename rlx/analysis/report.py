"""Writing a report's files."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from rlx.analysis import tables
from rlx.analysis.comparison import Best, Comparison
from rlx.analysis.exhibits import exhibits
from rlx.analysis.page import GENERATOR, render_page
from rlx.errors import UsageError
from rlx.tracking.files import replace_file

_PAGE, _CSV, _LATEX, _FIGURES = "index.html", "results.csv", "results.tex", "figures"


@dataclass(frozen=True)
class Report:
    table: str  # the ranking, for a terminal
    index: Path


def write_report(
    directories: Iterable[str | PathLike[str]],
    output: Path,
    *,
    baseline: str | None = None,
    metric: str | None = None,
    best: Best | None = None,
    axis: str | None = None,
    figures: bool = True,
) -> Report:
    """Compare the runs in or below the directories. An earlier report in `output` is replaced."""
    _check_is_free(output)
    with np.errstate(invalid="ignore", over="ignore"):  # diverged seeds
        comparison = Comparison(directories, metric, best, baseline)
        shown = exhibits(comparison, axis)
        files = {
            _PAGE: render_page(comparison, shown),
            _CSV: tables.as_csv(comparison),
            _LATEX: tables.as_latex(comparison),
        }
        table = tables.as_text(comparison)
    try:
        output.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            replace_file(output / name, text.encode())
        for stale in (output / _FIGURES).glob("rlx-*.p[nd][gf]"):
            stale.unlink()
        if figures:
            from rlx.analysis.figures import save_figures

            save_figures(shown, output / _FIGURES)
    except OSError as error:
        raise UsageError(f"Cannot write to {output}: {error.strerror}. Choose -o DIR.") from None
    return Report(table, output / _PAGE)


def _check_is_free(output: Path) -> None:
    page = output / _PAGE
    if page.is_file() and GENERATOR.encode() in page.read_bytes():
        return
    for name in (_PAGE, _CSV, _LATEX):
        if (output / name).exists():
            raise UsageError(f"{output / name} is not from rlx report. Choose another -o DIR.")
