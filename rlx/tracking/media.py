"""Pictures and videos as Weights & Biases media."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rlx.pictures import PICTURES_FOLDER


def log_pictures(run: Any, directory: Path) -> None:
    """Log whatever the run in this directory has drawn."""
    log_media(run, sorted((directory / PICTURES_FOLDER).glob("*.png")))


def log_media(run: Any, paths: Iterable[Path]) -> None:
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
    if row:
        run.log(row)
