"""Hashes of the user's code that a run executes, so that no report merges runs of different code.

A module is hashed as its file. What a script or notebook defines is hashed as it stands in memory.
"""

import ast
import dis
import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from rlx.experiment.user_code import ScriptCode, named_objects
from rlx.importing import SCRIPT
from rlx.tracking.provenance import digest

# What Python and cloudpickle add to a class, and its prose.
_CLASS_NOTES = {"__dict__", "__weakref__", "__doc__", "__firstlineno__", "__slotnames__"}
_CLASS_NOTES |= {"_abc_impl", "__dataclass_fields__", "__dataclass_params__"}
# For each module, its spec, which a reload replaces, and its hash when that was first seen.
_as_imported: dict[str, tuple[Any, str]] = {}


def source_hashes(config: dict[str, Any], script: ScriptCode) -> dict[str, str]:
    """For the modules that the config names, and the user's own that those import."""
    names, hashes = {module for module, _ in named_objects(config)}, {}
    entry_point = getattr(script.env_spec, "entry_point", None)
    if isinstance(entry_point, str):
        names.add(entry_point.partition(":")[0])
    definitions = _Definitions()
    definitions.add((sorted(script.objects.items()), entry_point))
    if script.objects or getattr(entry_point, "__module__", None) == SCRIPT:
        definitions.add(
            [getattr(script.env_spec, key, None) for key in ("kwargs", "max_episode_steps")]
        )
        hashes[SCRIPT] = definitions.whole.hexdigest()[:16]
    waiting = [*names, *definitions.modules]
    while waiting:
        name = waiting.pop()
        if name not in hashes and (file := _own_file(name)):
            hashes[name] = _module_hash(name, file)
            waiting += _imported_by(sys.modules[name], file)
    return dict(sorted(hashes.items()))


def _own_file(name: str) -> Path | None:
    file = getattr(sys.modules.get(name), "__file__", None)
    if not file or name.partition(".")[0] in {"rlx", SCRIPT, *sys.stdlib_module_names}:
        return None
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return Path(file) if not is_installed and Path(file).is_file() else None


def _module_hash(name: str, file: Path) -> str:
    """After an edit, this process runs the old code, while a new worker would import the new."""
    spec, now = sys.modules[name].__spec__, digest([file])
    if name not in _as_imported or _as_imported[name][0] is not spec:
        _as_imported[name] = spec, now
    if (then := _as_imported[name][1]) == now:
        return now
    print(
        f"{file} has changed since Python imported it, so this run may use the old code. "
        "Restart Python, or call importlib.reload on it.",
        file=sys.stderr,
    )
    return f"{then}+{now}"


def _imported_by(module: ModuleType, file: Path) -> Iterator[str]:
    """Not the imports inside functions, which may or may not have happened yet."""
    with suppress(SyntaxError, ValueError, ImportError):  # compiled, or in the middle of an edit
        nodes: list[ast.AST] = [ast.parse(file.read_bytes())]
        while nodes:
            match node := nodes.pop():
                case ast.Import():
                    yield from (alias.name for alias in node.names)
                case ast.ImportFrom():
                    base = resolve_name("." * node.level + (node.module or ""), module.__package__)
                    yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
                case _ if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                    nodes += ast.iter_child_nodes(node)


class _Definitions:
    """A hash of code and of all that it refers to. A pickle's would differ in every process."""

    def __init__(self) -> None:
        self.whole = hashlib.sha256()
        self.modules: set[str] = set()  # that hold what was referred to by name alone
        self._seen: dict[int, tuple[int, Any]] = {}

    def add(self, value: Any) -> None:
        waiting = [value]
        while waiting:
            value = waiting.pop()
            if value is None or isinstance(value, bytes | str | int | float | complex):
                self.whole.update(value if isinstance(value, bytes) else f"{value!r},".encode())
            elif not isinstance(value, tuple) and id(value) in self._seen:
                waiting.append(f"object {self._seen[id(value)][0]}")
            else:
                if not isinstance(value, tuple):  # kept, so that no other object takes its id
                    self._seen[id(value)] = len(self._seen), value
                contents = list(self._contents(value))
                waiting += [*contents, len(contents)]

    def _contents(self, value: Any) -> Iterable[Any]:
        if isinstance(value, list | tuple):
            return value
        if isinstance(value, dict):
            return value.items()
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return [value.__name__]
        if inspect.isclass(value) or isinstance(value, FunctionType):
            return self._definition(value)
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return (
                value.dtype.str,
                value.shape,
                hashlib.sha256(value.ravel().view(np.uint8).data).digest(),
            )
        with suppress(Exception):
            # A static, class, cached or compiled function. A proxy would claim any attribute.
            if inspect.getattr_static(value, "__wrapped__", None) is not None:
                return [value.__wrapped__]
            if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
                return [value.detach().cpu().double().numpy()]
            return [type(value), value.__reduce_ex__(4)]
        return [type(value)]

    def _definition(self, value: Any) -> Iterable[Any]:
        if value.__module__ != SCRIPT and "<" not in value.__qualname__:
            self.modules.add(str(value.__module__))
            return value.__module__, value.__qualname__
        if inspect.isclass(value):
            own = sorted(item for item in vars(value).items() if item[0] not in _CLASS_NOTES)
            return value.__bases__, own
        cells = []
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # not assigned yet
                cells.append(cell.cell_contents)
        used = [(name, value.__globals__.get(name)) for name in _globals_read(value.__code__)]
        return value.__code__, value.__defaults__, value.__kwdefaults__, cells, used


def _globals_read(code: CodeType) -> Iterator[str]:
    steps = dis.get_instructions(code)
    yield from (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_read(constant)
