"""Saving and restoring what a user's object holds, with no code from the user and no pickle.

A value that is not plain is saved as a dict that names its kind. An object that the constructor
made is restored in place, since code that rlx cannot see may hold it. Any other is made anew. What
was one object under two names is one object again.
"""

import random
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Mapping
from enum import Enum
from inspect import isclass, isfunction
from types import MethodType
from typing import Any

import numpy as np

from rlx.errors import UsageError
from rlx.lifting.objects import attributes_of, find, is_fixed, is_module, is_tensor, name_of
from rlx.lifting.restorer import Restorer

_PLAIN = (type(None), bool, float, str, bytes)
_COLLECTIONS = (list, tuple, set, frozenset, deque)
_MAPPINGS = (dict, Counter, OrderedDict, defaultdict)


class Attributes:
    """Those of a part that has just been built. `name` is what a message calls it."""

    def __init__(self, part: Any, name: str) -> None:
        self.part, self.name = part, name
        first = _Saver(name, {})
        first.save(part, "")  # which also finds what cannot be saved, before training
        self.built = first.met  # by the path that first led to each

    def save(self) -> dict[str, Any]:
        saver = _Saver(self.name, self.built)
        return {"part": saver.save(self.part, ""), "kept": saver.kept}

    def restore(self, saved: Mapping[str, Any]) -> None:
        Restorer(self.built, saved["kept"]).restore(saved["part"], self.part)


class _Saver:
    def __init__(self, name: str, built: Mapping[str, Any]) -> None:
        self.name, self.origins = name, {id(item): path for path, item in built.items()}
        self.met: dict[str, Any] = {}
        self.paths: dict[int, str] = {}
        self.kept: dict[str, str] = {}  # for each built object, its path now and its path then

    def save(self, value: Any, path: str) -> Any:
        kind = type(value)
        if kind in _PLAIN or (kind is int and abs(value) < 2**63):
            return value
        if isinstance(value, int | tuple | frozenset | np.generic | Enum):
            return self._content(value, path)
        if id(value) in self.paths:
            return {"kind": "same", "as": self.paths[id(value)]}
        self.met[path], self.paths[id(value)] = value, path
        if id(value) in self.origins:
            self.kept[path] = self.origins[id(value)]
        return self._content(value, path) | {"path": path}

    def _content(self, value: Any, path: str) -> dict[str, Any]:
        kind, of_class = type(value), {"class": name_of(type(value))}

        def each(items: Iterable[Any], suffix: str = "") -> list[Any]:
            return [self.save(item, f"{path}{suffix}[{i}]") for i, item in enumerate(items)]

        def apart(state: Any, suffix: str) -> Any:
            """What a method of the object returns, and another is given: always a copy."""
            return _Saver(self.name + path + suffix, {}).save(state, "")

        owner = self.paths.get(id(value.__self__)) if kind is MethodType else None
        if owner is not None and getattr(value.__self__, value.__name__, None) == value:
            return {"kind": "method", "owner": owner, "name": value.__name__}
        if is_fixed(value):
            is_named = (isclass(value) or isfunction(value)) and find(name_of(value)) is value
            return {"kind": "fixed", "name": name_of(value) if is_named else None}
        if kind is int:
            return {"kind": "integer", "digits": hex(value)}
        if isinstance(value, np.generic) and value.dtype.kind in "biuf":
            return {"kind": "scalar", "array": np.array(value)}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return self._array(value, path)
        if is_tensor(value):
            learns = value.requires_grad and value.is_leaf
            return {"kind": "tensor", "tensor": value.detach(), "learns": learns}
        if isinstance(value, Enum):
            return {"kind": "enum", "name": value.name} | of_class
        if (state := _generator_state(value)) is not None:
            return {"kind": "generator", "state": apart(state, "")}
        saves_itself = hasattr(value, "state_dict") and hasattr(value, "load_state_dict")
        if saves_itself and not is_module(value):
            return {"kind": "own", "state": apart(value.state_dict(), ".state_dict()")}
        if kind in _MAPPINGS:
            default = self.save(getattr(value, "default_factory", None), f"{path}.default_factory")
            keys, items = each(value, ".keys()"), each(value.values())
            return {"kind": "mapping", "default": default, "keys": keys, "items": items} | of_class
        if kind in _COLLECTIONS or (isinstance(value, tuple) and hasattr(kind, "_make")):
            limit = getattr(value, "maxlen", None)
            return {"kind": "collection", "items": each(value), "limit": limit} | of_class
        if (attributes := attributes_of(value)) is None:
            raise UsageError(
                f"{self.name}{path} is a {kind.__name__}, which a checkpoint cannot hold. Keep "
                "arrays, numbers and containers of them, or give the class state_dict() and "
                "load_state_dict(state)."
            )
        saved = {"kind": "object", "attributes": self._named(attributes, path)} | of_class
        if is_module(value):
            saved["weights"] = apart(value.state_dict(), "")
            saved["training"] = [layer.training for layer in value.modules()]
            saved["layers"] = {
                name: self._named(attributes_of(layer) or {}, f"{path}.{name}")
                for name, layer in value.named_modules()
                if name and not type(layer).__module__.startswith(("torch.", "rlx."))
            }
        return saved

    def _named(self, attributes: Mapping[str, Any], path: str) -> dict[str, Any]:
        return {name: self.save(item, f"{path}.{name}") for name, item in attributes.items()}

    def _array(self, array: np.ndarray, path: str) -> dict[str, Any]:
        base = array.base
        is_view = type(base) is np.ndarray and base.flags.c_contiguous and base.dtype == array.dtype
        if base is not None and is_view and array.size and id(array) not in self.origins:
            where = {"offset": array.ctypes.data - base.ctypes.data, "strides": array.strides}
            of = self.save(base, f"{path}.base")
            return {"kind": "view", "of": of, "shape": array.shape} | where
        # In a list, so that reading a checkpoint does not write into whatever is at this path.
        return {"kind": "array", "array": [array]}


def _generator_state(value: Any) -> Any:
    if isinstance(value, np.random.Generator):
        return "numpy", value.bit_generator.state
    if isinstance(value, np.random.RandomState):
        return "legacy", value.get_state(legacy=False)
    if isinstance(value, random.Random):
        return "python", value.getstate()
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Generator):
        return "torch", value.get_state()
    return None
