"""Opening a run's policies, to act with them or to evaluate them again."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from rlx.data.support import SUPPORT, Supported
from rlx.errors import UsageError
from rlx.experiment.parts import Parts
from rlx.experiment.table_policy import TablePolicy, check_fits_env
from rlx.experiment.user_code import allow_imports
from rlx.interfaces import QFunction, Task
from rlx.policy import Policy
from rlx.spaces import Spaces
from rlx.tracking.policy_file import load_policies
from rlx.tracking.summary import Summary
from rlx.training.evaluation import Evaluation, evaluate
from rlx.training.threads import limited_threads


def load(run_dir: str | PathLike[str], seed: int | None = None) -> Policy:
    """The greedy policy of one of a run's seeds; by default, its first. It runs on the CPU."""
    directory = Path(run_dir)
    summary = Summary.read(directory)
    seed = summary.seeds[0] if seed is None else seed
    value, spaces = load_value(directory, summary, [seed])
    return (TablePolicy if _has_no_env(summary.config["env"]) else Policy)(value, spaces, seed)


def load_value(directory: Path, summary: Summary, seeds: Sequence[int]) -> tuple[QFunction, Spaces]:
    """Rebuild the `value` part alone: neither the env nor the training data is needed."""
    for seed in set(seeds) - set(summary.seeds):
        first, last = summary.seeds[0], summary.seeds[-1]
        raise UsageError(f"{directory} has no seed {seed}. Choose one from {first} to {last}.")
    spaces, policies = load_policies(directory, list(seeds))
    allow_imports((str(Path.cwd()),))
    value = Parts(summary.config, seeds, spaces=spaces, device="cpu").get("value")
    if (shown := policies[seeds[0]].get(SUPPORT)) is not None:
        value = Supported(value, len(seeds), spaces, by_state=len(shown) > 1)
    for s, seed in enumerate(seeds):
        value.load_policy_arrays(s, policies[seed])
    return value, spaces


def evaluate_run(
    directory: Path, summary: Summary, seeds: Sequence[int], episodes: int, env: dict[str, Any]
) -> Evaluation:
    """Play fresh episodes, which no evaluation during training has seen, in the env `env`."""
    value, task = load_for_env(directory, summary, seeds, env)
    max_steps = summary.config["trainer"]["eval_max_steps"]
    with limited_threads(summary.config["threads"]):
        return evaluate(value, task, seeds, "fresh", episodes, max_steps)


def load_for_env(
    directory: Path, summary: Summary, seeds: Sequence[int], env: dict[str, Any]
) -> tuple[QFunction, Task]:
    """The policies, and an env in which they are known to fit."""
    if _has_no_env(env):
        raise UsageError(f"{directory} was fitted with no env. Name one to play in: add env=NAME.")
    value, spaces = load_value(directory, summary, seeds)
    task = Parts(summary.config | {"env": env}, seeds).get("env")
    if _has_no_env(summary.config["env"]):
        check_fits_env(spaces, task.spaces, ordered=summary.config["data"]["actions"] is not None)
    same_columns = np.array_equal(task.spaces.categories, spaces.categories)
    if not same_columns or task.spaces.n_actions != spaces.n_actions:
        raise UsageError(
            "The env's observations or actions differ from those that the policy was trained on. "
            "Evaluate it on the env of its run."
        )
    return value, task


def _has_no_env(env: dict[str, Any]) -> bool:
    return env["_target_"] == "rlx.envs.none.NoEnv"
