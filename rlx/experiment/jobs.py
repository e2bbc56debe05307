"""Composing overrides into jobs, with Hydra."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rlx.errors import UsageError, missing_extra
from rlx.experiment.catalog import builtin_config_dir, refuse_shadowed
from rlx.experiment.config_errors import explain
from rlx.experiment.user_code import allow_imports, own_folders
from rlx.overrides import override_key

# An open dict, so that `env.kwargs.NAME=` needs no leading plus.
_open_kwargs = OmegaConf.create({})
OmegaConf.set_struct(_open_kwargs, False)
ConfigStore.instance().store(name="rlx_env_kwargs", node=_open_kwargs, package="env.kwargs")

_EXECUTORS = {"BasicLauncher": None, "SlurmLauncher": "slurm", "LocalLauncher": "local"}
_SOURCES_OF_A_STUDY = ("experiment", "hydra.sweeper.params", "hydra.searchpath")


@dataclass(frozen=True)
class Job:
    """One run's settings, as plain data that no later edit to a YAML file can change."""

    config: dict[str, Any]
    choices: dict[str, str]  # the option chosen in each group
    overrides: tuple[str, ...]
    directory: Path  # where it is wanted; a taken default gets a numbered sibling
    sweep_directory: Path  # where its grid is wanted, if it is part of one
    subdirectory: Path  # its place in the grid's folder
    launcher: dict[str, Any]  # the `hydra.launcher` settings
    executor: str | None  # submitit's name for where it runs, or None to stay with this process
    import_paths: tuple[str, ...]  # folders that hold the user's own modules
    varied: tuple[str, ...] = ()  # its own values of the overrides that its grid sweeps
    config_dir: Path | None = None  # as the user gave it
    is_past_init: bool = False  # whether it has a checkpoint, so that checks need no `init_from`

    @property
    def seeds(self) -> range:
        return range(self.config["seed"], self.config["seed"] + self.config["seeds"])

    @property
    def overridden_keys(self) -> list[str]:
        return [override_key(override) for override in self.overrides]

    def allow_imports(self) -> None:
        allow_imports(self.import_paths)


def compose_jobs(overrides: Sequence[str], config_dir: Path | None = None) -> list[Job]:
    """One job for each point of the grid that the overrides, and any experiment, describe."""
    if config_dir is not None and not config_dir.is_dir():
        raise UsageError(f"--config-dir {config_dir} is not a folder. Give one that holds groups.")
    if config_dir is not None:
        refuse_shadowed(config_dir)
    with _own_hydra():
        composer = _Composer(config_dir)
        points = [
            ([*point, *extra], (*varied, *also_varied))
            for point, varied in composer.expand(overrides)
            for extra, also_varied in composer.expand(composer.study(point))
        ]
        if len(points) > 1:
            from tqdm import tqdm

            points = tqdm(points, "Composing", unit="job", leave=False, delay=2, disable=None)
        return [composer.job(point, varied, num) for num, (point, varied) in enumerate(points)]


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Hydra keeps one global config loader. Set aside that of a calling Hydra application."""
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(builtin_config_dir()), "rlx", version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = callers


class _Composer:
    def __init__(self, config_dir: Path | None) -> None:
        self.config_dir = config_dir
        self.parser = OverridesParser.create(GlobalHydra.instance().config_loader())
        self.import_paths = folders = own_folders(config_dir)
        self.search_path = [f"hydra.searchpath=[{_quoted(f'file://{p}')}]" for p in folders[1:]]
        self.studies: dict[tuple[str, ...], dict[str, Any]] = {(): {}}
        self.resolver_cache = OmegaConf.get_cache(OmegaConf.create())

    def expand(self, overrides: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
        """Each combination of values, and the part of it that varies."""
        axes = [_values(self._parse(override)) for override in overrides]
        for point in itertools.product(*axes):
            yield list(point), [v for v, axis in zip(point, axes, strict=True) if len(axis) > 1]

    def study(self, overrides: Sequence[str]) -> list[str]:
        """The axes of the chosen experiment's grid, less those that an override replaces."""
        source = tuple(
            item for item in overrides if override_key(item).startswith(_SOURCES_OF_A_STUDY)
        )
        if source not in self.studies:
            with self._explained(source):
                self.studies[source] = dict(self._compose(source).hydra.sweeper.get("params") or {})
        named = {override_key(override) for override in overrides}
        axes = self.studies[source].items()
        return [f"{key}={values}" for key, values in axes if override_key(key) not in named]

    def job(self, overrides: Sequence[str], varied: tuple[str, ...], number: int) -> Job:
        with self._explained(overrides):
            composed = self._compose(overrides)
            # Every job sees the same ${now:...}, which OmegaConf caches in the config.
            OmegaConf.set_cache(composed, self.resolver_cache)
            if not OmegaConf.is_dict(composed.get("trainer")):
                raise UsageError("trainer holds several settings. Set one, such as trainer.steps.")
            _keep_one_budget(composed.trainer, [override_key(item) for item in overrides])
            _keep_asked_episodes(composed.trainer)
            hydra = composed.hydra
            hydra.job.num = hydra.job.id = number
            choices = {
                group: option
                for group, option in hydra.runtime.choices.items()
                if option and "/" not in group and group != "tuned"
            }
            config: dict[str, Any] = {
                str(key): _plain(composed[key]) for key in composed if key not in ("hydra", "tuned")
            }
            job = Job(
                config,
                choices,
                tuple(overrides),
                directory=Path(str(hydra.run.dir)),
                sweep_directory=Path(str(hydra.sweep.dir)),
                subdirectory=Path(str(hydra.sweep.subdir)),
                launcher=_plain(hydra.launcher),
                executor=_executor(hydra.launcher._target_),
                import_paths=self.import_paths,
                varied=varied,
                config_dir=self.config_dir,
            )
            self.resolver_cache = OmegaConf.get_cache(composed)
        return job

    def _compose(self, overrides: Sequence[str]) -> DictConfig:
        return compose("config", [*self.search_path, *overrides], return_hydra_config=True)

    def _parse(self, override: str) -> Override:
        try:
            return self.parser.parse_overrides([override])[0]
        except HydraException:
            raise UsageError(
                f"Cannot read the override {override!r}. Write key=value, and put quotes around "
                "a value with accents, brackets, # or backslashes: \"key='a (b)'\"."
            ) from None

    @contextmanager
    def _explained(self, overrides: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except (HydraException, OmegaConfBaseException) as error:
            if str(getattr(error, "missing_cfg_file", "")).startswith("hydra/launcher/"):
                raise _no_such_launcher() from None
            raise UsageError(explain(error, overrides, self._compose, self.config_dir)) from None


def _executor(target: str) -> str | None:
    if (launcher := target.rpartition(".")[2]) not in _EXECUTORS:
        raise UsageError(
            f"hydra/launcher: rlx cannot use {launcher}. Remove the override to fill this "
            "machine's cores, or choose hydra/launcher=slurm."
        )
    return _EXECUTORS[launcher]


def _no_such_launcher() -> UsageError:
    if find_spec("submitit") is None:
        return missing_extra("hydra/launcher", "slurm")
    return UsageError("hydra/launcher has no such option. Choose slurm or submitit_local.")


def _values(override: Override) -> list[str]:
    if not override.is_sweep_override():
        return [str(override.input_line)]
    if not override.is_discrete_sweep():
        raise UsageError(f"{override.input_line} has no end of values. List them, or use range().")
    values = [f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()]
    if not values:
        raise UsageError(f"{override.input_line} has no values. Give at least one.")
    return values


def _plain(node: Any) -> Any:
    return OmegaConf.to_container(node, resolve=True) if OmegaConf.is_config(node) else node


def _keep_one_budget(trainer: DictConfig, named: Sequence[str]) -> None:
    """A budget from an override beats one from an experiment, which beats a tuned default."""

    def strength(key: str) -> tuple[bool, bool]:
        return f"trainer.{key}" in named, not OmegaConf.is_interpolation(trainer, key)

    if trainer.steps and trainer.episodes and strength("steps") != strength("episodes"):
        trainer[min("steps", "episodes", key=strength)] = None


def _keep_asked_episodes(trainer: DictConfig) -> None:
    """The default allowance cuts short only the default number of episodes."""
    is_default = partial(OmegaConf.is_interpolation, trainer)
    if is_default("eval_share") and not is_default("eval_episodes"):
        trainer.eval_share = None


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "\\'") + "'"
