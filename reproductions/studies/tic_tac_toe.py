"""The size of tic-tac-toe, and its outcome under perfect play."""

import pkgutil

import gymnasium
import numpy as np

from reproductions.finding import exact


def boards_and_afterstates(first):
    """Those of every game against an opponent that may make any move."""
    task = gymnasium.make("rlx.envs.registry:rlx/TicTacToe-v0", first=first).unwrapped.task
    boards = task.model.observations
    after, _ = pkgutil.resolve_name(task.spaces.afterstates.function)(boards[None])
    return boards, after[0][task.model.mask]


def count(*boards):
    return len(np.unique(np.concatenate(boards), axis=0))


def findings(train):
    yield exact("reachable boards", "5478", count(*boards_and_afterstates("agent")))
    yield exact("afterstates of both players", "5477", count(boards_and_afterstates("either")[1]))
    run = train("experiment=tic_tac_toe", "env.kwargs.opponent=perfect")
    yield exact("mean result of 1,000 games of perfect play", "0.000", run.score.value)
