"""Playing the greedy policy on envs and random streams of its own."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from rlx.interfaces import QFunction, Task
from rlx.kernels import kernel
from rlx.rules.greedy import greedy_actions
from rlx.streams import streams

_MOST_ENVS_PER_SEED = 32


@dataclass(frozen=True)
class Evaluation:
    """Arrays [S, episodes]."""

    returns: np.ndarray
    lengths: np.ndarray
    capped: np.ndarray  # whether a time limit ended the episode


def evaluate(
    value: QFunction,
    task: Task,
    seeds: Sequence[int],
    purpose: str,
    episodes: int,
    max_steps: int,
) -> Evaluation:
    """`purpose` names the random streams. `max_steps` applies when the task has no time limit."""
    # Each env plays a set number of episodes: taking the first to finish would favour short ones.
    each = math.ceil(episodes / _MOST_ENVS_PER_SEED) if task.vectorized else episodes
    num_envs = math.ceil(episodes / each)
    results = np.zeros((len(seeds), num_envs, each, 3))
    played = np.zeros((len(seeds), num_envs), np.int64)
    active, ties = np.ones(len(seeds), bool), streams(seeds, f"{purpose}/ties")
    running = True
    with closing(task.make(seeds, purpose, num_envs, task.max_steps or max_steps)) as envs:
        while running:
            transition = envs.step(greedy_actions(value.predict(envs.obs), envs.mask, ties), active)
            if envs.any_ended:
                running = _tally(
                    results,
                    played,
                    active,
                    transition.ended,
                    transition.terminated,
                    envs.episode_return,
                    envs.episode_length,
                )
    returns, lengths, capped = results.reshape(len(seeds), -1, 3)[:, :episodes].transpose(2, 0, 1)
    return Evaluation(returns, lengths.astype(np.int64), capped.astype(bool))


@kernel
def _tally(
    results: np.ndarray,
    played: np.ndarray,
    active: np.ndarray,
    ended: np.ndarray,
    terminated: np.ndarray,
    episode_return: np.ndarray,
    episode_length: np.ndarray,
) -> bool:
    n_seeds, num_envs, each, _ = results.shape
    running = False
    for s in range(n_seeds):
        active[s] = False
        for e in range(num_envs):
            if ended[s, e] and played[s, e] < each:
                row = results[s, e, played[s, e]]
                row[0], row[1] = episode_return[s, e], episode_length[s, e]
                row[2] = not terminated[s, e]
                played[s, e] += 1
            active[s] |= played[s, e] < each
        running |= active[s]
    return running
