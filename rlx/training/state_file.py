"""A `state_dict` as a zip file, which needs no pickle and has a checksum for every part.

`state.json` holds the tree. Array n is stored in pieces `n/0`, `n/1`, ..., without those that are
all zero, so a replay costs only as much as it has filled.
"""

import json
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rlx.errors import UsageError

_TREE = "state.json"
_PIECE_BYTES = 2**20
_COUNT_FROM_END = -12  # where a zip file has its number of entries


def write_state(path: Path, state: Mapping[str, Any]) -> None:
    """Returns once the file is on the disk."""
    arrays: list[np.ndarray] = []
    tree = _encode(state, arrays)
    with path.open("wb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_TREE, json.dumps(tree))
            for number, array in enumerate(arrays):
                for name, piece in _pieces(number, array):
                    if piece.any():
                        archive.writestr(name, piece.data)
        file.flush()
        os.fsync(file.fileno())


def read_state(path: Path, into: Any = None) -> dict[str, Any]:
    """Large arrays are read into those at the same place in `into`, to need no more memory."""
    with zipfile.ZipFile(path) as archive:
        return _Reader(archive).decode(json.loads(archive.read(_TREE)), into)


def is_intact(path: Path) -> bool:
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            # Damage to the index can hide pieces, which would then be read as zeros.
            names = set(archive.namelist())
            file.seek(_COUNT_FROM_END, os.SEEK_END)
            counted = int.from_bytes(file.read(2), "little") == min(len(names), 0xFFFF)
            return counted and _TREE in names and archive.testzip() is None
    except PermissionError as error:  # no reason to discard it
        raise UsageError(f"Cannot read {path}: {error.strerror}. Change its permissions.") from None
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return False


def state_bytes(state: Any) -> int:
    if isinstance(state, Mapping | list | tuple):
        return sum(map(state_bytes, state.values() if isinstance(state, Mapping) else state))
    return getattr(state, "nbytes", 0)


def _pieces(number: int, array: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    flat = array.reshape(-1).view(np.uint8) if array.nbytes else np.empty(0, np.uint8)
    for index, start in enumerate(range(0, len(flat), _PIECE_BYTES)):
        yield f"{number}/{index}", flat[start : start + _PIECE_BYTES]


def _tensor_bytes(tensor: Any) -> np.ndarray:
    """A view. NumPy has no bfloat16."""
    flat = tensor.as_strided((tensor.numel(),), (1,))
    return flat.view(sys.modules["torch"].uint8).numpy()


def _encode(node: Any, arrays: list[np.ndarray]) -> Any:
    """JSON's own values stand for themselves. Every other is an object of one key, its kind."""
    if isinstance(node, np.generic):
        return {"scalar": _encode(np.asarray(node), arrays)}
    if node is None or isinstance(node, bool | int | float | str):
        return node
    if isinstance(node, list):
        return [_encode(item, arrays) for item in node]
    if isinstance(node, tuple):
        return {"tuple": _encode(list(node), arrays)}
    if isinstance(node, Mapping):
        return {"dict": [_encode([key, value], arrays) for key, value in node.items()]}
    if isinstance(node, bytes):
        return {"bytes": _encode(np.frombuffer(node, np.uint8), arrays)}
    if isinstance(node, np.ndarray) and not node.dtype.hasobject and not node.dtype.names:
        arrays.append(np.asarray(node, order="C"))
        return {"array": [len(arrays) - 1, node.dtype.str, node.shape]}
    if (torch := sys.modules.get("torch")) and isinstance(node, torch.Tensor):
        raw = _tensor_bytes(node.detach().cpu().contiguous())
        return {"tensor": [_encode(raw, arrays), str(node.dtype), list(node.shape)]}
    raise UsageError(
        f"A checkpoint cannot hold a {type(node).__name__}. Make state_dict() return arrays, "
        "tensors, numbers and strings, in lists and dicts."
    )


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive, self.stored = archive, set(archive.namelist())

    def decode(self, node: Any, into: Any = None) -> Any:
        match node:
            case list():
                return [self.decode(item) for item in node]
            case {"dict": pairs}:
                known = into if isinstance(into, Mapping) else {}
                items = ((self.decode(key), value) for key, value in pairs)
                return {key: self.decode(value, known.get(key)) for key, value in items}
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"scalar": array}:
                return self.decode(array)[()]
            case {"bytes": array}:
                return self.decode(array).tobytes()
            case {"array": [number, dtype, shape]}:
                return self._array(number, np.dtype(dtype), tuple(shape), into)
            case {"tensor": [raw, dtype, shape]}:
                import torch

                tensor = torch.empty(shape, dtype=vars(torch)[dtype.removeprefix("torch.")])
                _tensor_bytes(tensor)[:] = self.decode(raw)
                return tensor
        return node

    def _array(self, number: int, dtype: np.dtype, shape: tuple[int, ...], into: Any) -> np.ndarray:
        if dtype.hasobject:
            raise ValueError("a checkpoint cannot hold objects")
        fits = isinstance(into, np.ndarray) and (into.dtype, into.shape) == (dtype, shape)
        reuses = fits and into.nbytes > _PIECE_BYTES and into.flags.carray
        array = into if reuses else np.zeros(shape, dtype)
        for name, piece in _pieces(number, array):
            if name in self.stored:
                piece[:] = np.frombuffer(self.archive.read(name), np.uint8)
            elif piece.any():  # writing zeros would claim memory that is not yet in use
                piece[:] = 0
        return array
