"""What the pictures share: a sheet to draw on, colours and keys."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

Colour = str | tuple[int, ...]

INK, SOFT, FAINT = "#1c2430", "#5b6573", "#d5d9df"
# Dark to light, so that it also reads in grey.
_RAMP = np.array([(38, 40, 98), (42, 104, 150), (44, 164, 142), (150, 208, 104), (250, 236, 140)])
_OVERSAMPLING = 2  # Pillow draws hard edges


class Canvas:
    """Positions are (x, y) in the finished picture's pixels, from its top left."""

    def __init__(self, width: int, height: int, title: str) -> None:
        self.width, self.height = width, height
        self._image = Image.new("RGB", (width * _OVERSAMPLING, height * _OVERSAMPLING), "white")
        self._pen = ImageDraw.Draw(self._image)
        self.text((16, 22), title, 16, anchor="lm")

    def finish(self) -> Image.Image:
        return self._image.reduce(_OVERSAMPLING)

    def text(
        self, at: ArrayLike, text: str, size: int = 12, colour: Colour = INK, anchor: str = "mm"
    ) -> None:
        x, y = _scaled(at)
        self._pen.text((x, y), text, colour, _font(size * _OVERSAMPLING), anchor)

    def line(self, points: ArrayLike, colour: Colour = SOFT, width: int = 1) -> None:
        self._pen.line(_scaled(points), colour, width * _OVERSAMPLING)

    def polygon(self, points: ArrayLike, fill: Colour, outline: Colour | None = None) -> None:
        self._pen.polygon(_scaled(points), fill, outline)

    def box(self, corners: ArrayLike, fill: Colour, outline: Colour | None = None) -> None:
        self._pen.rectangle(_scaled(corners), fill, outline)

    def colour_bar(self, left: int, top: int, height: int, low: float, high: float) -> None:
        shades = shade(np.linspace(1, 0, height), 0, 1)
        for y, colour in enumerate(shades.tolist(), top):
            self.box((left, y, left + 12, y + 1), tuple(colour))
        for y, value in ((top, high), (top + height, low)):
            self.text((left + 17, y), number(value), colour=SOFT, anchor="lm")


def extent(values: np.ndarray) -> tuple[float, float]:
    """The range of the finite values."""
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)


def shares(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """How far along the range each value is. What has diverged is put at an end."""
    return np.nan_to_num((values - low) / (high - low or 1)).clip(0, 1)


def shade(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """RGB colours [..., 3]. A value that is not finite is grey."""
    along, stops = shares(values, low, high), np.linspace(0, 1, len(_RAMP))
    colours = np.stack([np.interp(along, stops, channel) for channel in _RAMP.T], axis=-1)
    return np.where(np.isfinite(values)[..., None], colours, 190).astype(int)


def ink_on(colour: np.ndarray) -> Colour:
    return INK if colour[1] > 140 else "white"


def number(value: float) -> str:
    return f"{value:.0f}" if 1000 <= abs(value) < 1e5 else f"{value:z.3g}"


def _scaled(points: ArrayLike) -> list[float]:
    return (np.ravel(points) * _OVERSAMPLING).tolist()


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
