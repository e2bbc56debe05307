"""Value and policy maps of a gridworld."""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image, ImageDraw

from rlx.mdp.layout import Layout
from rlx.pictures.canvas import INK, Canvas, Colour, extent, ink_on, number, shade

_LEFT, _TOP, _KEY_WIDTH, _LONGEST_SIDE, _SMALLEST_LABELLED_CELL = 16, 48, 90, 720, 34
_MARKS = {"#": "#3a414c", "G": "#fbe3b8", "H": "#e6e8ec", "C": "#e6e8ec"}


class GridMap:
    """`q` [N, A] holds each cell's action values, and `legal` the actions that count.

    A cell's value is its best action's, or their mean under `chances` [N, A].
    """

    def __init__(
        self, layout: Layout, q: np.ndarray, legal: np.ndarray, chances: np.ndarray | None = None
    ) -> None:
        self.layout, self.cell = layout, int(np.clip(_LONGEST_SIDE // max(layout.shape), 2, 64))
        offered = np.where(legal, q, -np.inf).reshape(*layout.shape, -1)
        self.values = offered.max(axis=-1)
        self.best = (offered == self.values[..., None]) & np.isfinite(offered)
        if chances is not None:
            self.values = np.where(chances > 0, chances * q, 0).sum(axis=1).reshape(layout.shape)
        self.range = extent(self.values[layout.occupiable])
        self.shades = shade(self.values, *self.range)

    def value_map(self, title: str) -> Image.Image:
        canvas = self._floor(title)
        if self.cell >= _SMALLEST_LABELLED_CELL:
            for at, centre, ink in self._occupiable():
                canvas.text(centre, number(self.values[at]), self.cell // 4, ink)
        return canvas.finish()

    def policy_map(self, title: str) -> Image.Image:
        """An arrow for each best action, so that ties show."""
        canvas = self._floor(title)
        for at, centre, ink in self._occupiable():
            actions = np.flatnonzero(self.best[at])
            for action in actions:
                way = np.array(self.layout.moves[action][::-1]) * self.cell
                across, tail = way[::-1] * (-0.1, 0.1), -0.3 * (len(actions) == 1)
                neck = centre + 0.16 * way
                canvas.line([centre + tail * way, neck], ink, max(1, self.cell // 30))
                canvas.polygon([neck + across, centre + 0.36 * way, neck - across], ink)
        return canvas.finish()

    def walk(self, title: str, states: Iterable[int]) -> Iterator[Image.Image]:
        """The policy map, with a marker on each state in turn."""
        background = self.policy_map(title)
        for state in states:
            frame, centre = background.copy(), self._centre(divmod(state, self.layout.shape[1]))
            ImageDraw.Draw(frame).circle(centre.tolist(), 0.3 * self.cell, "#e0402a", "white", 2)
            yield frame

    def _floor(self, title: str) -> Canvas:
        height, width = (self.cell * count for count in self.layout.shape)
        canvas = Canvas(max(_LEFT + width + _KEY_WIDTH, 380), _TOP + height + 20, title)
        for at, mark in np.ndenumerate(self.layout.marks):
            corner = self._centre(at) - self.cell / 2
            fill = _MARKS.get(mark) or tuple(self.shades[at].tolist())
            canvas.box([corner, corner + self.cell], fill, "white" if self.cell > 8 else None)
            if mark == "S" and self.cell > 16:
                canvas.text(corner + 3, "S", self.cell // 5, ink_on(self.shades[at]), "la")
            elif mark in "GHC" and self.cell > 8:
                canvas.text(self._centre(at), mark, self.cell // 3, INK)
        canvas.colour_bar(_LEFT + width + 14, _TOP, height, *self.range)
        return canvas

    def _occupiable(self) -> Iterator[tuple[tuple[int, ...], np.ndarray, Colour]]:
        for at in map(tuple, np.argwhere(self.layout.occupiable).tolist()):
            yield at, self._centre(at), ink_on(self.shades[at])

    def _centre(self, at: tuple[int, ...]) -> np.ndarray:
        return (np.array(at[::-1]) + 0.5) * self.cell + (_LEFT, _TOP)
