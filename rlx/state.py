"""Saving and restoring the state of a part."""

from collections.abc import Mapping
from typing import Any

import numpy as np


class Stateful:
    """A part whose changing attributes, random streams included, are listed in `stateful`.

    Each is an array, a number, None, another `Stateful`, or a list or dict of such parts.
    Subclasses list only what they add.
    """

    stateful: tuple[str, ...] = ()

    def state_dict(self) -> dict[str, Any]:
        """A nested dict. Its arrays are the live ones, as in torch: a replay is too big to copy."""
        return {name: _state_of(value) for name, value in self._stateful_attributes().items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for name, value in self._stateful_attributes().items():
            if isinstance(value, Stateful):
                value.load_state_dict(state[name])
            elif isinstance(value, list | dict):
                for key, part in _keyed(value).items():
                    part.load_state_dict(state[name][key])
            elif isinstance(value, np.ndarray):
                value[...] = state[name]  # in place, since other parts may hold views
            else:
                setattr(self, name, state[name].item())

    def _stateful_attributes(self) -> dict[str, Any]:
        names = [name for cls in type(self).__mro__ for name in vars(cls).get("stateful", ())]
        return {name: value for name in names if (value := getattr(self, name)) is not None}


def _state_of(value: Any) -> Any:
    if isinstance(value, list | dict):
        return {key: part.state_dict() for key, part in _keyed(value).items()}
    return value.state_dict() if isinstance(value, Stateful) else np.asarray(value)


def _keyed(parts: list[Stateful] | dict[Any, Stateful]) -> dict[str, Stateful]:
    pairs = parts.items() if isinstance(parts, dict) else enumerate(parts)
    return {str(key): part for key, part in pairs}
