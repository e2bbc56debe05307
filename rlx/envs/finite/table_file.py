"""A user's own MDP, of any size, from arrays saved with `numpy.savez`."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from rlx.envs.finite.problem import Mdp, Problem
from rlx.errors import UsageError
from rlx.mdp.model import Model, ModelError
from rlx.spaces import MAX_CATEGORIES

_MOST_PAIRS = 2**28
_COLUMNS = ("state", "action", "chance", "next_state", "reward", "terminated")
_REMEDY = (
    f"Save equally long arrays {', '.join(_COLUMNS)} with numpy.savez, one row per outcome, "
    "and start: a state, or a chance for each."
)


class TableFile(Problem, frozen=True):
    path: str

    def build(self) -> Mdp:
        try:
            return Mdp(_end_where_absorbed(_model(_read(Path(self.path).expanduser()))))
        except (OSError, EOFError, BadZipFile, zlib.error, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise UsageError(f"env.kwargs.path={self.path}: {cause}.\n{_REMEDY}") from None


def _read(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
        if missing := [name for name in (*_COLUMNS, "start") if name not in arrays]:
            raise ModelError(f"it has no array named {missing[0]}")
        return {name: _as_vector(arrays[name]) for name in (*_COLUMNS, "start")}


def _as_vector(array: np.ndarray) -> np.ndarray:
    """MATLAB's vectors, and a data frame's selections, are matrices with one row or column."""
    return array.ravel() if array.ndim == 2 and 1 in array.shape else array


def _model(arrays: dict[str, Any]) -> Model:
    rows = arrays["state"].size
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise ModelError(f"{name} holds something other than finite numbers")
        if name != "start" and (array.shape != (rows,) or not rows):
            raise ModelError(f"{name} has the shape {array.shape}")
    highest = max(arrays["state"].max(), arrays["next_state"].max())
    n_states = max(int(highest) + 1, arrays["start"].size)
    n_actions = int(arrays["action"].max()) + 1
    if n_states > MAX_CATEGORIES or n_states * n_actions > _MOST_PAIRS:
        raise ModelError(
            f"{n_states:,} states and {n_actions:,} actions are too many. "
            "Number them from 0, without gaps"
        )
    if not np.isin(arrays["terminated"], (0, 1)).all():
        raise ModelError("terminated holds something other than true and false")
    if arrays["start"].size == 1 and n_states > 1:
        arrays["start"] = arrays["start"].item()
    return Model.from_columns((n_states, n_actions), **arrays)


def _end_where_absorbed(model: Model) -> Model:
    """Entering a state that only leads to itself, and pays nothing, ends the episode.

    No value changes, but a learner would otherwise spend the rest of its run there.
    """
    rows = np.diff(model.first[:: model.n_actions])
    state = np.arange(model.n_states, dtype=np.int32).repeat(rows)
    absorbing = np.ones(model.n_states, bool)
    absorbing[state[(model.next_state != state) | (model.reward != 0)]] = False
    return replace(model, terminated=model.terminated | absorbing[model.next_state])
