"""A user's own MDP, of any size, from arrays saved with `numpy.savez`."""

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
            return Mdp(_model(_read(Path(self.path).expanduser())))
        except (OSError, BadZipFile, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise UsageError(f"env.kwargs.path={self.path}: {cause}.\n{_REMEDY}") from None


def _read(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
        if missing := [name for name in (*_COLUMNS, "start") if name not in arrays]:
            raise ModelError(f"it has no array named {missing[0]}")
        return {name: arrays[name] for name in (*_COLUMNS, "start")}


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
    return Model.from_columns((n_states, n_actions), **arrays)
