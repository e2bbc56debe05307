"""A policy that was fitted to a table, and speaks in that table's terms."""

from typing import Any

import numpy as np

from rlx.data.names import label_key, plain_name
from rlx.errors import UsageError, listed
from rlx.policy import Policy
from rlx.spaces import Field, Spaces


class TablePolicy(Policy):
    """An observation is a mapping or a pandas row by column name, or the values in order."""

    @property
    def columns(self) -> list[str]:
        return [str(field.path[0]) for field in self.spaces.fields]

    def q_values(self, obs: Any) -> np.ndarray:
        cells = zip(self.spaces.fields, self._cells(obs), strict=True)
        return super().q_values({field.path[0]: _number(field, cell) for field, cell in cells})

    def _cells(self, obs: Any) -> list[Any]:
        if hasattr(obs, "items"):
            named = {plain_name(name): cell for name, cell in obs.items()}
            if missing := [name for name in self.columns if plain_name(name) not in named]:
                raise UsageError(f"The observation lacks {listed(missing)}. Give every column.")
            return [named[plain_name(name)] for name in self.columns]
        cells = np.ravel(np.array(obs, object)).tolist()
        if len(cells) != len(self.columns):
            raise UsageError(
                f"The observation has {len(cells)} values. "
                f"Give one for each of {listed(self.columns)}."
            )
        return cells


def check_fits_env(own: Spaces, env: Spaces, ordered: bool) -> None:
    """Refuse to guess what a table's labels mean in an env. `ordered` actions are in its order."""
    if not ordered and list(map(label_key, own.actions)) != list(map(label_key, env.actions)):
        raise UsageError(
            f"The policy's actions are {listed(own.actions)}, and the env's {listed(env.actions)}."
            "\nFit it again with a label for each of the env's, in order, in data.actions."
        )
    for field, low, high in zip(own.fields, env.low, env.high, strict=False):
        if field.labels and (field.labels[0], field.labels[-1]) != (low, high):
            raise UsageError(
                f"The policy's column {field.path[0]} holds {listed(field.labels)}, which are not "
                "the env's values.\nFit it again with that env named in place of env=none."
            )


def _number(field: Field, cell: Any) -> Any:
    if not field.labels:
        return cell
    keys = [label_key(label) for label in field.labels]
    if label_key(cell) not in keys:
        raise UsageError(
            f"The data never had {field.path[0]}={cell}. Choose from: {listed(field.labels)}."
        )
    return keys.index(label_key(cell))
