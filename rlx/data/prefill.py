"""Putting logged transitions into a replay memory."""

import numpy as np

from rlx.data.transitions import Transitions
from rlx.errors import UsageError
from rlx.interfaces import Approximator
from rlx.replay.memory import Replay
from rlx.replay.rows import ACTION, DISCOUNT, LAST, OBS, REWARD, Rows

_ROWS_PER_PIECE = 2**14


def prefill(
    replay: Replay,
    value: Approximator,
    logged: Transitions,
    n_seeds: int,
    n_step: int,
    gamma: float,
) -> None:
    """Every seed's replay gets every row, and `value` sees their observations."""
    if len(logged) > replay.storage.capacity:
        raise UsageError(
            f"data.path has {len(logged):,} transitions, and the replay would drop all but "
            f"{replay.storage.capacity:,}. Set replay.capacity={len(logged)} or more."
        )
    rows, everyone = n_step_rows(logged, n_step, gamma), np.ones(n_seeds, bool)
    for start in range(0, len(logged), _ROWS_PER_PIECE):
        piece = slice(start, start + _ROWS_PER_PIECE)
        values = rows[None, piece].repeat(n_seeds, axis=0)
        replay.add(Rows(values, np.full(n_seeds, values.shape[1])))
        value.observe(logged.obs[None, piece].repeat(n_seeds, axis=0), everyone)


def n_step_rows(logged: Transitions, n_step: int, gamma: float) -> np.ndarray:
    """The replay's rows [N, width]. A window stops where its episode's record does."""
    last, step_discount = np.arange(len(logged)), logged.discount(gamma)
    reward, discount = logged.reward.copy(), step_discount.copy()
    for _ in range(n_step - 1):
        going = ~logged.ended[last]
        last += going
        reward += going * discount * logged.reward[last]
        discount *= np.where(going, step_discount[last], 1.0)
    head = np.zeros((len(logged), OBS), np.float32)
    head[:, ACTION], head[:, REWARD], head[:, DISCOUNT] = logged.action, reward, discount
    head[:, LAST] = logged.ended
    return np.hstack([head, logged.obs, logged.next_obs[last], logged.next_mask[last]])
