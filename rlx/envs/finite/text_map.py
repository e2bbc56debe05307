"""Reading a grid that is drawn as text."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rlx.errors import UsageError

_LEGEND = "Draw with . (or F) floor, # wall, S start, G goal, H hole, C cliff."
_SEPARATOR = re.compile(r" *[,;\t] *|\s")


def read_map(path: str) -> np.ndarray:
    try:
        text = Path(path).expanduser().read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"env.kwargs.path={path}: {error.strerror}. Give a text map.") from None
    except UnicodeDecodeError:
        raise UsageError(f"env.kwargs.path={path} is not UTF-8 text. Save it as UTF-8.") from None
    return parse_map(text.splitlines(), f"env.kwargs.path={path}")


def parse_map(lines: Sequence[str], source: str) -> np.ndarray:
    """The marks [rows, columns]. Case, blank lines and separators between cells do not matter."""
    drawn = (_row(line, f"{source}: line {number}") for number, line in enumerate(lines, start=1))
    rows = {number: row for number, row in enumerate(drawn, start=1) if row}
    if not rows:
        raise UsageError(f"{source}: the map is empty.\n{_LEGEND}")
    top, width = next((number, len(row)) for number, row in rows.items())
    for number, row in rows.items():
        if len(row) != width:
            raise UsageError(
                f"{source}: line {number} has {len(row)} cells, but line {top} has {width}.\n"
                "Make them equally long. A blank is not a cell: draw floor with a dot."
            )
    marks = np.array(list(rows.values())).view("U1").reshape(len(rows), width)
    if not np.isin(marks, (".", "S")).any():
        raise UsageError(f"{source}: the map has nowhere to stand. Add an S.")
    return marks


def _row(line: str, place: str) -> str:
    if unknown := re.search(r'[^.#SGHCFsghcf\s,;"]', line):
        raise UsageError(f"{place} has {unknown[0]!r}.\n{_LEGEND}")
    cells = _SEPARATOR.split(line.replace('"', "").rstrip(",;\t ").strip())
    if len(cells) > 1 and any(len(cell) != 1 for cell in cells):
        raise UsageError(f"{place} has a gap.\nA blank is not a cell: draw floor with a dot.")
    return "".join(cells).upper().replace("F", ".")
