"""A comparison as rows: for the terminal, a spreadsheet and LaTeX."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from rlx.analysis.comparison import Comparison, Entry
from rlx.analysis.variants import Variant, show
from rlx.intervals import Estimate

CAPPED = "the share of the final evaluation's episodes that a time limit ended"
_MOST_TERMINAL_ROWS = 20
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


def digits(estimate: Estimate, decimals: int | None = None) -> tuple[str, str]:
    """The value and its interval as text, rounded alike. What is missing is empty."""
    value, low, high = estimate
    if math.isnan(value):
        return "", ""
    size = max(abs(number) for number in estimate if not math.isnan(number))
    if decimals is None and (size == 0 or 1e-3 <= size < 1e7):
        decimals = max(0, 3 - math.floor(math.log10(size or 1e3)))
    style = ".3g" if decimals is None else f"z.{decimals}f"
    return f"{value:{style}}", f"[{low:{style}}, {high:{style}}]" if math.isfinite(low) else ""


def estimates(comparison: Comparison, entry: Entry) -> dict[str, Estimate]:
    """A row's numbers, under their names in results.csv."""
    return {
        "final_mean": entry.final.mean,
        "final_iqm": entry.final.iqm,
        "area_mean": entry.area.mean,
        "area_iqm": entry.area.iqm,
        "improvement": comparison.improvement(entry),
    }


def headings(comparison: Comparison) -> dict[str, str]:
    """The columns of `shown` that have something to show."""
    columns = {"final_mean": "Final mean", "final_iqm": "Final IQM"}
    if any(entry.area for entry in comparison.entries):
        columns |= {"area_mean": "Area mean", "area_iqm": "Area IQM"}
    if len(comparison.labels) > 1:
        columns["improvement"] = "P(better)"
    if any(entry.capped.values.any() for entry in comparison.entries):
        columns["capped"] = "Capped"
    return columns


def shown(comparison: Comparison, entry: Entry) -> dict[str, tuple[str, str]]:
    cells = {
        name: digits(estimate, 2 if name == "improvement" else None)
        for name, estimate in estimates(comparison, entry).items()
    }
    cells["capped"] = _percentage(entry.capped.mean.value), ""
    is_baseline = entry.variant.label == comparison.baseline
    return cells | {"improvement": ("baseline", "")} if is_baseline else cells


def _percentage(share: float) -> str:
    """Only none and all are shown as 0% and 100%."""
    if math.isnan(share):
        return ""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def verdict(comparison: Comparison, env: str) -> str:
    """Whether the top of a ranking means anything. Empty when there is no interval to say."""
    lead = comparison.lead(env)
    if not math.isfinite(lead.low):
        return ""
    if lead.low == lead.high == 0:
        return "The first two have equal final scores. Any difference in area orders them."
    among = " (with no allowance for picking them from many)" * (len(comparison.envs[env]) > 2)
    reading = f"clear of zero{among}" if lead.low > 0 else "which these seeds cannot tell from none"
    return f"The first leads the second by {' '.join(digits(lead))}, {reading}."


def identity(variant: Variant) -> dict[str, Any]:
    """The columns that say whose row it is."""
    factors = {k: show(v) if isinstance(v, list | dict) else v for k, v in variant.factors.items()}
    return {"env": variant.env, "variant": variant.label} | factors


def result_rows(comparison: Comparison) -> Iterator[dict[str, Any]]:
    factors = dict.fromkeys(key for variant in comparison.variants for key in variant.factors)
    has_games = any(entry.human_normalised("final") for entry in comparison.entries)
    for entry in comparison.entries:
        row = dict.fromkeys(["env", "variant", *factors]) | identity(entry.variant)
        row |= {"seeds": len(entry.final.by_seed), "diverged": len(entry.variant.diverged)}
        numbers = estimates(comparison, entry)
        if has_games:
            numbers["human_normalised"] = entry.human_normalised("final").mean
        for name, estimate in numbers.items():
            row |= zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True)
        yield row | {
            "capped": entry.capped.mean.value,
            "final_metric": entry.final.metric,
            "area_metric": entry.area.metric,
            "baseline": comparison.baseline,
            "notes": "; ".join(entry.notes),
            "command": " && ".join(entry.variant.commands),
        }


def as_csv(comparison: Comparison) -> str:
    rows, text = list(result_rows(comparison)), io.StringIO()
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    csv.writer(text).writerows(map(_cell, line) for line in lines)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # a spreadsheet would run it as a formula
    return "" if isinstance(value, float) and math.isnan(value) else value


def as_text(comparison: Comparison) -> str:
    """The ranking on each env."""
    columns = headings(comparison)
    columns.pop("area_iqm", None)  # to fit a terminal
    lines = [f"Ranked by final {comparison.metric}, {comparison.best} first, with 95% intervals"]
    for env, entries in comparison.envs.items():
        rows = [["", env, "Seeds", *columns.values(), ""]]
        for rank, entry in enumerate(entries[:_MOST_TERMINAL_ROWS], 1):
            cells = shown(comparison, entry)
            numbers = [" ".join(cells[name]).strip() or "-" for name in columns]
            head = [str(rank) if entry.final else "-", entry.variant.label]
            rows.append([*head, str(len(entry.final.by_seed)), *numbers, "; ".join(entry.notes)])
        lines += ["", *aligned(rows)]
        if rest := entries[_MOST_TERMINAL_ROWS:]:
            noted = sum(bool(entry.notes) for entry in rest)
            lines.append(f"and {len(rest):,} more in the report ({noted:,} with notes)")
        lines += filter(None, [verdict(comparison, env)])
    notices = [f"Capped is {CAPPED}."] * ("capped" in columns) + comparison.notices
    lines += ["", *notices] if notices else []
    return "\n".join(map(_printable, lines))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def as_latex(comparison: Comparison) -> str:
    """A tabular for the booktabs package. Intervals and notes go below their row, to fit a page."""
    columns = headings(comparison)
    columns.pop("improvement", None)  # it would need the baseline explained
    columns.pop("capped", None)  # it joins the notes, since a page has no room for the column
    lines = [
        f"% Final {_printable(comparison.metric)} and area under the curve, with 95% intervals.",
        r"% Needs \usepackage{booktabs}.",
        r"{\small\setlength{\tabcolsep}{4pt}",
        rf"\begin{{tabular}}{{lr{'r' * len(columns)}}}",
        r"\toprule",
        _latex_row("Variant", "Seeds", *columns.values()),
    ]
    for env, entries in comparison.envs.items():
        heading = rf"\multicolumn{{{len(columns) + 2}}}{{l}}{{\emph{{{_latex(env)}}}}}"
        lines += [r"\midrule", _latex_row(heading)]
        for entry in entries:
            cells, seeds = shown(comparison, entry), str(len(entry.final.by_seed))
            values, intervals = zip(*(map(_math, cells[name]) for name in columns), strict=True)
            lines.append(
                _latex_row(
                    _latex(entry.variant.label), seeds, *(v or "--" for v in values), gap="[-2pt]"
                )
            )
            capped = [f"{cells['capped'][0]} of episodes capped"] * bool(entry.capped.values.any())
            below = (_latex("; ".join(entry.notes + capped)), "", *intervals)
            lines.append(
                _latex_row(*(text and rf"{{\scriptsize {text}}}" for text in below), gap="[2pt]")
            )
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", ""])


def _latex_row(*cells: str, gap: str = "") -> str:
    return " & ".join(cells) + rf" \\{gap}"


def _latex(text: str) -> str:
    return _printable(text).translate(_LATEX)


def _math(numbers: str) -> str:
    powers = re.sub(r"e\+?(-?)0?(\d+)", r"\\times10^{\1\2}", numbers)
    return numbers and "${}$".format(powers.replace("inf", r"\infty"))
