"""Sending pictures and videos to a run's Weights & Biases run, during it or afterwards."""

import json
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rlx.pictures import PICTURES_FOLDER

_RUN_FILE = Path("wandb", "run.json")
_TIMEOUT = 20.0


def log_pictures(run: Any, directory: Path) -> None:
    """Log what a run has drawn, and note where later pictures and videos belong."""
    identity = {
        key: getattr(run, key) or None for key in ("id", "project", "entity", "name", "group")
    }
    (directory / _RUN_FILE).parent.mkdir(exist_ok=True)
    (directory / _RUN_FILE).write_text(json.dumps(identity | {"offline": run.offline}))
    if paths := sorted((directory / PICTURES_FOLDER).glob("*.png")):
        run.log(_row(paths))


def send_later(directory: Path, paths: Iterable[Path]) -> None:
    """Add files to the W&B run of a finished run, if it had one."""
    if not (directory / _RUN_FILE).is_file():
        return
    import wandb

    stored = json.loads((directory / _RUN_FILE).read_text())
    mode = wandb.setup().settings.mode
    if mode == "disabled":
        return
    settings = wandb.Settings(
        silent=True, console="off", init_timeout=_TIMEOUT, x_disable_meta=True, disable_git=True
    )
    options = {key: stored[key] for key in ("project", "entity", "group")}
    options |= {"dir": directory, "reinit": "create_new", "settings": settings}
    run = None
    try:
        if mode == "online" and not stored["offline"] and wandb.login(prompt=False, verify=False):
            run = wandb.init(id=stored["id"], resume="allow", **options)
    except wandb.Error as error:
        print(f"W&B did not answer: {error}", file=sys.stderr)
    # Syncing a resumed offline run can erase its first part, so these get a run beside it.
    run = run or wandb.init(
        mode="offline", name=f"{stored['name']}-eval", job_type="eval", **options
    )
    with run:
        run.log(_row(paths))
        sync = shlex.join(["wandb", "sync", str(Path(run.dir).parent)])
        print(
            f"W&B is offline. To upload: {sync}" if run.offline else f"W&B: {run.url}",
            file=sys.stderr,
        )


def _row(paths: Iterable[Path]) -> dict[str, Any]:
    """`pictures/policy-seed0.png` is logged as `pictures/policy`, with the seed as its caption."""
    import wandb

    row: dict[str, Any] = {}
    for path in paths:
        name, _, caption = path.stem.rpartition("-")
        row[f"{path.parent.name}/{name}"] = (
            wandb.Video(str(path), caption, format="gif")
            if path.suffix == ".gif"
            else wandb.Image(str(path), caption=caption)
        )
    return row
