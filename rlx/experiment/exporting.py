"""Choosing one of a run's policies, writing it as ONNX, and checking and scoring the file."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from rlx.errors import UsageError
from rlx.experiment.loading import SavedRun
from rlx.export.graph import NotExportable
from rlx.export.model import policy_model
from rlx.export.runtime import Agreement, Exported, compare
from rlx.interfaces import QFunction, Task
from rlx.rules.exploration import epsilon_greedy_actions
from rlx.spaces import Spaces
from rlx.streams import generator, streams
from rlx.tracking.files import replace_file
from rlx.training.evaluation import Evaluation, evaluate, play
from rlx.training.threads import limited_threads

_CHECKED_ROWS, _MOST_CHECKED_NUMBERS, _EXPLORING = 500, 2**22, 0.1


@dataclass(frozen=True)
class Export:
    signature: tuple[str, str]
    agreement: Agreement
    score: Evaluation | None  # of the model itself, on fresh episodes


def validation_returns(run: SavedRun, episodes: int) -> dict[int, float]:
    """Each sound seed's mean, on episodes that no score is ever reported from."""
    summary = run.summary
    seeds = [seed for seed in summary.seeds if seed not in summary.diverged]
    if not seeds:
        raise UsageError(
            f"Every seed of {run.directory} diverged. Lower optimizer.lr and run again."
        )
    value, task = run.value_and_task(seeds)
    max_steps = summary.config["trainer"]["eval_max_steps"]
    with limited_threads(summary.config["threads"]):
        result = evaluate(value, task, seeds, "validation", episodes, max_steps)
    return dict(zip(seeds, result.returns.mean(axis=1).tolist(), strict=True))


def export(run: SavedRun, seed: int, path: Path, masked: bool | None, episodes: int) -> Export:
    """With no episodes, no env is made. `masked=None` gives a mask if the env is seen to."""
    task, run = None, _in_float32(run)
    if episodes:
        value, task = run.value_and_task([seed])
        spaces = task.spaces
    else:
        value, spaces = run.value([seed])
    if not value.finite().all():
        raise UsageError(f"Seed {seed} diverged. Choose another with --seed, or use --best.")
    threads = run.summary.config["threads"]
    with limited_threads(threads):
        rows, mask, env_masks = _observations(value, spaces, task, seed)
    masked = env_masks if masked is None else masked
    try:
        model = policy_model(value, spaces, masked, {"seed": str(seed)}).SerializeToString()
    except NotExportable as error:
        raise UsageError(
            "{} cannot be exported: {}.\n{}".format(run.directory, *error.args)
        ) from None
    exported = Exported(model, spaces)
    with limited_threads(threads):
        agreement = compare(exported, value, rows, mask)
    if not agreement.holds:
        raise UsageError(
            f"The model differs from the policy, by {agreement.difference:.2g} of its largest "
            f"value and in {agreement.wrong_actions} of {len(rows):,} actions, and was not kept.\n"
            "Look for randomness, or for Python that torch cannot follow, in your own module."
        )
    _write(path, model)
    score = None
    if task and (masked or not env_masks):

        def act(obs: np.ndarray, legal: np.ndarray) -> np.ndarray:
            return exported(obs[0], legal[0])[1][None]

        max_steps = run.summary.config["trainer"]["eval_max_steps"]
        score = play(act, task, [seed], "fresh", episodes, max_steps)
    return Export(exported.signature(), agreement, score)


def _in_float32(run: SavedRun) -> SavedRun:
    """The model has the weights as they are saved, without the rounding of `precision=bf16`."""
    config = run.summary.config | {"precision": "float32"}
    return replace(run, summary=msgspec.structs.replace(run.summary, config=config))


def _observations(
    value: QFunction, spaces: Spaces, task: Task | None, seed: int
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Rows and masks that are made up, and as many from play. Also whether the env masks."""
    count = max(2, min(_CHECKED_ROWS, _MOST_CHECKED_NUMBERS // spaces.n_columns))
    random = generator(seed, "export")
    rows, mask = spaces.sample(random, count), random.random((count, spaces.n_actions)) < 0.7
    mask[np.arange(count), random.integers(spaces.n_actions, size=count)] = True
    if task is None:
        return rows, mask, False
    seen, legal, draws = np.empty_like(rows), np.empty_like(mask), streams([seed], "export")
    with closing(task.make([seed], "export", 1, task.max_steps)) as envs:
        for i in range(count):
            seen[i], legal[i] = envs.obs[0, 0], envs.mask[0, 0]
            action = epsilon_greedy_actions(value.predict(envs.obs), envs.mask, _EXPLORING, draws)
            envs.step(action, np.ones(1, bool))
    return np.concatenate([seen, rows]), np.concatenate([legal, mask]), not legal.all()


def _write(path: Path, model: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, model)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Give another with -o.") from None
