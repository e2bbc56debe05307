"""Adding pictures and videos to the Weights & Biases run of a job that has ended."""

import json
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

from rlx.tracking.media import log_media
from rlx.tracking.summary import Summary
from rlx.tracking.wandb_logger import RUN_FILE, default_group, has_credentials


def send_later(directory: Path, summary: Summary, paths: Iterable[Path]) -> None:
    """Does nothing for a job that had no W&B run."""
    if not (directory / RUN_FILE).is_file():
        return
    import wandb

    stored = json.loads((directory / RUN_FILE).read_text(encoding="utf-8"))
    mode, logger = wandb.setup().settings.mode, summary.config["logger"]
    if mode == "disabled":
        return
    settings = wandb.Settings(
        silent=True, console="off", init_timeout=logger["timeout"], x_disable_meta=True
    )
    options = {key: stored[key] or None for key in ("project", "entity")}
    options |= {"dir": directory, "reinit": "create_new", "settings": settings}
    run = None
    # Resuming would mark a run that was interrupted as finished.
    if mode == "online" and not stored["offline"] and summary.status == "finished":
        try:
            if has_credentials():
                run = wandb.init(id=stored["id"], resume="allow", **options)
        except wandb.Error:
            print("W&B did not answer.", file=sys.stderr)
    if run is None:
        # Syncing a resumed offline run can erase its first part, so these get a run beside it.
        group, name = logger["group"] or default_group(summary), f"eval-{stored['id']}"
        run = wandb.init(mode="offline", group=group, name=name, job_type="eval", **options)
    sync = shlex.join(["wandb", "sync", str(Path(run.dir).parent)])
    print(f"To upload to W&B: {sync}" if run.offline else f"W&B: {run.url}", file=sys.stderr)
    with run:
        log_media(run, paths)
