"""A run's checkpoints: when to save one, and which to continue from."""

import shutil
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlx.errors import UsageError
from rlx.spaces import Spaces
from rlx.tracking.policy_file import save_policies
from rlx.tracking.run_directory import Marks, RunDirectory, check_logs
from rlx.training.course import Course
from rlx.training.state_file import is_intact, read_state, write_state

CHECKPOINTS_FOLDER = "checkpoints"
_RUN_FILE = "run.zip"
_LEAST_SECONDS_BETWEEN = 60.0
_TRAINING_PER_SAVING = 50  # so that checkpoints take at most 2% of the time


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    groups: list[range]  # the seeds that share each file
    course: dict[str, Any]
    marks: Marks

    @classmethod
    def latest(cls, directory: Path) -> "Checkpoint | None":
        """The newest that is whole. Says which were passed over."""
        for folder in reversed(saved_checkpoints(directory)):
            if is_intact(folder / _RUN_FILE):
                run = read_state(folder / _RUN_FILE)
                files = [folder / name for name in run["files"]]
                if all(map(is_intact, files)):
                    check_logs(directory, run["marks"])
                    groups = [range(*ends) for ends in run["groups"]]
                    return cls(folder, groups, run["course"], run["marks"])
            print(f"The checkpoint {folder} is damaged, and is passed over.", file=sys.stderr)
        return None


class CheckpointWriter:
    """Keeps the last two. Each is a numbered folder, which gets its name when it is complete."""

    def __init__(self, course: Course, record: RunDirectory, spaces: Spaces) -> None:
        self.directory, self.course, self.record = record.directory, course, record
        self.spaces, self.every = spaces, course.plan.checkpoint_every
        self._due = time.monotonic() + _LEAST_SECONDS_BETWEEN

    def is_due(self) -> bool:
        return time.monotonic() > self._due if self.every is None else self.course.checkpoint_due

    def save(self) -> None:
        """Save the policies, which is enough to use them, and then all the rest."""
        started = time.monotonic()
        self.save_policies()
        if self.every != 0:
            self.course.workers.prepare_to_save()
            try:
                self._write()
            except (OSError, UsageError) as error:  # training is still worth going on with
                print(f"A checkpoint could not be saved: {error}", file=sys.stderr)
        now, self.course.checkpoint_due = time.monotonic(), False
        self._due = now + max(_LEAST_SECONDS_BETWEEN, _TRAINING_PER_SAVING * (now - started))

    def save_policies(self) -> None:
        save_policies(self.directory, self.spaces, self.course.workers.policies())

    def keep_latest(self) -> Path | None:
        saved = saved_checkpoints(self.directory)
        for folder in saved[:-1]:
            shutil.rmtree(folder)
        return saved[-1] if saved else None

    def _write(self) -> None:
        home = self.directory / CHECKPOINTS_FOLDER
        home.mkdir(exist_ok=True)
        last = self.keep_latest()
        # A worker can outlive a killed run by a moment, so drafts never share a name.
        draft = Path(tempfile.mkdtemp(".part", dir=home))
        try:
            shutil.copymode(home, draft)
            self.course.workers.save(draft)
            run = {
                "files": sorted(path.name for path in draft.iterdir()),
                "groups": [(seeds.start, seeds.stop) for seeds in self.course.workers.groups],
                "course": self.course.state_dict(),
                "marks": self.record.marks(),
            }
            write_state(draft / _RUN_FILE, run)
            draft.rename(home / str(int(last.name) + 1 if last else 1))
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def saved_checkpoints(directory: Path) -> list[Path]:
    """The oldest first."""
    folders = (directory / CHECKPOINTS_FOLDER).glob("*")
    return sorted((p for p in folders if p.name.isdecimal()), key=lambda path: int(path.name))


def nothing_to_extend(directory: Path) -> UsageError:
    return UsageError(f"{directory} has no checkpoint to extend. Start a longer run.")


def discard_after(checkpoint: Checkpoint | None, directory: Path) -> None:
    """Remove drafts, and the damaged checkpoints that were passed over."""
    last = int(checkpoint.folder.name) if checkpoint else 0
    for folder in (directory / CHECKPOINTS_FOLDER).glob("*"):
        if not folder.name.isdecimal() or int(folder.name) > last:
            shutil.rmtree(folder, ignore_errors=True)
