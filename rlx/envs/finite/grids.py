"""Gridworlds: a user's own, and Sutton & Barto's (2018). Actions go up, right, down and left."""

import re
from dataclasses import replace

import numpy as np

from rlx.envs.finite.problem import Mdp, Problem
from rlx.envs.finite.text_map import parse_map, read_map
from rlx.errors import UsageError
from rlx.mdp.layout import DOWN, LEFT, RIGHT, UP, Layout
from rlx.mdp.model import Model
from rlx.settings import Finite, Probability

_MOVES = (UP, RIGHT, DOWN, LEFT)


class Grid(Problem, frozen=True):
    """Each reward is for a step into that kind of cell. A cliff leads back to the first start."""

    map: str | tuple[str, ...] | None = None
    path: str | None = None
    step_reward: Finite = -1.0
    goal_reward: Finite = 0.0
    hole_reward: Finite = -100.0
    cliff_reward: Finite = -100.0
    slip: Probability = 0.0  # the chance of moving at a right angle instead
    wind: tuple[int, ...] = ()  # for each column, how many cells it carries a move upward

    def build(self) -> Mdp:
        layout = Layout(self._marks(), _MOVES)
        marks = layout.marks.ravel()
        start = marks == "S" if "S" in marks else marks == "."
        cells = np.flatnonzero(layout.occupiable).astype(np.int32)

        ways = {0: 1 - self.slip, -1: self.slip / 2, 1: self.slip / 2}
        turns, chances = zip(*(way for way in ways.items() if way[1]), strict=True)
        headings = (np.arange(4)[:, None] + turns) % 4
        landing = self._landings(layout, cells)[:, headings].ravel()  # by cell, action and turn

        rewards = {"G": self.goal_reward, "H": self.hole_reward, "C": self.cliff_reward}
        paid = np.select([marks == m for m in rewards], list(rewards.values()), self.step_reward)
        leads_to = np.where(marks == "C", start.argmax(), np.arange(len(marks))).astype(np.int32)
        model = Model.from_columns(
            (len(marks), 4),
            state=cells.repeat(headings.size),
            action=np.tile(np.arange(4, dtype=np.int32).repeat(len(turns)), len(cells)),
            chance=np.tile(chances, 4 * len(cells)),
            next_state=leads_to[landing],
            reward=paid[landing],
            terminated=np.isin(marks, ("G", "H"))[landing],
            start=start,
        )
        return Mdp(model, layout)

    def _marks(self) -> np.ndarray:
        if self.path is not None and self.map is None:
            return read_map(self.path)
        if self.map is not None and self.path is None:
            lines = re.split(r"[/\r\n]", self.map) if isinstance(self.map, str) else self.map
            return parse_map(lines, "env.kwargs.map")
        raise UsageError(
            "A grid needs one map: a file, as in env.kwargs.path=maze.txt, or else its rows, "
            "as in \"env.kwargs.map='S../.#G'\"."
        )

    def _landings(self, layout: Layout, cells: np.ndarray) -> np.ndarray:
        """Where each move [cells, 4] ends, once the wind of the column that it left has blown."""
        columns = layout.shape[1]
        if self.wind and len(self.wind) != columns:
            raise UsageError(f"env.kwargs.wind needs a number for each of {columns} columns.")
        landing = np.column_stack([_neighbours(layout, move)[cells] for move in _MOVES])
        wind = np.array(self.wind or [0] * columns)[cells % columns]
        for sign, move in ((1, UP), (-1, DOWN)):
            for blown in range(min((sign * wind).max(), layout.shape[0])):
                carried = sign * wind > blown
                landing[carried] = _neighbours(layout, move)[landing[carried]]
        return landing


def _neighbours(layout: Layout, move: tuple[int, int]) -> np.ndarray:
    """For every cell, the next one along; itself if that is a wall or off the map."""
    places = np.indices(layout.shape).reshape(2, -1) + np.array(move)[:, None]
    beside = np.ravel_multi_index(tuple(places), layout.shape, mode="clip")
    return np.where(layout.walls.ravel()[beside], np.arange(len(beside)), beside).astype(np.int32)


class CornerGridworld(Grid, frozen=True):
    """Example 4.1."""

    map: str | tuple[str, ...] | None = "G.../..../..../...G"
    goal_reward: Finite = -1.0


class WindyGridworld(Grid, frozen=True):
    """Example 6.5."""

    map: str | tuple[str, ...] | None = (*["." * 10] * 3, "S......G..", *["." * 10] * 3)
    goal_reward: Finite = -1.0
    wind: tuple[int, ...] = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)


class DynaMaze(Grid, frozen=True):
    """Example 8.1."""

    map: str | tuple[str, ...] | None = (
        ".......#G",
        "..#....#.",
        "S.#....#.",
        "..#......",
        ".....#...",
        ".........",
    )
    step_reward: Finite = 0.0
    goal_reward: Finite = 1.0


class Gridworld(Problem, frozen=True):
    """Example 3.5. The edge costs 1, and two cells pay for any action and jump elsewhere."""

    max_steps = 100

    def build(self) -> Mdp:
        plain = Grid(map=("." * 5,) * 5).build()
        next_state = plain.model.next_state.reshape(25, 4).copy()
        reward = np.where(next_state == np.arange(25)[:, None], -1.0, 0.0)
        for cell, landing, prize in ((1, 21, 10.0), (3, 13, 5.0)):
            next_state[cell], reward[cell] = landing, prize
        model = replace(plain.model, next_state=next_state.ravel(), reward=reward.ravel())
        return replace(plain, model=model)
