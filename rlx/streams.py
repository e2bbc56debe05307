"""Random streams: one for each seed and purpose, so that nothing else shifts a seed's draws."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from rlx.kernels import kernel


def stream_seed(seed: int, purpose: str) -> int:
    """A 64-bit number that is unrelated to that of any other seed or purpose."""
    digest = hashlib.blake2b(f"{seed}/{purpose}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def streams(seeds: Sequence[int], purpose: str) -> np.ndarray:
    """The state of one stream per seed, for the kernels below."""
    return np.array([stream_seed(seed, purpose) for seed in seeds], dtype=np.uint64)


def generator(seed: int, purpose: str) -> np.random.Generator:
    """A NumPy generator, for draws outside kernels."""
    return np.random.default_rng(stream_seed(seed, purpose))


@kernel
def uniform(random: np.ndarray, s: int) -> float:
    """The next number in [0, 1) from stream `s`, by SplitMix64 (Steele, Lea & Flood 2014)."""
    random[s] += np.uint64(0x9E3779B97F4A7C15)
    bits = random[s]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return (bits >> np.uint64(11)) * 2.0**-53


@kernel
def between(random: np.ndarray, s: int, low: float, high: float) -> float:
    return low + (high - low) * uniform(random, s)


@kernel
def integer(random: np.ndarray, s: int, count: int) -> int:
    """One of 0 .. count - 1."""
    return int(uniform(random, s) * count)


@kernel
def normal(random: np.ndarray, s: int) -> float:
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(random, s)))
    return radius * math.cos(2.0 * math.pi * uniform(random, s))
