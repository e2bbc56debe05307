"""Recording a policy's transitions, as a table that `data.path` reads."""

from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from rlx.data.names import LEGAL, NEXT, PARQUET_SUFFIXES
from rlx.data.transitions import Recorder, Transitions
from rlx.interfaces import QFunction, Task
from rlx.rules.exploration import EpsilonGreedy
from rlx.spaces import Spaces

if TYPE_CHECKING:
    import pandas as pd

_LIMIT_WITHOUT_ONE = 10_000


def collect(
    task: Task,
    seed: int,
    *,
    steps: int | None = None,
    episodes: int | None = None,
    value: QFunction | None = None,
    epsilon: float = 0.0,
) -> Transitions:
    """Act on `value`, or at random without one, for that many steps or else episodes."""
    exploration = EpsilonGreedy([seed], epsilon if value else 1.0)
    recorder, active, ended = Recorder(1, 1, task.spaces), np.ones(1, bool), 0
    max_steps = task.max_steps or (0 if steps else _LIMIT_WITHOUT_ONE)
    with closing(task.make([seed], "train", 1, max_steps)) as envs:
        while recorder.counts[0] != steps and ended != episodes:
            q = value.predict(envs.obs) if value else np.zeros(envs.mask.shape)
            recorder.record(envs.step(exploration.choose(q, envs.mask, 0), active), active)
            ended += envs.any_ended
    return recorder.transitions(0)


def as_frame(batch: Transitions, spaces: Spaces) -> "pd.DataFrame":
    """One row per transition, in the env's own terms."""
    import pandas as pd

    def observation(obs: np.ndarray, prefix: str) -> dict[str, np.ndarray]:
        return {
            f"{prefix}obs_{d}": (column + low).astype(np.int64) if count else column
            for d, (column, low, count) in enumerate(
                zip(obs.T, spaces.low, spaces.categories, strict=True)
            )
        }

    labels = np.array([str(a) if isinstance(a, list) else a for a in spaces.actions])
    legal = {f"{NEXT}{LEGAL}{label}": batch.next_mask[:, a] for a, label in enumerate(labels)}
    return pd.DataFrame(
        {"episode": batch.episode, "step": batch.position}
        | observation(batch.obs, "")
        | {"action": labels[batch.action], "reward": batch.reward}
        | observation(batch.next_obs, NEXT)
        | {"terminated": batch.terminated, "truncated": batch.ended & ~batch.terminated}
        | ({} if batch.next_mask.all() else legal)
    )


def table_bytes(frame: "pd.DataFrame", suffix: str) -> bytes:
    """Parquet or CSV, by the file's suffix."""
    if suffix.lower() in PARQUET_SUFFIXES:
        return frame.to_parquet(index=False)
    return frame.to_csv(index=False).encode()
