"""What a batch covers. Batch methods fail silently where it is thin, so this comes first."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import msgspec
import numpy as np

from rlx.data.log import Log
from rlx.data.transitions import Transitions, row_numbers
from rlx.spaces import Spaces


class Coverage(msgspec.Struct, frozen=True):
    """See docs/data.md for each field."""

    rows: int
    episodes: int
    terminals: int
    actions: dict[str, int]
    logged_return: float
    logged_discounted_return: float
    ranges: dict[str, tuple[float, float] | None]
    unused_columns: tuple[str, ...]
    unused_rows: int
    pairs: int | None
    dead_ends: int | None


@runtime_checkable
class LearnsFromData(Protocol):
    def coverage(self) -> Sequence[Coverage]:
        """One for each seed, or none while there is no data."""


def describe(batch: Transitions, spaces: Spaces, gamma: float, data: Log | None) -> Coverage:
    names, unused = data.columns if data else ([f"obs_{d}" for d in range(spaces.n_columns)], ())
    labelled = [bool(field.labels) for field in spaces.column_fields]
    low, high = (np.array([batch.obs.min(axis=0), batch.obs.max(axis=0)]) + spaces.origin).tolist()
    counts = np.bincount(batch.action, minlength=spaces.n_actions).tolist()
    pairs, dead_ends = _discrete_counts(batch) if spaces.n_states else (None, None)
    return Coverage(
        rows=len(batch),
        episodes=len(batch.starts),
        terminals=int(batch.terminated.sum()),
        actions=dict(zip(map(str, spaces.actions), counts, strict=True)),
        logged_return=float(batch.returns().mean()),
        logged_discounted_return=float(batch.returns(gamma).mean()),
        ranges={name: None if labelled[d] else (low[d], high[d]) for d, name in enumerate(names)},
        unused_columns=unused,
        unused_rows=data.unused_rows if data else 0,
        pairs=pairs,
        dead_ends=dead_ends,
    )


def _discrete_counts(batch: Transitions) -> tuple[int, int]:
    """The state-action pairs shown, and the rows that lead to a state in which no row acts."""
    state, following = np.split(row_numbers(np.concatenate([batch.obs, batch.next_obs])), 2)
    pairs = np.unique(state * batch.next_mask.shape[1] + batch.action)
    return len(pairs), int((~np.isin(following, state) & ~batch.terminated).sum())
