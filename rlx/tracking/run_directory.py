"""Writing the run directory as the run goes."""

import csv
import io
import os
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from rlx.errors import UsageError
from rlx.tracking.listener import Listener
from rlx.tracking.metrics import across_seeds
from rlx.tracking.summary import Summary
from rlx.training.reports import Progress

TABLES = {
    "episodes": ("seed", "episode", "step", "return", "length"),
    "evaluations": (
        "seed",
        "step",
        "iteration",
        "final",
        "return",
        "return_std",
        "length",
        "capped",
        "episodes",
    ),
    "diagnostics": ("seed", "step", "iteration", "metric", "value"),
    "timing": ("step", "iteration", "train_seconds"),
}
CURVES_FILE, SEEDS_FILE = "curves.jsonl", "seeds.csv"
LOGS = (*(f"{name}.csv" for name in TABLES), CURVES_FILE)  # the files that grow
_SECONDS_BETWEEN_SUMMARIES = 5.0

# How far each log had come: its size, and the checksum of that much.
Marks = dict[str, tuple[int, int]]


class RunDirectory(Listener):
    """Appends each report to the logs, and keeps the summary's figures current.

    With `marks` it goes on from there, and drops later rows, which the run will write again.
    """

    def __init__(self, marks: Marks | None = None) -> None:
        self._marks = dict(marks or dict.fromkeys(LOGS, (0, 0)))
        self._cleanup = ExitStack()
        self._last: Progress | None = None

    def start(self, directory: Path, summary: Summary) -> None:
        self.directory, self.summary = directory, summary
        self._write_summary()  # first, so that no cut log stands beside a finished summary
        (directory / SEEDS_FILE).unlink(missing_ok=True)
        self._files = {}
        for name in LOGS:
            self._files[name] = self._cleanup.enter_context((directory / name).open("ab"))
            self._files[name].truncate(self._marks[name][0])
        for name, columns in TABLES.items():
            if not self._marks[f"{name}.csv"][0]:
                self._append(f"{name}.csv", _csv([columns]))

    def heartbeat(self, progress: Progress) -> None:
        seeds, summary = progress.report.seeds, self.summary
        summary.steps, summary.updates = int(seeds["step"].sum()), int(seeds["updates"].sum())
        summary.train_seconds, self._last = progress.train_seconds, progress
        summary.diverged = _by_seed(seeds, "step", seeds["diverged"])
        summary.unconverged = _by_seed(seeds, "unconverged", seeds["unconverged"] != "")
        if progress.report.coverage or time.monotonic() > self._summary_due:
            self._write_summary()

    def update(self, progress: Progress) -> None:
        report, summary = progress.report, self.summary
        for name in ("episodes", "evaluations", "diagnostics"):
            if table := getattr(report, name):
                self._append(f"{name}.csv", _table_csv([table[key] for key in TABLES[name]]))
        timing = (progress.step, progress.iteration, round(progress.train_seconds, 4))
        self._append("timing.csv", _csv([timing]))
        self._append(CURVES_FILE, msgspec.json.encode(across_seeds(progress)) + b"\n")

        if report.is_final:
            summary.eval_returns = report.evaluations["return"].tolist()
        if report.coverage:
            summary.coverage = msgspec.to_builtins(list(report.coverage.values()))
        if report.estimates:
            summary.estimates = {k: v.tolist() for k, v in report.estimates.items() if k != "seed"}
        self.heartbeat(progress)

    def marks(self) -> Marks:
        """Returns once the logs are on the disk."""
        for file in self._files.values():
            os.fsync(file.fileno())
        return dict(self._marks)

    def close(self, summary: Summary) -> None:
        try:
            self._cleanup.close()
            if self._last and summary.status != "failed":
                self._write_seeds(self._last)
        finally:
            self._write_summary()

    def _append(self, name: str, content: bytes) -> None:
        self._files[name].write(content)
        self._files[name].flush()
        size, checksum = self._marks[name]
        self._marks[name] = size + len(content), zlib.crc32(content, checksum)

    def _write_seeds(self, progress: Progress) -> None:
        report = progress.report
        names = ("seed", "step", "iteration", "episodes", "updates", "diverged")
        table = {name: report.seeds[name].astype(np.int64) for name in names}
        table |= {key: report.evaluations[key] for key in ("return", "length") if report.is_final}
        rows = zip(*(column.tolist() for column in table.values()), strict=True)
        (self.directory / SEEDS_FILE).write_bytes(_csv([list(table), *rows]))

    def _write_summary(self) -> None:
        self.summary.write(self.directory)
        self._summary_due = time.monotonic() + _SECONDS_BETWEEN_SUMMARIES


def check_logs(directory: Path, marks: Marks) -> None:
    """Cutting a log that has been edited or saved again would lose or break its rows."""
    for name in LOGS:
        path, (size, checksum) = directory / name, marks[name]
        if zlib.crc32(path.read_bytes()[:size] if path.is_file() else b"") != checksum:
            raise UsageError(
                f"{path} has changed since the run wrote it. Restore the original to continue."
            )


def _by_seed(seeds: dict[str, np.ndarray], column: str, which: np.ndarray) -> dict[int, Any]:
    return dict(zip(seeds["seed"][which].tolist(), seeds[column][which].tolist(), strict=True))


def _table_csv(columns: Sequence[np.ndarray]) -> bytes:
    if not all(column.dtype.kind in "if" and np.isfinite(column).all() for column in columns):
        return _csv(zip(*(column.tolist() for column in columns), strict=True))
    # A JSON list of finite numbers is CSV but for its line ends, and is four times faster to write.
    width, cells = len(columns), [0] * (len(columns) * len(columns[0]))
    for place, column in enumerate(columns):
        cells[place::width] = column.tolist()
    text = np.frombuffer(bytearray(msgspec.json.encode(cells)[1:-1] + b","), np.uint8)
    text[np.flatnonzero(text == ord(","))[width - 1 :: width]] = ord("\n")
    return text.tobytes()


def _csv(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
