"""Writing a job's overrides as an `experiment` file."""

from pathlib import Path
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from rlx.errors import UsageError
from rlx.experiment.catalog import catalog
from rlx.experiment.jobs import Job
from rlx.overrides import is_incidental


def write_experiment(job: Job, config_dir: Path, name: str, note: str) -> tuple[Path, list[str]]:
    """Returns the file, and the command that runs it."""
    groups = {*catalog(config_dir), "family"}
    inherited: list[Any] = []
    choices, settings = {}, OmegaConf.create()
    command = ["rlx", "--config-dir", config_dir.as_posix(), f"experiment={name}"]
    kept = [override for override in job.overrides if not is_incidental(override)]
    for override in OverridesParser.create().parse_overrides(kept):
        key, value = override.key_or_group, override.value()
        if override.is_delete():  # which a file cannot express
            command.append(str(override.input_line))
        elif key == "experiment":
            inherited.append(value)
        elif key in groups and not isinstance(value, dict):
            choices[f"/{key}" if override.is_add() else f"override /{key}"] = value
        else:
            OmegaConf.update(settings, key, value, force_add=True)

    # Hydra wants every `override` last. An inherited grid would undo the search's choices.
    listed = sorted(choices, key=lambda entry: entry.startswith("override"))
    content: dict[Any, Any] = {
        "defaults": [*inherited, "_self_", *({k: choices[k]} for k in listed)]
    }
    content |= dict(OmegaConf.to_container(settings) or {})  # type: ignore[arg-type]
    if inherited:
        content["hydra"] = {"sweeper": {"params": None}}
    _drop_other_budget(content.get("trainer", {}))

    path = config_dir / "experiment" / f"{name}.yaml"
    text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# @package _global_\n# {note}\n{text}", encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Allow it and rerun.") from None
    return path, command


def _drop_other_budget(trainer: dict[str, Any]) -> None:
    """On the command line one budget replaces a preset's other one; a file has to say so."""
    for given, other in (("steps", "episodes"), ("episodes", "steps")):
        if trainer.get(given):
            trainer.setdefault(other, None)
