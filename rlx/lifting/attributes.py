"""Saving and restoring what a user's object holds, with no code from the user and no pickle.

A value that is not plain is saved as a dict that names its kind. Restoring writes into the objects
that are there already, wherever it can, so that attributes which share one go on sharing it.
"""

import random
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from enum import Enum
from functools import partial, reduce
from inspect import isclass, ismodule, isroutine
from logging import Logger
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import numpy as np

from rlx.errors import UsageError
from rlx.spaces import Spaces

_PLAIN = (type(None), bool, float, str, bytes)
_FIXED = (Spaces, Logger, PurePath, partial, range, slice, np.dtype, np.ufunc)
_COLLECTIONS = (list, tuple, set, frozenset, deque)
_MAPPINGS = (dict, Counter, OrderedDict, defaultdict)
_AS_BUILT = {"kind": "as built"}


def save(value: Any, name: str, parents: tuple[int, ...] = ()) -> Any:
    """`name` is what a message calls the value."""
    kind = type(value)
    if kind in _PLAIN or (kind is int and abs(value) < 2**63):
        return value
    if id(value) in parents or _is_fixed(value):
        return _AS_BUILT

    def inner(item: Any, suffix: str = "[...]") -> Any:
        return save(item, name + suffix, (*parents, id(value)))

    if kind is int:
        return {"kind": "integer", "digits": hex(value)}
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return (
            value if isinstance(value, np.ndarray) else {"kind": "scalar", "array": np.array(value)}
        )
    if _is_tensor(value):
        return {"kind": "tensor", "tensor": value.detach()}
    if isinstance(value, Enum):
        return {"kind": "enum", "class": _class_name(kind), "name": value.name}
    if (state := _generator_state(value)) is not None:
        return {"kind": "generator", "state": inner(state)}
    if hasattr(value, "state_dict") and hasattr(value, "load_state_dict") and not _is_module(value):
        return {"kind": "own", "state": inner(value.state_dict(), ".state_dict()")}
    if kind in _MAPPINGS:
        content: dict[str, Any] = {
            "keys": list(map(inner, value)),
            "items": list(map(inner, value.values())),
        }
        maker = getattr(value, "default_factory", None)
        default = {"default": _class_name(maker)} if isclass(maker) else {}
        return {"kind": "mapping", "class": _class_name(kind)} | content | default
    if kind in _COLLECTIONS or (isinstance(value, tuple) and hasattr(kind, "_make")):
        content = {"items": list(map(inner, value)), "limit": getattr(value, "maxlen", None)}
        return {"kind": "collection", "class": _class_name(kind)} | content
    if (attributes := _attributes(value)) is None:
        raise UsageError(
            f"{name} is a {kind.__name__}, which a checkpoint cannot hold. Keep arrays, numbers "
            "and containers of them, or give the class state_dict() and load_state_dict(state)."
        )
    saved = {key: inner(item, f".{key}") for key, item in attributes.items()}
    weights = {"weights": inner(value.state_dict())} if _is_module(value) else {}
    return {"kind": "object", "class": _class_name(kind), "attributes": saved} | weights


def restore(saved: Any, current: Any = None) -> Any:
    """The value that was saved: `current` itself, changed to match, where that can be done."""
    if isinstance(saved, np.ndarray):
        fits = isinstance(current, np.ndarray) and current.flags.writeable
        if fits and (current.shape, current.dtype) == (saved.shape, saved.dtype):
            current[...] = saved
            return current
        return saved.copy()
    if not isinstance(saved, dict):
        return saved
    match saved["kind"]:
        case "integer":
            return int(saved["digits"], 16)
        case "scalar":
            return np.asarray(saved["array"])[()]
        case "enum":
            return _find_class(saved["class"])[saved["name"]]
        case "tensor":
            return _restore_tensor(saved["tensor"], current)
        case "generator":
            return _restore_generator(restore(saved["state"]), current)
        case "own":
            _built(current, "An object with a state_dict").load_state_dict(restore(saved["state"]))
        case "mapping":
            return _restore_mapping(saved, current)
        case "collection":
            return _restore_collection(saved, current)
        case "object":
            return _restore_object(saved, current)
    return _built(current, "A function, or a link back to its owner,")


def _is_fixed(value: Any) -> bool:
    """Code and descriptions, which the constructor sets up again."""
    if isclass(value) or isroutine(value) or ismodule(value) or isinstance(value, _FIXED):
        return True
    home, name = type(value).__module__, type(value).__name__
    return home.startswith("numba.") or (home == "torch" and name in ("device", "dtype"))


def _is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _is_module(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def _attributes(value: Any) -> dict[str, Any] | None:
    """None for an object that holds something other than its attributes."""
    if _is_module(value):
        torchs_own = vars(sys.modules["torch"].nn.Module())
        return {key: item for key, item in vars(value).items() if key not in torchs_own}
    classes = type(value).__mro__[:-1]
    slots = [slot for cls in classes for slot in np.ravel(vars(cls).get("__slots__", ())).tolist()]
    is_python = type(value).__new__ is object.__new__ and (slots or hasattr(value, "__dict__"))
    if not is_python and type(value) is not SimpleNamespace:
        return None
    names = [*getattr(value, "__dict__", ()), *(slot for slot in slots if slot[:2] != "__")]
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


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


def _restore_generator(saved: tuple[str, Any], current: Any) -> Any:
    kind, state = saved
    if kind == "numpy":
        current = current or np.random.Generator(getattr(np.random, state["bit_generator"])())
        current.bit_generator.state = state
    elif kind == "python":
        (current := current or random.Random()).setstate(state)
    else:
        make = np.random.RandomState if kind == "legacy" else sys.modules["torch"].Generator
        (current := current or make()).set_state(state)
    return current


def _restore_tensor(saved: Any, current: Any) -> Any:
    if _is_tensor(current) and (current.shape, current.dtype) == (saved.shape, saved.dtype):
        current.detach().copy_(saved)
        return current
    return saved.clone()


def _restore_mapping(saved: dict[str, Any], current: Any) -> Any:
    kind = _find_class(saved["class"])
    if type(current) is not kind:
        current = kind()
        if kind is defaultdict:
            maker = _built(saved.get("default"), "A defaultdict with a function")
            current.default_factory = _find_class(maker)
    before = dict(current)
    current.clear()
    for key, item in zip(map(restore, saved["keys"]), saved["items"], strict=True):
        current[key] = restore(item, before.get(key))
    return current


def _restore_collection(saved: dict[str, Any], current: Any) -> Any:
    kind = _find_class(saved["class"])
    before = dict(enumerate(current)) if type(current) is kind else {}
    # The constructor may have filled it with one object many times over, as [row] * 3 does.
    counts = Counter(map(id, before.values()))
    reusable = {i: item for i, item in before.items() if counts[id(item)] == 1 or _is_fixed(item)}
    items = [restore(item, reusable.get(i)) for i, item in enumerate(saved["items"])]
    if kind is list and type(current) is list:
        current[:] = items
        return current
    return deque(items, saved["limit"]) if kind is deque else getattr(kind, "_make", kind)(items)


def _restore_object(saved: dict[str, Any], current: Any) -> Any:
    if "weights" in saved:
        _built(current, "A torch module").load_state_dict(restore(saved["weights"]))
    elif _class_name(type(current)).partition(":")[2] != saved["class"].partition(":")[2]:
        kind = _find_class(saved["class"])
        current = kind.__new__(kind)
    for name in set(_attributes(current) or ()) - set(saved["attributes"]):
        object.__delattr__(current, name)
    for name, item in saved["attributes"].items():
        object.__setattr__(current, name, restore(item, getattr(current, name, None)))
    return current


def _built(current: Any, what: str) -> Any:
    if current is None:
        raise UsageError(f"{what} in your part cannot be restored. Create it in __init__.")
    return current


def _class_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _find_class(name: str) -> Any:
    """Imports nothing: building the part has loaded whatever it uses."""
    module, _, path = name.partition(":")
    try:
        found = reduce(getattr, path.split("."), sys.modules[module])
    except (KeyError, AttributeError):
        found = None
    if not isclass(found):
        raise UsageError(f"Your part held a {name}, which is not found. Define it in a module.")
    return found
