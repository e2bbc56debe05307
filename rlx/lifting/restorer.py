"""Bringing back what `rlx.lifting.attributes` has saved."""

import copy
import random
import sys
from collections import defaultdict, deque
from collections.abc import Mapping
from inspect import isclass
from typing import Any

import numpy as np

from rlx.errors import UsageError
from rlx.lifting.objects import attributes_of, find, is_tensor


class Restorer:
    def __init__(self, built: Mapping[str, Any], kept: Mapping[str, str]) -> None:
        self.kept = {now: built[then] for now, then in kept.items() if then in built}
        self.taken = set(map(id, self.kept.values()))
        self.done: dict[str, Any] = {}

    def restore(self, saved: Any, like: Any = None) -> Any:
        """`like` is what the constructor left in the same place."""
        if not isinstance(saved, dict):
            return saved
        path = saved.get("path")
        value = self._content(saved, self.kept.get(path), like)  # type: ignore[arg-type]
        return self._noted(saved, value)

    def _content(self, saved: dict[str, Any], built: Any, like: Any) -> Any:
        match saved["kind"]:
            case "same":
                return self.done[saved["as"]]
            case "method":
                return getattr(self.done[saved["owner"]], saved["name"])
            case "fixed":
                found = (built, saved["name"] and find(saved["name"]), like)
                return _built(next((x for x in found if x is not None), None), "A function")
            case "integer":
                return int(saved["digits"], 16)
            case "scalar":
                return np.asarray(saved["array"])[()]
            case "array":
                return _restore_array(saved["array"][0], built)
            case "view":
                base = self.restore(saved["of"])
                return np.ndarray(
                    saved["shape"], base.dtype, base, saved["offset"], saved["strides"]
                )
            case "tensor":
                is_spare = built is None and saved["learns"] and id(like) not in self.taken
                return _restore_tensor(saved, like if is_spare else built, like)
            case "enum":
                return _find_class(saved["class"])[saved["name"]]
            case "generator":
                return _restore_generator(_restored_apart(saved["state"]), built)
            case "own":
                current = self._stand_in(built, like, "An object with a state_dict")
                current.load_state_dict(_restored_apart(saved["state"]))
                return current
            case "mapping":
                return self._mapping(saved, built, like)
            case "collection":
                return self._collection(saved, built, like)
        return self._object(saved, built, like)

    def _noted(self, saved: dict[str, Any], value: Any) -> Any:
        """A container is noted before it is filled, since its items may link back to it."""
        if "path" in saved:
            self.done[saved["path"]] = value
        return value

    def _stand_in(self, built: Any, like: Any, what: str) -> Any:
        """For an object that only the user's code can make."""
        if built is not None:
            return built
        current = copy.deepcopy(like) if id(_built(like, what)) in self.taken else like
        self.taken.add(id(like))
        return current

    def _mapping(self, saved: dict[str, Any], built: Any, like: Any) -> Any:
        kind = _find_class(saved["class"])
        current = self._noted(saved, built if type(built) is kind else kind())
        like = built if built is not None else like
        before = dict(like) if isinstance(like, dict) else {}
        if kind is defaultdict:
            maker = getattr(like, "default_factory", None)
            current.default_factory = self.restore(saved["default"], maker)
        current.clear()
        for key, item in zip(list(map(self.restore, saved["keys"])), saved["items"], strict=True):
            current[key] = self.restore(item, before.get(key))
        return current

    def _collection(self, saved: dict[str, Any], built: Any, like: Any) -> Any:
        kind, like = _find_class(saved["class"]), built if built is not None else like
        before = dict(enumerate(like)) if type(like) is kind else {}
        items = (self.restore(item, before.get(i)) for i, item in enumerate(saved["items"]))
        if kind not in (list, set, deque):
            return getattr(kind, "_make", kind)(items)
        if type(built) is not kind or getattr(built, "maxlen", None) != saved["limit"]:
            built = deque(maxlen=saved["limit"]) if kind is deque else kind()
        self._noted(saved, built).clear()
        (built.update if kind is set else built.extend)(items)
        return built

    def _object(self, saved: dict[str, Any], built: Any, like: Any) -> Any:
        current = built
        if "weights" in saved:
            current = self._stand_in(built, like, "A torch module")
            current.load_state_dict(_restored_apart(saved["weights"]))
            for layer, trains in zip(current.modules(), saved["training"], strict=True):
                layer.training = trains
        elif type(built).__qualname__ != saved["class"].partition(":")[2]:
            is_alike = type(like).__qualname__ == saved["class"].partition(":")[2]
            kind: Any = type(like) if is_alike else _find_class(saved["class"])
            current = kind.__new__(kind)
        self._noted(saved, current)
        self._fill(current, saved["attributes"], like if built is None else built)
        for name, attributes in saved.get("layers", {}).items():
            self._fill(layer := current.get_submodule(name), attributes, layer)
        return current

    def _fill(self, current: Any, attributes: Mapping[str, Any], like: Any) -> None:
        before = attributes_of(like) or {}
        for name in set(attributes_of(current) or ()) - set(attributes):
            object.__delattr__(current, name)
        for name, item in attributes.items():
            object.__setattr__(current, name, self.restore(item, before.get(name)))


def _restored_apart(saved: Any) -> Any:
    return Restorer({}, {}).restore(saved)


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


def _restore_array(saved: np.ndarray, built: Any) -> np.ndarray:
    if not (isinstance(built, np.ndarray) and _same_layout(built, saved)):
        return saved.copy()
    if built.flags.writeable:
        built[...] = saved
    return built


def _restore_tensor(saved: dict[str, Any], built: Any, like: Any) -> Any:
    tensor = saved["tensor"]
    if is_tensor(built) and _same_layout(built, tensor):
        built.detach().copy_(tensor)
        return built
    device = like.device if is_tensor(like) else tensor.device
    return tensor.to(device, copy=True).requires_grad_(saved["learns"])


def _same_layout(one: Any, other: Any) -> bool:
    return (one.shape, one.dtype) == (other.shape, other.dtype)


def _built(current: Any, what: str) -> Any:
    if current is None:
        raise UsageError(f"{what} in your part cannot be restored. Create it in __init__.")
    return current


def _find_class(name: str) -> Any:
    if not isclass(found := find(name)):
        raise UsageError(f"Your part held a {name}, which is not found. Define it in a module.")
    return found
