"""The Weights & Biases run of a job that has ended: rebuilding it, and adding media to it."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rlx.shell import command_line
from rlx.tracking.files import exclusive
from rlx.tracking.media import log_media
from rlx.tracking.summary import Summary
from rlx.tracking.wandb_logger import WandbLogger, default_group, has_credentials, wandb_run
from rlx.training.plan import Plan


def rebuild(directory: Path, summary: Summary, project: str | None, entity: str | None) -> bool:
    """Log a run's whole history as a new W&B run. Returns whether that went well."""
    settings, before = summary.config["logger"], wandb_run(directory)
    logger = WandbLogger(
        Plan(**summary.config["trainer"]),
        project or (before.project if before else settings.get("project")),
        entity or (before.entity if before else settings.get("entity")),
        **{key: settings[key] for key in ("name", "group", "tags", "timeout") if key in settings},
    )
    with exclusive(directory):
        logger.start(directory, summary, anew=True)
        logger.close(summary)
    if before and not before.offline and not logger.has_failed:
        print(f"It replaces the W&B run {before.id}, which you can delete.", file=sys.stderr)
    return not logger.has_failed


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
    sync = command_line("wandb", "sync", Path(run.dir).parent)
    print(f"To upload to W&B: {sync}" if run.offline else f"W&B: {run.url}", file=sys.stderr)
    with run:
        log_media(run, paths)
