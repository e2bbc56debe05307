"""The cost-to-go surface and the policy, for observations that are two numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from rlx.pictures.canvas import FAINT, SOFT, Canvas, extent, number, shade, shares

_ACTION_COLOURS = ("#0072b2", "#e6e8ec", "#e08a00", "#009e73", "#c4509a", "#56b4e9", "#d1420f")
# Where the surface's nearest corner is drawn, and one unit of each of its three axes.
_ORIGIN = np.array([300, 440])
_UNITS = np.array([[270, -90], [-210, -115], [0, -180]])


class Plane:
    """`q` [X, Y, A] holds the action values at each of `xs` [X] and `ys` [Y]."""

    def __init__(self, xs: np.ndarray, ys: np.ndarray, q: np.ndarray) -> None:
        self.xs, self.ys, self.q = xs, ys, q
        self.cost_to_go = -q.max(axis=-1)

    def surface(self, title: str) -> Image.Image:
        canvas, (low, high) = Canvas(640, 500, title), extent(self.cost_to_go)
        x, y = np.meshgrid(*(np.linspace(0, 1, n) for n in self.cost_to_go.shape), indexing="ij")
        points = _project(np.stack([x, y, shares(self.cost_to_go, low, high)], axis=-1))
        canvas.polygon(_project([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]), "#f6f7f9", FAINT)
        for share in (0, 0.5, 1):
            canvas.line(_project([(0, 1, share), (1, 1, share), (1, 0, share)]), FAINT)
            for corner, offset, anchor, value in (
                ((share, 0, 0), (6, 10), "lm", self.xs[0] + share * np.ptp(self.xs)),
                ((0, share, 0), (-6, 12), "rm", self.ys[0] + share * np.ptp(self.ys)),
                ((0, 1, share), (-8, -4), "rm", low + share * (high - low)),
            ):
                canvas.text(_project(corner) + offset, number(value), 12, SOFT, anchor)
        canvas.line(_project([(0, 1, 1), (0, 1, 0), (0, 0, 0), (1, 0, 0)]))
        canvas.text(_project((0.5, 0, 0)) + np.array([40, 34]), "observation[0]", 13)
        canvas.text(_project((0, 0.5, 0)) + np.array([-56, 38]), "observation[1]", 13)

        def corners(grid: np.ndarray) -> np.ndarray:
            return np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)

        tiles, colours = corners(points), shade(corners(self.cost_to_go).mean(axis=2), low, high)
        for at in reversed(list(np.ndindex(tiles.shape[:2]))):  # the farthest first
            colour = colours[at].tolist()
            canvas.polygon(tiles[at], tuple(colour), tuple(c * 4 // 5 for c in colour))
        return canvas.finish()

    def policy_map(self, title: str, actions: Sequence[Any]) -> Image.Image:
        canvas, left, bottom, side = Canvas(640, 500, title), 70, 444, 390
        best = self.q == self.q.max(axis=-1, keepdims=True)
        chosen = np.where(best.sum(axis=-1) == 1, best.argmax(axis=-1), len(actions))
        colours = [_ACTION_COLOURS[a % len(_ACTION_COLOURS)] for a in range(len(actions))]
        colours, names = [*colours, "white"], [*(f"action {action}" for action in actions), "tie"]
        width, height = side / len(self.xs), side / len(self.ys)
        for (i, j), action in np.ndenumerate(chosen):
            x, y = left + i * width, bottom - j * height
            canvas.box((x, y - height, x + width, y), colours[action])
        canvas.line([(left, bottom - side), (left, bottom), (left + side, bottom)])
        for end, share in ((0, 0), (-1, 1)):
            canvas.text((left + share * side, bottom + 14), number(self.xs[end]), 12, SOFT)
            canvas.text((left - 8, bottom - share * side), number(self.ys[end]), 12, SOFT, "rm")
        canvas.text((left + side / 2, bottom + 30), "observation[0] across, [1] up", 13)
        for n, action in enumerate(np.unique(chosen)):
            x, y = left + side + 24, bottom - side + 22 * n
            canvas.box((x, y, x + 14, y + 14), colours[action], SOFT)
            canvas.text((x + 22, y + 7), names[action], anchor="lm")
        return canvas.finish()


def _project(points: Any) -> np.ndarray:
    return _ORIGIN + np.asarray(points) @ _UNITS
