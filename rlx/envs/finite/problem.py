"""What each of rlx's finite problems supplies."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import msgspec

from rlx.mdp.layout import Layout
from rlx.mdp.model import Model


@dataclass(frozen=True, eq=False)
class Mdp:
    model: Model
    layout: Layout | None = None
    files: tuple[Path, ...] = ()  # those that it was read from


class Problem(msgspec.Struct, frozen=True):
    """The fields of a subclass are its `env.kwargs`, checked against their annotations."""

    max_steps: ClassVar[int] = 0

    def outcome_count(self) -> tuple[int, str]:
        """Where settings can make the table huge: about how many rows, and the one to lower."""
        return 0, ""

    def build(self) -> Mdp:
        raise NotImplementedError
