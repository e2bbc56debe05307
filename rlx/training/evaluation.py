"""Playing the greedy policy on envs and random streams of its own."""

import math
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from rlx.interfaces import Arrays, QFunction, Task
from rlx.kernels import kernel
from rlx.rules.greedy import greedy_actions
from rlx.streams import streams
from rlx.training.plan import Allowance

_MOST_ENVS_PER_SEED = 32

Act = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from observations and masks to actions


@dataclass(frozen=True)
class Evaluation:
    """Arrays [S, episodes]. They hold NaN for the episodes that an allowance left unplayed."""

    returns: np.ndarray
    lengths: np.ndarray
    capped: np.ndarray  # 1 where a time limit ended the episode

    def by_seed(self) -> Arrays:
        played = ~np.isnan(self.lengths)
        count = played.sum(axis=1)
        mean = self.returns.mean(axis=1, where=played)
        squares = ((self.returns - mean[:, None]) ** 2).sum(axis=1, where=played)
        return {
            "return": mean,
            "return_std": np.sqrt(squares / np.maximum(count - 1, 1)),
            "length": self.lengths.mean(axis=1, where=played),
            "longest": self.lengths.max(axis=1, initial=0, where=played),
            "capped": self.capped.mean(axis=1, where=played),
            "episodes": count,
        }


def evaluate(
    value: QFunction,
    task: Task,
    seeds: Sequence[int],
    purpose: str,
    episodes: int,
    max_steps: int,
) -> Evaluation:
    """`purpose` names the random streams. `max_steps` applies when the task has no time limit."""
    return play(greedy(value, seeds, purpose), task, seeds, purpose, episodes, max_steps)


def greedy(value: QFunction, seeds: Sequence[int], purpose: str) -> Act:
    ties = streams(seeds, f"{purpose}/ties")
    return lambda obs, mask: greedy_actions(value.predict(obs), mask, ties)


def play(
    act: Act, task: Task, seeds: Sequence[int], purpose: str, episodes: int, max_steps: int
) -> Evaluation:
    return next(filter(None, playing(act, task, seeds, purpose, episodes, max_steps)))


def playing(
    act: Act,
    task: Task,
    seeds: Sequence[int],
    purpose: str,
    episodes: int,
    max_steps: int,
    allowance: Allowance | None = None,
) -> Generator[Evaluation | None, None, None]:
    """A step at a time, so that it can be left. Yields None until the result."""
    # Each env plays a set number of episodes: taking the first to finish would favour short ones.
    each = math.ceil(episodes / (_MOST_ENVS_PER_SEED if task.vectorized else task.num_envs))
    num_envs = math.ceil(episodes / each)
    results = np.full((len(seeds), num_envs, each, 3), np.nan)
    played, quota = np.zeros((len(seeds), num_envs), np.int64), np.full(len(seeds), each)
    active, running, rounds = np.ones(len(seeds), bool), True, 0
    with closing(task.make(seeds, purpose, num_envs, task.max_steps or max_steps)) as envs:
        while running:
            if allowance and rounds == max(0, allowance.steps // task.num_envs - 1):
                least = math.ceil(allowance.episodes / num_envs)
                quota = np.minimum(quota, np.maximum(played.min(axis=1) + 1, least))
            transition, rounds = envs.step(act(envs.obs, envs.mask), active), rounds + 1
            if envs.any_ended:
                running = _tally(
                    results,
                    played,
                    quota,
                    active,
                    transition.ended,
                    transition.terminated,
                    envs.episode_return,
                    envs.episode_length,
                )
            yield None
    results.transpose(0, 2, 1, 3)[np.arange(each) >= quota[:, None]] = np.nan
    yield Evaluation(*results.reshape(len(seeds), -1, 3)[:, :episodes].transpose(2, 0, 1))


@kernel
def _tally(
    results: np.ndarray,
    played: np.ndarray,
    quota: np.ndarray,
    active: np.ndarray,
    ended: np.ndarray,
    terminated: np.ndarray,
    episode_return: np.ndarray,
    episode_length: np.ndarray,
) -> bool:
    n_seeds, num_envs = played.shape
    running = False
    for s in range(n_seeds):
        active[s] = False
        for e in range(num_envs):
            if ended[s, e] and played[s, e] < quota[s]:
                row = results[s, e, played[s, e]]
                row[0], row[1] = episode_return[s, e], episode_length[s, e]
                row[2] = not terminated[s, e]
                played[s, e] += 1
            active[s] |= played[s, e] < quota[s]
        running |= active[s]
    return running
