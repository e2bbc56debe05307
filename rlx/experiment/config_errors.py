"""Rewording Hydra's composition errors as a cause and a remedy."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

from hydra.errors import MissingConfigException
from omegaconf import DictConfig, OmegaConf

from rlx.errors import suggest
from rlx.experiment.catalog import catalog
from rlx.overrides import flatten


def explain(
    error: Exception,
    overrides: Sequence[str],
    compose: Callable[[Sequence[str]], DictConfig],
    config_dir: Path | None,
) -> str:
    groups, message = catalog(config_dir), str(error)
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, option = error.missing_cfg_file.partition("/")
        if group in groups and (remedy := _own_file_remedy(group, option, config_dir)):
            return f"{group}={option}: there is no such option. {remedy}"
        if group in groups:
            return (
                f"{group}={option}: there is no such option.{suggest(option, groups[group])}\n"
                f"Choose from: {', '.join(groups[group])}."
            )
    if unknown := re.match(r"Could not override '([^']+)'", message):
        for earlier in (item.partition("=")[0] for item in overrides):
            if earlier not in groups and unknown[1].startswith(f"{earlier}."):
                return f"{unknown[1]} is gone, since {earlier}= replaced all of it. Give only one."
        choices = [item for item in overrides if item.partition("=")[0] in groups]
        if len(choices) < len(overrides):
            return _unknown_key(unknown[1], compose(choices), list(groups))
    lines = [line.strip() for line in f"{message}\n{error.__cause__ or ''}".splitlines()]
    return (
        " ".join([line for line in lines if line][:2]) + "\nSee `rlx --cfg job` for the settings."
    )


def _unknown_key(key: str, config: DictConfig, groups: list[str]) -> str:
    settings = cast(dict[str, Any], OmegaConf.to_container(config))
    flat = flatten({name: value for name, value in settings.items() if name != "tuned"})
    known = {".".join(name.split(".")[:depth]) for name in flat for depth in (1, 2, 3)}
    known = {name for name in known if name.startswith("hydra") == key.startswith("hydra")}
    group, _, _ = key.partition(".")
    namesakes = sorted(name for name in known if name.endswith(f".{key.rpartition('.')[2]}"))
    hint = f" Did you mean {namesakes[0]}?" if len(namesakes) == 1 else ""
    hint = hint or suggest(key, sorted(known | set(groups)))
    hint = {"env.factory": " Add env=custom.", "env.id": " Use env=gym."}.get(key, hint)
    if group in groups and group != key and (option := config.hydra.runtime.choices.get(group)):
        names = ", ".join(name for name in settings.get(group, {}) if name != "_target_") or "none"
        return f"{key} is not a setting of {group}={option}.{hint}\nIts settings: {names}."
    return f"{key} is not a setting.{hint}\nSee them all with `rlx --cfg job`."


def _own_file_remedy(group: str, option: str, config_dir: Path | None) -> str | None:
    """For a file of the user's that Hydra has not seen."""
    for folder in [config_dir] if config_dir else [Path("conf"), Path()]:
        path = folder / group / f"{option}.yaml"
        if not config_dir and path.is_file():
            return f"To use {path}, add --config-dir {folder}"
        if (misnamed := path.with_suffix(".yml")).is_file():
            return f"Rename {misnamed} to end in .yaml."
    return None
