"""Showing many jobs in the terminal: their progress as a whole, and a line as each one ends."""

import sys
import time
from pathlib import Path

from tqdm import tqdm

from rlx.experiment.result import Result
from rlx.experiment.running import LOG_FILE
from rlx.shell import command_line

_LAYOUT = "{percentage:3.0f}%{bar} {desc}, ETA {remaining}"
_SECONDS_BETWEEN_LINES = 60.0


class Overview:
    """A bar on a terminal, and plain lines elsewhere. When quiet, it shows only failures."""

    def __init__(self, total: int, quiet: bool = False, ended_before: int = 0) -> None:
        self.total, self.quiet = total, quiet
        self.ended = self._ended_before = ended_before
        self._running: dict[Path, float] = {}
        # A job that runs in this process redirects sys.stderr to its log.
        self._stream = sys.stderr
        self._began = self._line_time = time.monotonic()
        self._bar = tqdm(
            total=total,
            initial=ended_before,
            desc=self._counts(),
            bar_format=_LAYOUT,
            leave=False,
            miniters=0,
            smoothing=0,
            disable=quiet or not self._stream.isatty(),
        )

    def say(self, line: str) -> None:
        if not self.quiet:
            self._write(line)

    def advance(self, directory: Path, done: float) -> None:
        self._running[directory] = done
        self._show()

    def end(self, label: str, result: Result, outcome: str) -> None:
        self._running.pop(result.directory, None)
        if result.summary.status == "failed":
            error = str(result.summary.error).partition("\n")[0]
            self.fail(label, f"{error}\n  See {result.directory / LOG_FILE}")
        else:
            self.ended += 1
            self.say(f"[{self.ended}/{self.total}] {label}: {outcome}")
            self._show()

    def fail(self, label: str, reason: str) -> None:
        self.ended += 1
        self._write(f"[{self.ended}/{self.total}] {label}: failed: {reason}")
        self._show()

    def close(self) -> None:
        self._bar.close()

    def _counts(self) -> str:
        return f"{self.ended} of {self.total} done, {len(self._running)} running"

    def _show(self) -> None:
        done, now = min(self.ended + sum(self._running.values()), self.total), time.monotonic()
        if not self._bar.disable:
            self._bar.set_description_str(self._counts(), refresh=False)
            self._bar.update(done - self._bar.n)
        elif now - self._line_time >= _SECONDS_BETWEEN_LINES:
            line = tqdm.format_meter(
                done,
                self.total,
                now - self._began,
                prefix=self._counts(),
                bar_format=_LAYOUT.replace("{bar}", ""),
                initial=self._ended_before,
            )
            self.say(line)
            self._line_time = now

    def _write(self, line: str) -> None:
        tqdm.write(line, file=self._stream)


def wandb_advice(home: Path, jobs: str = "*") -> list[str]:
    """What to do next with the W&B runs in the job folders that match `jobs`, if there are any."""
    folder, offline = command_line(home), f"{jobs}/wandb/offline-run-*"
    lines = [f"W&B workspace: rlx dashboard {folder}"] if any(home.glob(f"{jobs}/wandb")) else []
    if any(home.glob(offline)):
        lines.insert(
            0, f"W&B is offline. To upload: wandb login, and then wandb sync {folder}/{offline}"
        )
    return lines
