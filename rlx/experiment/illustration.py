"""Drawing a run's policy: maps and surfaces."""

import itertools
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rlx.agents.fixed_policy import FixedPolicy
from rlx.experiment.loading import SavedRun
from rlx.interfaces import QFunction, Task
from rlx.pictures import PICTURES_FOLDER
from rlx.rules.greedy import greedy_actions
from rlx.streams import streams
from rlx.tracking.policy_file import load_policies
from rlx.tracking.summary import Summary
from rlx.training.threads import limited_threads

if TYPE_CHECKING:
    from PIL.Image import Image

    from rlx.pictures.grid import GridMap

_POINTS_PER_AXIS, _STEPS_TO_FIND_A_RANGE, _MOST_CELLS = 41, 200, 10_000


def illustrate_run(directory: Path, summary: Summary) -> None:
    """Draw the first seed. That asks the policy about states it never met, which may fail."""
    try:
        draw_pictures(SavedRun(directory, summary, trust=True), summary.seeds[0])
    except Exception as error:
        print(f"The run is complete, but it has no pictures: {error!r}", file=sys.stderr)


def draw_pictures(run: SavedRun, seed: int) -> list[Path]:
    """Save one seed's pictures: none unless its env is a grid or its observation two numbers."""
    directory, summary = run.directory, run.summary
    spaces, _ = load_policies(directory, [])
    may_be_grid = spaces.n_columns == 1 and 0 < spaces.categories[0] <= _MOST_CELLS
    if summary.choices["env"] == "none" or not (may_be_grid or spaces.n_columns == 2):
        return []
    task = run.task([seed])
    if may_be_grid and not has_map(task):
        return []
    value, _ = run.value([seed])
    # A seed that diverged is drawn too.
    with limited_threads(summary.config["threads"]), np.errstate(invalid="ignore", over="ignore"):
        if may_be_grid:
            images = _grid_pictures(value, task, seed, summary.config["agent"])
        else:
            images = _plane_pictures(value, task, seed)
    (directory / PICTURES_FOLDER).mkdir(exist_ok=True)
    paths = [directory / PICTURES_FOLDER / f"{name}-seed{seed}.png" for name in images]
    for path, image in zip(paths, images.values(), strict=True):
        image.save(path, compress_level=3)
    return paths


def has_map(task: Task) -> bool:
    """A wrapped grid has a layout, but no table."""
    return task.layout is not None and task.model is not None


def grid_map(value: QFunction, task: Any, chances: np.ndarray | None = None) -> "GridMap":
    from rlx.pictures.grid import GridMap

    q = value.predict(task.model.observations[None])[0]
    return GridMap(task.layout, q, task.model.offered, chances)


def _grid_pictures(
    value: QFunction, task: Task, seed: int, agent: dict[str, Any]
) -> dict[str, "Image"]:
    chances = _valued_policy(agent, task)
    grid, whose = (
        grid_map(value, task, chances),
        "the best action" if chances is None else "agent.policy",
    )
    return {
        "values": grid.value_map(f"Value of {whose}, seed {seed}"),
        "policy": grid.policy_map(f"Greedy policy, seed {seed}"),
    }


def _valued_policy(agent: dict[str, Any], task: Any) -> np.ndarray | None:
    """The chances [N, A] of the policy that an agent predicts for, if its settings list them."""
    given = agent.get("policy")
    predicts = agent.get("method", "policy_evaluation") == "policy_evaluation"
    if not (predicts and (given == "uniform" or isinstance(given, list))):
        return None
    policy = FixedPolicy("agent.policy", given, task.spaces)
    return policy(task.model.observations[None], task.model.offered[None])[0]


def _plane_pictures(value: QFunction, task: Task, seed: int) -> dict[str, "Image"]:
    from rlx.pictures.plane import Plane

    spaces = task.spaces
    low, high = spaces.low, spaces.high
    if not np.isfinite([low, high]).all():
        steps = itertools.islice(greedy_steps(value, task, seed), _STEPS_TO_FIND_A_RANGE)
        seen = np.array([obs for obs, _, _ in steps])
        reach = np.ptp(seen, axis=0) / 2
        low = np.where(np.isfinite(low), low, seen.min(axis=0) - reach)
        high = np.where(np.isfinite(high), high, seen.max(axis=0) + reach)
    xs, ys = (
        np.unique(axis.round()) if discrete else axis
        for axis, discrete in zip(
            np.linspace(low, high, _POINTS_PER_AXIS).T, spaces.categories, strict=True
        )
    )
    points = np.stack(np.meshgrid(xs, ys, indexing="ij"), axis=-1).reshape(1, -1, 2)
    obs = (points - spaces.origin).astype(np.float32)
    plane = Plane(xs, ys, value.predict(obs).reshape(len(xs), len(ys), -1))
    return {
        "cost_to_go": plane.surface(f"Cost to go (minus the best action's value), seed {seed}"),
        "policy": plane.policy_map(f"Greedy policy, seed {seed}", spaces.actions),
    }


def greedy_steps(
    value: QFunction, task: Task, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
    """Without end: an observation, the next one, and whether that ended an episode."""
    ties, active = streams([seed], "picture/ties"), np.ones(1, bool)
    with closing(task.make([seed], "picture", 1, task.max_steps)) as envs:
        while True:
            step = envs.step(greedy_actions(value.predict(envs.obs), envs.mask, ties), active)
            yield step.obs[0, 0].copy(), step.next_obs[0, 0].copy(), envs.any_ended
