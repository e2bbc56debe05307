"""Tic-tac-toe against a fixed opponent. A cell is 0 if empty, 1 if the agent's, 2 if not."""

from functools import cache
from typing import Literal

import numpy as np

from rlx.envs.finite.problem import Mdp, Problem
from rlx.mdp.model import Model, Outcome
from rlx.spaces import Afterstates, Field, Spaces

Board = tuple[int, ...]

_AGENT, _OPPONENT = 1, 2
_EMPTY: Board = (0,) * 9
_LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
_FIELDS = (Field.between([0] * 9, [2] * 9, discrete=True),)
_SPACES = Spaces(_FIELDS, tuple(range(9)), Afterstates(f"{__name__}.afterstates", _FIELDS))


@cache
def _result(board: Board) -> float | None:
    """The agent's reward if the game is over."""
    for a, b, c in _LINES:
        if board[a] == board[b] == board[c] != 0:
            return 1.0 if board[a] == _AGENT else -1.0
    return None if 0 in board else 0.0


def _moves(board: Board, player: int) -> dict[int, Board]:
    return {i: (*board[:i], player, *board[i + 1 :]) for i in range(9) if not board[i]}


@cache
def _minimax(board: Board, player: int) -> float:
    if (result := _result(board)) is not None:
        return result
    values = [_minimax(after, 3 - player) for after in _moves(board, player).values()]
    return max(values) if player == _AGENT else min(values)


def afterstates(obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The board with the agent's mark added. Saved policies refer to this function by name."""
    boards = obs[:, :, None, :]
    after = np.where(np.eye(9, dtype=bool) & (boards == 0), np.float32(_AGENT), boards)
    return after, np.zeros(after.shape[:3])


class TicTacToe(Problem, frozen=True):
    """The perfect opponent picks at random among its best moves."""

    opponent: Literal["random", "perfect"] = "random"
    first: Literal["agent", "opponent", "either"] = "agent"

    def build(self) -> Mdp:
        sides = {"agent": [_EMPTY], "opponent": self._replies(_EMPTY)}
        openings = list(sides.values()) if self.first == "either" else [sides[self.first]]
        start = {board: 1 / len(boards) for boards in openings for board in boards}
        boards = list(start)
        numbers = {board: number for number, board in enumerate(boards)}
        outcomes: list[Outcome] = []
        for state, board in enumerate(boards):  # the list grows as boards are found
            moves = _moves(board, _AGENT) if _result(board) is None else {}
            for action, after in moves.items():
                replies = self._replies(after) if _result(after) is None else [after]
                for reply in replies:
                    if numbers.setdefault(reply, len(boards)) == len(boards):
                        boards.append(reply)
                    result, chance = _result(reply), 1 / len(replies)
                    over = result is not None
                    outcomes.append((state, action, chance, numbers[reply], result or 0.0, over))
        weights = [start.get(board, 0.0) for board in boards]
        model = Model.from_outcomes(
            (len(boards), 9), outcomes, weights, spaces=_SPACES, observations=boards
        )
        return Mdp(model)

    def _replies(self, board: Board) -> list[Board]:
        replies = list(_moves(board, _OPPONENT).values())
        if self.opponent == "random":
            return replies
        best = _minimax(board, _OPPONENT)
        return [reply for reply in replies if _minimax(reply, _AGENT) == best]
