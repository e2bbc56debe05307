"""The `kernel` decorator: Numba compilation with a disk cache that is safe to share."""

import functools
import hashlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache, NullCache
from numba.core.dispatcher import Dispatcher

Function = TypeVar("Function", bound=Callable[..., Any])

_compiler_clock = event.TimingListener()
event.register("numba:compiler_lock", _compiler_clock)


def kernel(function: Function) -> Function:
    """Compile `function` on first use. Indices are not checked: validate them beforehand."""
    return _compiled(function, forceinline=True)


def lean_kernel(function: Function) -> Function:
    """A kernel that neither makes nor returns an array, so that none needs a reference count.

    That halves the cost of calling it from Python.
    """
    return _compiled(function, forceinline=True, _nrt=False)


def threaded_kernel(function: Function) -> Function:
    """A kernel whose `prange` loop is shared among Numba's threads."""
    return _compiled(function, parallel=True)


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher: Any = numba.njit(error_model="numpy", **options)(function)
    try:
        dispatcher._cache = _SharedCache(function)
    except RuntimeError:  # Numba can write neither beside the source nor in the user's home
        dispatcher._cache = _NoCache()
    return cast(Function, dispatcher)


def compile_seconds() -> float:
    """The time this process has spent compiling kernels or loading them from the cache."""
    return _compiler_clock.duration if _compiler_clock.done else 0.0


class _SharedCache(FunctionCache):
    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        # Numba watches a kernel's own file, but not the files of the kernels that it calls.
        return (*super()._index_key(sig, codegen), _source_digest(self._py_func.__module__))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._lock():
            compiled = super().load_overload(sig, target_context)
        if compiled is None:
            _say_once("Compiling kernels; later runs load them from the cache.")
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with self._lock():
            super().save_overload(sig, data)

    def _lock(self) -> Any:
        from filelock import FileLock

        # Two unlocked writers can leave the index pointing at the other one's machine code.
        return FileLock(Path(self.cache_path) / "kernels.lock")


class _NoCache(NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _say_once("Compiling kernels. To keep them, set NUMBA_CACHE_DIR to a folder you can write.")


@functools.cache
def _source_digest(module_name: str) -> str:
    """A hash of a module and, in turn, of each module whose code it imports by name."""
    module = sys.modules[module_name]
    homes = {item.__module__ for item in vars(module).values() if _may_be_compiled_in(item)}
    digest = hashlib.sha256(Path(inspect.getfile(module)).read_bytes())
    for home in sorted(homes - {module_name}):
        digest.update(_source_digest(home).encode())
    return digest.hexdigest()


def _may_be_compiled_in(item: Any) -> bool:
    """Some plain functions of rlx are called by kernels, or write their instructions."""
    is_own_function = inspect.isfunction(item) and item.__module__.startswith("rlx.")
    return is_own_function or isinstance(item, Dispatcher)


@functools.cache
def _say_once(notice: str) -> None:
    print(notice, file=sys.stderr)
