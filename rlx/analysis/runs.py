"""`rlx.load_runs`: a report's data as a DataFrame."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rlx.analysis.comparison import Comparison
from rlx.analysis.discovery import Directories
from rlx.analysis.tables import identity, result_rows
from rlx.analysis.variants import grouped
from rlx.errors import UsageError

_RECORDED = ("episodes", "evaluations", "diagnostics")


def load_runs(
    directories: Directories, table: str = "seeds", metric: str | None = None
) -> pd.DataFrame:
    """The runs in or below the directories, labelled and merged as `rlx report` does it.

    `table` is `seeds` (a row for each, with its status and scores), `results` (the rows of
    results.csv), or `episodes`, `evaluations` or `diagnostics` (the runs' own rows, with their
    status). `metric` is what to score. What the report would warn of is in `attrs["notices"]`.
    """
    if table not in (tables := ("seeds", "results", *_RECORDED)):
        raise UsageError(f"There is no table {table!r}. Choose from: {', '.join(tables)}.")
    with np.errstate(invalid="ignore", over="ignore"):  # diverged seeds
        comparison = Comparison(directories, metric)
        if table in _RECORDED:
            frame = pd.concat(list(_recorded(comparison, table)) or [pd.DataFrame()])
        else:
            frame = pd.DataFrame((_seed_rows if table == "seeds" else result_rows)(comparison))
    frame.attrs["notices"] = comparison.notices
    return frame.reset_index(drop=True)


def _seed_rows(comparison: Comparison) -> Iterator[dict[str, Any]]:
    for entry in comparison.entries:
        whose = identity(entry.variant)
        for seed, run in entry.variant.seeds.items():
            yield whose | {
                "seed": seed,
                "status": run.status,
                "diverged": seed in run.summary.diverged,
                "final": entry.final.by_seed.get(seed, math.nan),
                "area": entry.area.by_seed.get(seed, math.nan),
                "capped": entry.capped.by_seed.get(seed, math.nan),
                "directory": str(run.directory),
            }


def _recorded(comparison: Comparison, table: str) -> Iterator[pd.DataFrame]:
    for variant in comparison.variants:
        for run, seeds in grouped(variant.seeds, variant.seeds.__getitem__).items():
            if (rows := run.table(table)) is not None:
                frame = pd.DataFrame(rows[np.isin(rows["seed"], seeds)])
                whose = identity(variant) | {"status": run.status}
                yield pd.DataFrame(whose, frame.index).join(frame)
