"""What each of rlx's finite problems supplies."""

import sys
from dataclasses import dataclass
from typing import Annotated, ClassVar

import msgspec

from rlx.mdp.layout import Layout
from rlx.mdp.model import Model

Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


@dataclass(frozen=True, eq=False)
class Mdp:
    """A table, and its map if it is a grid."""

    model: Model
    layout: Layout | None = None


class Problem(msgspec.Struct, frozen=True):
    """The fields of a subclass are its `env.kwargs`, checked against their annotations."""

    max_steps: ClassVar[int] = 0

    def build(self) -> Mdp:
        raise NotImplementedError
