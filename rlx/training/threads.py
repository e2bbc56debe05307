"""Holding numerical libraries to a set number of threads, which can change the bits of a result."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import scipy.linalg.cython_blas  # noqa: F401  (the kernels' BLAS must be loaded to be limited)
from threadpoolctl import threadpool_limits


@contextmanager
def limited_threads(count: int) -> Iterator[None]:
    """Applies to the libraries loaded so far, so enter it after the parts are built."""
    with ExitStack() as restore:
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(count)
        restore.enter_context(threadpool_limits(count))
        yield
