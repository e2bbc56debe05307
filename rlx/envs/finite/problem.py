"""What each of rlx's finite problems supplies."""

import sys
from dataclasses import dataclass
from typing import Annotated, ClassVar

import msgspec
import numpy as np

from rlx.mdp.afterstates import Afterstates
from rlx.mdp.layout import Layout
from rlx.mdp.model import Model

Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


@dataclass(frozen=True, eq=False)
class Mdp:
    """A table, with whatever else is known about the problem."""

    model: Model
    layout: Layout | None = None
    state_features: np.ndarray | None = None  # [N, F], where the literature prescribes them
    afterstates: Afterstates | None = None


class Problem(msgspec.Struct, frozen=True):
    """The fields of a subclass are its `env.kwargs`, checked against their annotations."""

    max_steps: ClassVar[int] = 0

    def build(self) -> Mdp:
        raise NotImplementedError
