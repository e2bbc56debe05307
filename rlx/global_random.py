"""The global generators of `random`, NumPy and torch, which a user's code may draw from."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

_NUMPY: Any = np.random  # its stubs lack the two functions that swap its generator


def set_globals(bits: np.random.BitGenerator, key: int) -> None:
    """NumPy draws from `bits`, and the others start from `key`."""
    _NUMPY.set_bit_generator(bits)
    random.seed(key)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(key % 2**63)


@contextmanager
def lent_globals(rng: np.random.Generator | None = None) -> Iterator[None]:
    """Have them follow `rng`, if one is given, and afterwards give them back as they were."""
    bits, state, torch = _NUMPY.get_bit_generator(), random.getstate(), sys.modules.get("torch")
    torch_state = torch.default_generator.get_state() if torch else None
    if rng is not None:
        set_globals(rng.bit_generator, rng.bit_generator.random_raw())
    try:
        yield
    finally:
        _NUMPY.set_bit_generator(bits)
        random.setstate(state)
        if torch:
            torch.default_generator.set_state(torch_state)
