"""The Weights & Biases run of a job that has ended: finding it, and adding media to it."""

import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from rlx.errors import UsageError
from rlx.tracking.media import log_media
from rlx.tracking.summary import Summary
from rlx.tracking.wandb_logger import RUN_FILE, default_group, has_credentials


class WandbRun(msgspec.Struct):
    id: str
    project: str
    entity: str | None
    offline: bool


def wandb_run(directory: Path) -> WandbRun | None:
    """Where a run was logged, if it was."""
    path = directory / RUN_FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=WandbRun) if path.is_file() else None
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} is damaged: {error}. Restore it or remove it.") from None


def send_later(directory: Path, summary: Summary, paths: Iterable[Path]) -> None:
    """Does nothing for a job that had no W&B run."""
    if not (stored := wandb_run(directory)):
        return
    import wandb

    mode, logger = wandb.setup().settings.mode, summary.config["logger"]
    if mode == "disabled":
        return
    settings = wandb.Settings(
        silent=True, console="off", init_timeout=logger["timeout"], x_disable_meta=True
    )
    options: dict[str, Any] = {"project": stored.project or None, "entity": stored.entity or None}
    options |= {"dir": directory.resolve(), "reinit": "create_new", "settings": settings}
    run = None
    # Resuming would mark a run that was interrupted as finished.
    if mode == "online" and not stored.offline and summary.status == "finished":
        try:
            if has_credentials():
                run = wandb.init(id=stored.id, resume="allow", **options)
        except wandb.Error:
            print("W&B did not answer.", file=sys.stderr)
    if run is None:
        # Syncing a resumed offline run can erase its first part, so these get a run beside it.
        group, name = logger["group"] or default_group(summary), f"eval-{stored.id}"
        run = wandb.init(mode="offline", group=group, name=name, job_type="eval", **options)
    sync = shlex.join(["wandb", "sync", str(Path(run.dir).parent)])
    print(f"To upload to W&B: {sync}" if run.offline else f"W&B: {run.url}", file=sys.stderr)
    with run:
        log_media(run, paths)
