"""The names of a table's columns."""

import re
import unicodedata
from dataclasses import dataclass

NEXT, LEGAL = "next_", "legal_"
PARQUET_SUFFIXES = (".parquet", ".pq")


@dataclass(frozen=True)
class ColumnNames:
    """Which column plays which part. `auto` takes the column of that name, if there is one."""

    obs: tuple[str, ...] | None
    categorical: tuple[str, ...]
    action: str
    reward: str
    terminated: str | None
    truncated: str | None
    episode: str | None
    step: str | None
    last_is_terminal: bool


def plain_name(header: object) -> str:
    """A name without its case, accents' encoding or spacing: `Next Angle` is `next_angle`."""
    return re.sub(r"\s+", "_", unicodedata.normalize("NFKC", str(header)).strip().casefold())


def label_key(label: object) -> str:
    """What a label is matched by, so that `Left` is `left` and 2.0 is 2."""
    return plain_name(int(label) if isinstance(label, float) and label.is_integer() else label)
