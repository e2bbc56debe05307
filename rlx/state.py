"""Saving and restoring the state of a part."""

from collections.abc import Mapping
from typing import Any

import numpy as np


class Stateful:
    """A part whose changing attributes, random streams included, are listed in `stateful`.

    Each is an array, a number, another `Stateful` or None. Subclasses list only what they add.
    """

    stateful: tuple[str, ...] = ()

    def state_dict(self) -> dict[str, Any]:
        """A nested dict. Its arrays are the live ones, as in torch: a replay is too big to copy."""
        return {
            name: value.state_dict() if isinstance(value, Stateful) else np.asarray(value)
            for name, value in self._stateful_attributes().items()
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for name, value in self._stateful_attributes().items():
            if isinstance(value, Stateful):
                value.load_state_dict(state[name])
            elif isinstance(value, np.ndarray):
                value[...] = state[name]  # in place, since other parts may hold views
            else:
                setattr(self, name, state[name].item())

    def _stateful_attributes(self) -> dict[str, Any]:
        names = [name for cls in type(self).__mro__ for name in vars(cls).get("stateful", ())]
        return {name: value for name in names if (value := getattr(self, name)) is not None}
