"""Telling when observations are images, and how their axes lie."""

import math
from dataclasses import dataclass

import numpy as np

from rlx.spaces import Spaces

_SHORTEST_SIDE = 8


@dataclass(frozen=True)
class Image:
    """A flat observation, read as [planes, height, width, depth].

    Planes are stacked frames or leading channels, and depth is trailing channels.
    """

    planes: int
    height: int
    width: int
    depth: int
    dtype: type[np.uint8 | np.float32]
    brightest: float  # what inputs are divided by

    @property
    def channels(self) -> int:
        return self.planes * self.depth

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return self.planes, self.height, self.width, self.depth


def image_of(spaces: Spaces) -> Image | None:
    """An image is a lone Box with channels at its shorter end, or a 2-D Box of bytes."""
    if len(spaces.fields) != 1 or spaces.fields[0].discrete:
        return None
    [field] = spaces.fields
    shape = field.shape
    if len(shape) < (2 if field.pixels else 3):
        return None
    if len(shape) == 2 or shape[-1] > shape[-3]:
        shape = (*shape, 1)
    *leading, height, width, depth = shape
    if min(height, width) < _SHORTEST_SIDE:
        return None
    bound = float(max(np.abs(spaces.low).max(), np.abs(spaces.high).max()))
    dtype = np.uint8 if field.pixels else np.float32
    return Image(math.prod(leading), height, width, depth, dtype, bound if 0 < bound < 1e30 else 1)
