"""Writing the run directory as the run goes."""

import csv
import time
from contextlib import ExitStack
from pathlib import Path

import msgspec
import numpy as np

from rlx.interfaces import Arrays
from rlx.tracking.listener import Listener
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
_SECONDS_BETWEEN_SUMMARIES = 5.0


class RunDirectory(Listener):
    """Appends each report to the tables, and keeps the summary's figures current."""

    def start(self, directory: Path, summary: Summary) -> None:
        self.directory, self.summary, self._cleanup = directory, summary, ExitStack()
        self._files = {}
        for name, columns in TABLES.items():
            file = (directory / f"{name}.csv").open("w", encoding="utf-8", newline="")
            self._files[name] = self._cleanup.enter_context(file)
            file.write(",".join(columns) + "\n")
        self._write_summary()

    def update(self, progress: Progress) -> None:
        report, summary = progress.report, self.summary
        timing = (progress.step, progress.iteration, round(progress.train_seconds, 4))
        self._append("episodes", report.episodes)
        self._append("evaluations", report.evaluations)
        self._append("diagnostics", report.diagnostics)
        self._append(
            "timing", {k: np.array([v]) for k, v in zip(TABLES["timing"], timing, strict=True)}
        )

        seeds, diverged = report.seeds, report.seeds["diverged"]
        summary.steps, summary.updates = int(seeds["step"].sum()), int(seeds["updates"].sum())
        summary.train_seconds = progress.train_seconds
        summary.diverged = dict(
            zip(seeds["seed"][diverged].tolist(), seeds["step"][diverged].tolist(), strict=True)
        )
        stuck = seeds["unconverged"] != ""
        summary.unconverged = dict(
            zip(seeds["seed"][stuck].tolist(), seeds["unconverged"][stuck].tolist(), strict=True)
        )
        if report.is_final:
            summary.eval_returns = report.evaluations["return"].tolist()
        if report.coverage:
            summary.coverage = msgspec.to_builtins(list(report.coverage.values()))
        if report.estimates:
            summary.estimates = {k: v.tolist() for k, v in report.estimates.items() if k != "seed"}
        if report.coverage or time.monotonic() > self._summary_due:
            self._write_summary()

    def close(self, summary: Summary) -> None:
        self._cleanup.close()
        self._write_summary()

    def _append(self, name: str, table: Arrays) -> None:
        if table:
            rows = zip(*(table[column].tolist() for column in TABLES[name]), strict=True)
            csv.writer(self._files[name], lineterminator="\n").writerows(rows)
            self._files[name].flush()

    def _write_summary(self) -> None:
        self.summary.write(self.directory)
        self._summary_due = time.monotonic() + _SECONDS_BETWEEN_SUMMARIES
