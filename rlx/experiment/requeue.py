"""Carrying a run across Slurm's time limit, in a script given to plain `sbatch`.

Slurm runs a requeued script again from its start, so each command notes where its run is.
"""

import hashlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from rlx.tracking.signals import handling_stop_signals
from rlx.tracking.summary import SUMMARY_FILE

if TYPE_CHECKING:
    from rlx.experiment.jobs import Job

_NOTES = Path("outputs", ".slurm")
_SECONDS_TO_SAVE = 120.0  # before the limit, or a third of the time if that is less
_MOST_REQUEUES = 100  # so that a run which makes no headway ends
_SECONDS_TO_BE_KILLED = 120.0


def note_for_requeue(job: "Job", directory: Path) -> None:
    if note := _note(job):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(str(directory), encoding="utf-8")


def directory_before_requeue(job: "Job") -> Path | None:
    note = _note(job)
    if not (note and _restarts() and note.is_file()):
        return None
    directory = Path(note.read_text(encoding="utf-8"))
    return directory if any(directory.rglob(SUMMARY_FILE)) else None


def within_the_time_limit(command: Callable[[], int]) -> int:
    """Run a command. Near the limit, interrupt it, and requeue the job unless it has finished."""
    job_id = _job_id()
    seconds = _seconds_left(job_id) if job_id and not sys.stderr.isatty() else None
    if job_id is None or seconds is None:
        return command()
    is_late, code = threading.Event(), 130

    def interrupt() -> None:
        is_late.set()
        print("Slurm's time limit is near.", file=sys.__stderr__)
        signal.raise_signal(signal.SIGTERM)

    timer = threading.Timer(seconds - min(_SECONDS_TO_SAVE, seconds / 3), interrupt)
    try:
        with handling_stop_signals(signal.default_int_handler):
            timer.start()
            code = command()
    finally:
        timer.cancel()
        if is_late.is_set() and code == 130 and _restarts() < _MOST_REQUEUES:
            print(f"Requeueing job {job_id}, which will go on from here.", file=sys.stderr)
            sys.stdout.flush()
            if subprocess.run(["scontrol", "requeue", job_id]).returncode == 0:
                time.sleep(_SECONDS_TO_BE_KILLED)  # the rest of the script must not run yet
    return code


def _job_id() -> str | None:
    """An array's last task has the whole array's id, so a task is named by its index."""
    if task := os.environ.get("SLURM_ARRAY_TASK_ID"):
        return f"{os.environ.get('SLURM_ARRAY_JOB_ID')}_{task}"
    return os.environ.get("SLURM_JOB_ID")


def _restarts() -> int:
    return int(os.environ.get("SLURM_RESTART_COUNT", 0))


def _note(job: "Job") -> Path | None:
    if job_id := _job_id():
        command = repr((job.overrides, job.config_dir, os.environ.get("SLURM_PROCID")))
        return _NOTES / f"{job_id}-{hashlib.sha256(command.encode()).hexdigest()[:12]}"
    return None


def _seconds_left(job_id: str) -> float | None:
    """None for a job that has no limit or cannot be requeued, or where Slurm does not answer."""
    query = ["squeue", "--noheader", f"--jobs={job_id}", "--Format=BatchFlag,Requeue,EndTime"]
    try:
        variables = os.environ | {"SLURM_TIME_FORMAT": "%s"}
        answer = subprocess.run(query, env=variables, capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):  # a container may lack Slurm's commands
        return None
    match answer.stdout.split():
        case ["1", "1", end] if end.isdecimal():
            return max(0.0, int(end) - time.time())
    return None
