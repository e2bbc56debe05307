"""One seed's instance of a user's class or function, which is given what its signature names."""

import copy
import inspect
import sys
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import numpy as np

from rlx.errors import UsageError, suggest
from rlx.global_random import lent_globals
from rlx.lifting.attributes import Attributes
from rlx.lifting.objects import is_module
from rlx.spaces import Spaces
from rlx.state import Stateful
from rlx.streams import generator

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def facts_of(spaces: Spaces, **more: Any) -> dict[str, Any]:
    """What any constructor or function may name. Bounds are in the terms of the rows it gets."""
    sizes = {"n_actions": spaces.n_actions, "n_columns": spaces.n_columns, "spaces": spaces}
    bounds = {"low": spaces.low - spaces.origin, "high": spaces.high - spaces.origin}
    return sizes | bounds | {name: value for name, value in more.items() if value is not None}


def is_torch_module(part: Any) -> bool:
    """Of a class, or of an instance."""
    kind = part if inspect.isclass(part) else type(part)
    return "torch" in sys.modules and issubclass(kind, sys.modules["torch"].nn.Module)


def _is_function(part: Any) -> bool:
    part = inspect.unwrap(part)
    if isinstance(part, partial):
        return _is_function(part.func)
    return inspect.isclass(part.__self__) if inspect.ismethod(part) else inspect.isroutine(part)


class Call:
    """A function, with the arguments that are fixed and the names of those that each call gives.

    Arrays are passed as copies, and as tensors where the parameter is annotated as one.
    """

    def __init__(
        self,
        group: str,
        function: Any,
        offered: Collection[str],
        facts: Mapping[str, Any],
        settings: Mapping[str, Any],
        rng: np.random.Generator,
    ) -> None:
        in_torch = is_module(function)
        parameters = inspect.signature(function.forward if in_torch else function).parameters
        name = getattr(function, "__qualname__", type(function).__name__)
        named = {n: p for n, p in parameters.items() if p.kind not in _VARIADIC}
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        for key in settings:
            if key not in named and not takes_any:
                hint = suggest(key, named) or " Remove it."
                raise UsageError(f"{group}.{key} is not an argument of {name}.{hint}")
        self.function, self.rng = function, rng
        self.fixed = {key: value for key, value in facts.items() if key in named} | dict(settings)
        self.wanted = [key for key in named if key in offered and key not in settings]
        self.tensors = {k for k in self.wanted if in_torch or "Tensor" in str(named[k].annotation)}
        for key, parameter in named.items():
            if parameter.default is parameter.empty and key not in (*self.fixed, *self.wanted):
                raise UsageError(
                    f"{group}: {name} takes {key}, which rlx does not give. It gives "
                    f"{', '.join([*offered, *facts])}.\nUse those names, or add +{group}.{key}=..."
                )

    def __call__(self, **offered: Any) -> Any:
        arguments = dict(self.fixed)
        for key in self.wanted:
            value = offered[key]
            if isinstance(value, np.ndarray):
                value = value.copy()
                value = sys.modules["torch"].from_numpy(value) if key in self.tensors else value
            arguments[key] = value
        with lent_globals(self.rng):
            return self.function(**arguments)


class Member(Stateful):
    """A function is called as it is. A class is built with the settings, and then called."""

    def __init__(
        self,
        group: str,
        part: Callable[..., Any],
        seed: int,
        facts: Mapping[str, Any],
        settings: Mapping[str, Any],
    ) -> None:
        self.group, self.name = group, getattr(part, "__name__", type(part).__name__)
        self.rng = generator(seed, f"own/{group}")
        # Each seed gets its own, since a part may change a list or an array that it was given.
        arrays = {key: x.copy() for key, x in facts.items() if isinstance(x, np.ndarray)}
        self.facts = {"rng": self.rng, **facts, **arrays}
        self.settings, self.instance = copy.deepcopy(settings), part
        self.is_class = inspect.isclass(part)
        if not (self.is_class or _is_function(part) or group == "features"):
            raise UsageError(
                f"{group} is an object, or its method, whose state all seeds would share. "
                f"Give its class, with the constructor's arguments as +{group}.NAME=..."
            )
        if self.is_class:
            build = Call(group, part, (), self.facts, self.settings, self.rng)
            self.instance, self.settings = build(), {}
            if not callable(self.instance):
                raise UsageError(f"{group}: {self.name} cannot be called. Give it a __call__.")
        self._stream = Attributes(self.rng, "rng")
        self._attributes = Attributes(self.instance, f"{group}: {self.name}")

    def call(self, *offered: str) -> Call:
        return Call(self.group, self.instance, offered, self.facts, self.settings, self.rng)

    def method(self, name: str, *offered: str) -> Call | None:
        method = getattr(self.instance, name, None) if self.is_class else None
        return Call(self.group, method, offered, self.facts, {}, self.rng) if method else None

    def numbers(self, answer: Any, *shapes: tuple[int, ...]) -> np.ndarray:
        """What the part returned, as an array of one of these shapes. -1 allows any length."""
        try:
            array = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer)
        except ValueError:
            array = np.array(None)
        if array.dtype.kind not in "biuf":
            raise self.fault(f"a {type(answer).__name__}", "Return an array of numbers.")
        if array.shape not in shapes and (*array.shape[:-1], -1) not in shapes:
            wanted = " or ".join(str(shape).replace("-1", "n") for shape in shapes)
            raise self.fault(f"shape {array.shape}", f"Return shape {wanted}.")
        return array

    def held(self) -> dict[str, Any]:
        """The objects that the constructor left in the part, by their paths."""
        return self._attributes.built

    def fault(self, what: str, remedy: str) -> UsageError:
        return UsageError(f"{self.group}: {self.name} returned {what}. {remedy}")

    def state_dict(self) -> dict[str, Any]:
        return {"rng": self._stream.save(), "part": self._attributes.save()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._stream.restore(state["rng"])
        self._attributes.restore(state["part"])
