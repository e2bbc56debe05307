"""Reading a CSV or Parquet file into checked columns. Each complaint names a row and a column."""

import csv
import itertools
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rlx.data.names import PARQUET_SUFFIXES, plain_name
from rlx.errors import UsageError, first_line, listed, suggest

_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
_DELIMITERS, _LINES_SAMPLED = ",;\t|", 200
# A comma that cannot be a thousands separator.
_DECIMAL_COMMA = re.compile(r"\b0,\d|\d,(\d{1,2}|\d{4,})(?!\d)")
# Text that was surely meant as a quantity or a time, such as 1,234, 12%, $3 or 2024-01-02 10:00.
_NUMBER_LIKE = r"\W*\d[\d\W]*(T[\d\W]+Z?)?"
_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)
_FLOAT32_MAX = float(np.finfo(np.float32).max)


class Sheet:
    """A table under plain column names, indexed by the row numbers that a spreadsheet shows."""

    def __init__(self, path: Path, frame: pd.DataFrame, headers: dict[str, str]) -> None:
        self.path, self.frame, self.headers = path, frame, headers

    @classmethod
    def read(cls, path: Path, landmark: str) -> "Sheet":
        """In a CSV file, the header is the first line that has the column `landmark`."""
        if path.suffix.lower() in _WORKBOOK_SUFFIXES:
            raise UsageError(f"{path} is a workbook. Save the sheet as CSV UTF-8.")
        try:
            is_parquet = path.suffix.lower() in PARQUET_SUFFIXES
            frame = _read_parquet(path) if is_parquet else _read_csv(path, plain_name(landmark))
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
        except (OSError, ValueError, csv.Error, pd.errors.ParserWarning) as error:
            raise UsageError(
                f"Cannot read {path}: {first_line(error)}.\nGive a Parquet file, or a CSV file "
                "whose rows have as many cells as its header."
            ) from None
        frame = frame.loc[:, [bool(plain_name(header)) for header in frame.columns]]
        names = [plain_name(header) for header in frame.columns]
        for name in {name for name in names if names.count(name) > 1}:
            raise UsageError(f"{path} has two columns named {name}. Rename one.")
        headers = {name: header.strip() for name, header in zip(names, frame.columns, strict=True)}
        frame = frame.set_axis(names, axis=1).apply(_tidy).dropna(how="all")
        if frame.empty:
            raise UsageError(f"{path} has no rows under a header. Give a table of logged steps.")
        return cls(path, frame, headers)

    def __contains__(self, name: str) -> bool:
        return name in self.headers

    def __len__(self) -> int:
        return len(self.frame)

    def rows(self, which: np.ndarray) -> "Sheet":
        return Sheet(self.path, self.frame.iloc[which], self.headers)

    def with_blanks_filled(self, sources: dict[str, str], rows: np.ndarray) -> "Sheet":
        """In those of the marked rows where all these columns are empty, each copies its source."""
        blank = rows & self.frame[list(sources)].isna().all(axis=1).to_numpy()
        if not blank.any():
            return self
        filled = {
            name: self.frame[name].astype(object).mask(blank, self.frame[source]).convert_dtypes()
            for name, source in sources.items()
        }
        return Sheet(self.path, self.frame.assign(**filled), self.headers)

    def require(self, header: str, key: str) -> str:
        """The plain name of a column that the setting `key` asks for."""
        if (name := plain_name(header)) not in self:
            raise UsageError(
                f"{self.path} has no column {header}.{suggest(name, self.headers)} "
                f"Set {key} to the right name.\nIts columns: {listed(list(self.headers.values()))}."
            )
        return name

    def filled(self, name: str) -> np.ndarray:
        return self.frame[name].notna().to_numpy()

    def is_text(self, name: str) -> bool:
        """Whether a column holds words, and not numbers of which some are mistyped."""
        column = self.frame[name].dropna()
        if pd.api.types.infer_dtype(column) != "string":
            return False
        cells = pd.Series(column.unique())
        numeric = cells.str.fullmatch(_NUMBER_LIKE) | pd.to_numeric(cells, errors="coerce").notna()
        return not numeric.any()

    def numbers(self, name: str, remedy: str = "Write a plain number.") -> np.ndarray:
        column = self._complete(name)
        if column.dtype.kind in "mM":
            column = column.astype(str)
        values = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
        self.refuse(~(np.abs(values) <= _FLOAT32_MAX), name, "is not a finite number", remedy)
        return values

    def flags(self, name: str) -> np.ndarray:
        codes, cells = pd.factorize(self._complete(name))
        meanings = [_FLAGS.get(str(cell).lower()) for cell in cells]
        unknown = np.array([meaning is None for meaning in meanings], bool)
        self.refuse(unknown[codes], name, "is not true or false", "Write TRUE or FALSE, or 1 or 0.")
        return np.array(meanings, bool)[codes]

    def labels(self, name: str) -> tuple[np.ndarray, list[Any]]:
        """Each row's index into the column's distinct values, which are in order of appearance."""
        codes, cells = pd.factorize(self._complete(name))
        labels = [int(c) if isinstance(c, float) and c.is_integer() else c for c in cells.tolist()]
        return codes, [c if isinstance(c, int | float) else str(c) for c in labels]

    def times(self, name: str) -> np.ndarray:
        """A column of numbers or ISO dates, as numbers that sort alike."""
        column = self._complete(name)
        if pd.to_numeric(column.iloc[:1].astype(str), errors="coerce").notna().all():
            return self.numbers(name)
        times = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
        remedy = "Write dates as 2024-01-31, or set data.step=null to keep the file's order."
        self.refuse(times.isna().to_numpy(), name, "is neither a number nor an ISO date", remedy)
        return times.astype("int64").to_numpy()

    def refuse(self, wrong: np.ndarray, name: str, problem: str, remedy: str) -> None:
        """Complain about the first of the rows marked in `wrong`, if there are any."""
        if wrong.any():
            row = self.frame.index[wrong].min()
            cell = self.frame.at[row, name]
            shown = "the cell" if pd.isna(cell) else repr(str(cell)[:40])
            others = f" ({wrong.sum():,} rows in all)" if wrong.sum() > 1 else ""
            raise UsageError(
                f"{self.path}, row {row}, column {self.headers[name]}: {shown} {problem}{others}."
                f"\n{remedy}"
            )

    def _complete(self, name: str) -> pd.Series:
        self.refuse(~self.filled(name), name, "is empty", "Fill it in, or remove the row.")
        return self.frame[name]


def _tidy(column: pd.Series) -> pd.Series:
    if pd.api.types.infer_dtype(column) not in ("string", "categorical"):
        return column
    text = column.astype("string").str.strip()
    return text.mask(text == "")


def _read_parquet(path: Path) -> pd.DataFrame:
    """A column of equally long lists, such as `obs`, becomes `obs_0`, `obs_1` and so on."""
    frame = pd.read_parquet(path)
    frame = frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)
    pieces = [
        pd.DataFrame([() if cell is None else cell for cell in column]).add_prefix(f"{name}_")
        if len(column) and isinstance(column.iloc[0], np.ndarray)
        else column
        for name, column in frame.items()
    ]
    return pd.concat(pieces, axis=1).set_axis(frame.index + 1)


def _read_csv(path: Path, landmark: str) -> pd.DataFrame:
    with path.open(encoding="utf-8-sig") as file:
        lines = list(itertools.islice(file, _LINES_SAMPLED))
    splits = [
        (number, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        for number, line in enumerate(lines)
        for delimiter in _DELIMITERS
        if line.strip()
    ]
    if not splits:
        return pd.DataFrame()
    number, delimiter, header = max(
        splits, key=lambda split: (landmark in map(plain_name, split[2]), len(split[2]))
    )
    decimal_comma = delimiter != "," and _DECIMAL_COMMA.search("".join(lines[number + 1 :]))
    with warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)  # it warns when it drops cells
        frame = pd.read_csv(
            path,
            sep=delimiter,
            decimal="," if decimal_comma else ".",
            encoding="utf-8-sig",
            skiprows=number + 1,
            names=range(len(header)),
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,  # None and NA are fine labels
            na_values=[""],
            low_memory=False,
            dtype_backend="numpy_nullable",  # a blank row must not round long ids to floats
        )
    return frame.set_axis(header, axis=1).set_axis(frame.index + number + 2)
