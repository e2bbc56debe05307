"""What the `data` group builds: a user's file of logged decisions."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import numpy as np

from rlx.data.names import ColumnNames, label_key
from rlx.data.transitions import Transitions
from rlx.errors import UsageError
from rlx.interfaces import Part
from rlx.spaces import Spaces
from rlx.streams import generator

if TYPE_CHECKING:
    from rlx.data.layout import TableLayout

Label = bool | int | float | str


def logged_data(
    path: str | None,
    obs: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    action: str = "action",
    actions: Sequence[Label] | None = None,
    reward: str = "reward",
    terminated: str | None = "auto",
    truncated: str | None = "auto",
    episode: str | None = "auto",
    step: str | None = "auto",
    last_is_terminal: bool = False,
    holdout: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.2,
) -> "Log | None":
    if path is None:
        return None
    file = Path(path).expanduser()
    if not file.is_file():
        raise UsageError(f"data.path={path} is not a file. Give a CSV or Parquet file.")
    if actions is not None and len(set(map(label_key, actions))) < max(len(actions), 1):
        raise UsageError("data.actions must list each action once. Write data.actions=[a,b].")
    columns = None if obs is None else tuple(obs)
    roles = action, reward, terminated, truncated, episode, step
    names = ColumnNames(columns, tuple(categorical), *roles, last_is_terminal)
    version = (file.resolve(), file.stat().st_mtime_ns, file.stat().st_size)
    return Log(_Source(file, version, names, None if actions is None else tuple(actions)), holdout)


@dataclass(frozen=True)
class _Source:
    """All that decides what is read, so that a job's many builds share one reading."""

    path: Path
    version: tuple[Any, ...]
    names: ColumnNames
    actions: tuple[Label, ...] | None


@dataclass(frozen=True)
class Log(Part):
    source: _Source
    holdout: float
    hides_held_out: bool = False

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.source.path,)

    @property
    def spaces(self) -> Spaces:
        """The table's own observations and actions, for a run with no env."""
        return _own_spaces(self.source)

    @property
    def columns(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The headers of the observation's columns, and of those that play no part."""
        layout = _layout(self.source)
        headers = layout.now.headers
        return tuple(headers[n] for n in layout.obs), tuple(headers[n] for n in layout.unused)

    @property
    def unused_rows(self) -> int:
        """The steps of a log that have no successor and are not terminal."""
        return _layout(self.source).unused_rows

    def transitions(self, spaces: Spaces) -> Transitions:
        """The arrays are shared with other callers: do not write to them."""
        batch = _encoded(self.source, msgspec.json.encode(spaces))
        return batch.take(~self.held_out(batch)) if self.hides_held_out else batch

    def held_out(self, batch: Transitions) -> np.ndarray:
        """Marks the rows of a random share of the episodes, the same for every seed."""
        episodes = len(batch.starts)
        count = min(int(np.ceil(self.holdout * episodes)), episodes - 1)
        return generator(0, "holdout").permutation(episodes)[batch.episode] < count

    def without_held_out(self) -> "Log":
        return replace(self, hides_held_out=True)


# Pandas loads only when a file is read.
@functools.lru_cache(maxsize=1)
def _layout(source: _Source) -> "TableLayout":
    from rlx.data.layout import find_layout
    from rlx.data.sheet import Sheet

    return find_layout(Sheet.read(source.path, source.names.action), source.names)


@functools.lru_cache(maxsize=1)
def _own_spaces(source: _Source) -> Spaces:
    from rlx.data.encoding import own_spaces

    return own_spaces(_layout(source), source.names.categorical, source.actions)


@functools.lru_cache(maxsize=1)
def _encoded(source: _Source, spaces: bytes) -> Transitions:
    from rlx.data.encoding import encode

    return encode(_layout(source), msgspec.json.decode(spaces, type=Spaces), source.actions)
