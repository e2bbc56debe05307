"""Reading a grid that is drawn as text."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rlx.errors import UsageError

_MARKS, _LEGEND = ".#SGHCsghc", ". (or F) floor, # wall, S start, G goal, H hole, C cliff"
_SEPARATORS = str.maketrans("", "", ' \t\xa0,;"')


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
    cells = (line.translate(_SEPARATORS).replace("F", ".").replace("f", ".") for line in lines)
    rows = {number: row for number, row in enumerate(cells, start=1) if row}
    for number, row in rows.items():
        if unknown := row.lstrip(_MARKS):
            raise UsageError(f"{source}: line {number} has {unknown[0]!r}.\nDraw with {_LEGEND}.")
    if not rows:
        raise UsageError(f"{source}: the map is empty.\nDraw with {_LEGEND}.")
    top, width = next((number, len(row)) for number, row in rows.items())
    for number, row in rows.items():
        if len(row) != width:
            raise UsageError(
                f"{source}: line {number} has {len(row)} cells, but line {top} has {width}.\n"
                "Make them equally long. A space is not a cell: draw floor with a dot."
            )
    marks = np.array([row.upper() for row in rows.values()]).view("U1").reshape(len(rows), width)
    if not np.isin(marks, (".", "S")).any():
        raise UsageError(f"{source}: the map has nowhere to stand. Add an S.")
    return marks
