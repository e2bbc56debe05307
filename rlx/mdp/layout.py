"""Where the states of a grid task lie, for drawing its values and policy."""

from dataclasses import dataclass

import numpy as np

UP, RIGHT, DOWN, LEFT = (-1, 0), (0, 1), (1, 0), (0, -1)


@dataclass(frozen=True, eq=False)
class Layout:
    """State `row * columns + column` is that cell. Row 0 is at the top."""

    # [rows, columns] of characters: . floor, # wall, S start, G goal, H hole, C cliff
    marks: np.ndarray
    moves: tuple[tuple[int, int], ...]  # each action's arrow, as (rows down, columns right)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.marks.shape

    @property
    def walls(self) -> np.ndarray:
        return self.marks == "#"

    @property
    def occupiable(self) -> np.ndarray:
        """The cells in which an agent can have to act."""
        return np.isin(self.marks, (".", "S"))
