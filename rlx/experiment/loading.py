"""Opening a run's policies, to act with them or to evaluate them again."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from rlx.data.support import SUPPORT, Supported
from rlx.errors import UsageError
from rlx.experiment.parts import Parts
from rlx.experiment.table_policy import TablePolicy, check_fits_env
from rlx.experiment.trust import (
    ignoring_the_working_folder,
    outside_afterstates,
    outside_code,
    refuse_links,
    refuse_untrusted,
)
from rlx.experiment.user_code import allow_imports, own_folders
from rlx.interfaces import QFunction, Task
from rlx.policy import Policy
from rlx.spaces import Spaces
from rlx.tracking.policy_file import load_policies
from rlx.tracking.summary import Summary
from rlx.training.evaluation import Evaluation, evaluate
from rlx.training.threads import limited_threads
from rlx.values.reward_scale import REWARD_SCALE, Rescaled


def load(run_dir: str | PathLike[str], seed: int | None = None, *, trust: bool = False) -> Policy:
    """The greedy policy of one of a run's seeds; by default, its first. It runs on the CPU.

    `trust=True` allows a policy that is built from code outside rlx and its libraries.
    """
    run = SavedRun.open(Path(run_dir), trust)
    seed = run.summary.seeds[0] if seed is None else seed
    value, spaces = run.value([seed])
    return (TablePolicy if _has_no_env(run.env) else Policy)(value, spaces, seed)


@dataclass(frozen=True)
class SavedRun:
    """Every part that is built from a run directory is built here, where trust is checked."""

    directory: Path
    summary: Summary
    trust: bool

    @classmethod
    def open(cls, directory: Path, trust: bool, config_dir: Path | None = None) -> "SavedRun":
        summary = Summary.read(directory)
        if config_dir:
            allow_imports((str(config_dir.resolve()),))
        if trust:  # otherwise the working directory may be the stranger's
            allow_imports(own_folders(summary.config_dir))
        return cls(directory, summary, trust)

    @property
    def env(self) -> dict[str, Any]:
        return self.summary.config["env"]

    def guarded(self, env: dict[str, Any], writes: bool) -> AbstractContextManager[None]:
        """For a command that plays in `env`, and perhaps writes to the directory."""
        if writes and not self.trust:
            refuse_links(self.directory)
        return nullcontext() if self.trust or outside_code(env) else ignoring_the_working_folder()

    def value(self, seeds: Sequence[int]) -> tuple[QFunction, Spaces]:
        """Rebuild the `value` part alone: neither the env nor the training data is needed."""
        for seed in set(seeds) - set(self.summary.seeds):
            first, last = self.summary.seeds[0], self.summary.seeds[-1]
            raise UsageError(
                f"{self.directory} has no seed {seed}. Choose one from {first} to {last}."
            )
        spaces, policies = load_policies(self.directory, list(seeds))
        if not self.trust:
            refuse_untrusted(self.directory, outside_afterstates(spaces))
        value = self._parts(self.env, seeds, spaces=spaces, device="cpu").get("value")
        if REWARD_SCALE in policies[seeds[0]]:
            value = Rescaled(value, len(seeds))
        if (shown := policies[seeds[0]].get(SUPPORT)) is not None:
            value = Supported(value, len(seeds), spaces, by_state=len(shown) > 1)
        for s, seed in enumerate(seeds):
            value.load_policy_arrays(s, policies[seed])
        return value, spaces

    def task(self, seeds: Sequence[int], env: dict[str, Any] | None = None) -> Task:
        env = env or self.env
        if set(outside_code(env)) - set(outside_code(self.env)):  # code that the user has named
            allow_imports((str(Path.cwd()),))
        return self._parts(env, seeds).get("env")

    def value_and_task(
        self, seeds: Sequence[int], env: dict[str, Any] | None = None
    ) -> tuple[QFunction, Task]:
        """The policies, and an env in which they are known to fit: by default, the run's."""
        if _has_no_env(env or self.env):
            raise UsageError(
                f"{self.directory} was fitted with no env. Name one to play in: add env=NAME."
            )
        (value, spaces), task = self.value(seeds), self.task(seeds, env)
        if _has_no_env(self.env):
            ordered = self.summary.config["data"]["actions"] is not None
            check_fits_env(spaces, task.spaces, ordered=ordered)
        if not task.spaces.is_like(spaces):
            raise UsageError(
                "The env's observations or actions differ from those that the policy was trained "
                "on. Evaluate it on the env of its run."
            )
        return value, task

    def evaluate(self, seeds: Sequence[int], episodes: int, env: dict[str, Any]) -> Evaluation:
        """Play fresh episodes, which no evaluation during training has seen, in the env `env`."""
        value, task = self.value_and_task(seeds, env)
        max_steps = self.summary.config["trainer"]["eval_max_steps"]
        with limited_threads(self.summary.config["threads"]):
            return evaluate(value, task, seeds, "fresh", episodes, max_steps)

    def _parts(self, env: dict[str, Any], seeds: Sequence[int], **ready: Any) -> Parts:
        config = self.summary.config
        kind = Parts if self.trust else _cautious_parts(self.directory, config)
        return kind(config | {"env": env}, seeds, **ready)


def _cautious_parts(directory: Path, stored: dict[str, Any]) -> type[Parts]:
    """Refuses a group only when it is built, so that a policy loads without its custom env."""
    distrusted = outside_code(stored)

    class CautiousParts(Parts):
        def make(self, group: str, **given: Any) -> Any:
            named = outside_code({group: self.config.get(group)})
            refuse_untrusted(directory, [name for name in named if name in distrusted])
            return super().make(group, **given)

    return CautiousParts


def _has_no_env(env: dict[str, Any]) -> bool:
    return env["_target_"] == "rlx.envs.none.NoEnv"
