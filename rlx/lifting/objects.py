"""Telling apart the kinds of object that a user's part may hold."""

import sys
from functools import partial, reduce
from inspect import isclass, ismodule, isroutine
from logging import Logger
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import numpy as np

from rlx.spaces import Spaces

_FIXED = (Spaces, Logger, PurePath, partial, range, slice, np.dtype, np.ufunc)


def is_fixed(value: Any) -> bool:
    """Code and descriptions, which the constructor sets up again."""
    if isclass(value) or isroutine(value) or ismodule(value) or isinstance(value, _FIXED):
        return True
    home, name = type(value).__module__, type(value).__name__
    return home.startswith("numba.") or (home == "torch" and name in ("device", "dtype"))


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_module(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def attributes_of(value: Any) -> dict[str, Any] | None:
    """None for an object that holds something other than its attributes."""
    if is_module(value):
        torchs_own = vars(sys.modules["torch"].nn.Module())
        return {key: item for key, item in vars(value).items() if key not in torchs_own}
    classes = type(value).__mro__[:-1]
    slots = [slot for cls in classes for slot in np.ravel(vars(cls).get("__slots__", ())).tolist()]
    is_python = type(value).__new__ is object.__new__ and (slots or hasattr(value, "__dict__"))
    if not is_python and type(value) is not SimpleNamespace:
        return None
    names = [*getattr(value, "__dict__", ()), *(slot for slot in slots if slot[:2] != "__")]
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def name_of(code: Any) -> str:
    return f"{code.__module__}:{code.__qualname__}"


def find(name: str) -> Any:
    """Imports nothing: building the part has loaded whatever it uses."""
    module, _, path = name.partition(":")
    try:
        return reduce(getattr, path.split("."), sys.modules[module])
    except (KeyError, AttributeError):
        return None
