"""Afterstates: the part of a move that is known before chance or an opponent has its say."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rlx.spaces import Spaces


@dataclass(frozen=True)
class Afterstates:
    """Q(s, a) is the known reward plus the value of the afterstate.

    `of(obs [S, B, D])` gives each action's afterstate [S, B, A, D'] in float32, and its known
    reward [S, B, A]. An illegal action gets some afterstate inside `spaces`.
    """

    spaces: Spaces  # its fields describe an afterstate
    of: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
