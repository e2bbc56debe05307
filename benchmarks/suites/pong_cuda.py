"""The Pong comparison on a GPU, with one env and with eight. Without a GPU it is empty."""

from collections.abc import Iterator

import torch

from benchmarks.harness import Comparison
from benchmarks.suites.pong import comparison


def comparisons() -> Iterator[Comparison]:
    for num_envs in (1, 8) if torch.cuda.is_available() else ():
        yield comparison("cuda", 8_000, num_envs, {"float32": 3, "bf16": 3})
