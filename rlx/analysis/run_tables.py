"""Reading a run's CSV files, as it wrote them or as a spreadsheet has saved them again."""

import csv
import re
from pathlib import Path

import numpy as np

from rlx.errors import UsageError
from rlx.tracking.run_directory import TABLES

# As integers, these refuse 1.000 and 1,000, which may each be one or a thousand.
_COUNTS = ("seed", "episode", "step", "iteration", "final")
_TYPES = dict.fromkeys(_COUNTS, int) | {"metric": object}


def read_table(directory: Path, name: str, is_complete: bool) -> np.ndarray | None:
    """A structured array, by seed and then in order of time. None when there are no rows.

    The last line of a table that is not complete may be half written, and is dropped.
    """
    path = directory / f"{name}.csv"
    if not path.is_file():
        return None
    try:
        text = path.read_text(encoding="utf-8-sig")
        rows = _parse(text if is_complete else text.rpartition("\n")[0], TABLES[name])
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except (ValueError, csv.Error) as error:
        # NumPy's count of rows leaves out the header and blank lines, and so would mislead.
        cause = re.sub(r"at row \d+, column", "in column", str(error).rstrip("."))
        raise UsageError(
            f"{path} is damaged: {cause}. It needs a header and then rows of plain numbers; "
            "restore it or run again."
        ) from None
    if rows is None:
        return None
    keys = [rows[key] for key in reversed(_COUNTS) if key in TABLES[name]]
    return rows[np.lexsort(keys)]


def _parse(text: str, columns: tuple[str, ...]) -> np.ndarray | None:
    first, _, body = text.lstrip("\n").partition("\n")
    delimiter = max(",;\t", key=first.count)
    if delimiter != ",":
        body = body.replace(",", ".")  # the decimal mark where cells are split otherwise
    blank = f'{delimiter}" '
    lines = [line for line in body.split("\n") if line.strip(blank)]
    if not lines:
        return None
    header = [cell.strip().lower() for cell in next(csv.reader([first], delimiter=delimiter))]
    if missing := [column for column in columns if column not in header]:
        raise ValueError(f"its first line names no column {missing[0]}")
    dtype = [(column, _TYPES.get(column, float)) for column in columns]
    places = [header.index(column) for column in columns]
    return np.loadtxt(lines, dtype, None, delimiter, usecols=places, ndmin=1, quotechar='"')
