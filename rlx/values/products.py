"""Products and transposes of small float32 matrices, in the processor's vector registers.

At these sizes BLAS spends much of its time packing operands. Each entry here is summed in one
order, so a row's result does not depend on the rest of its batch.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import register_jitable

from rlx.kernels import kernel
from rlx.values.vector_ir import (
    HAS_AVX512,
    LANES,
    Matrix,
    add_product,
    finished,
    generated,
    operands,
    shuffle,
)

# A tile of sums must fit in the registers, of which AVX-512 has four times as much.
_WIDE = 4 * LANES if HAS_AVX512 else LANES
_HALF_WIDE = max(_WIDE // 2, LANES)


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Starts on a cache line, so that no vector straddles two. A line of zeros follows it."""
    size, line = int(np.prod(shape)) * np.dtype(dtype).itemsize, 4 * LANES
    raw = np.zeros(size + 2 * line, np.uint8)
    start = -raw.ctypes.data % line
    return raw[start : start + size].view(dtype).reshape(shape)


@register_jitable  # plain Python outside kernels, so that building a network loads none
def padded(width: int) -> int:
    return width + -width % LANES


@kernel
def multiply(
    a: np.ndarray,
    b: np.ndarray,
    bias: np.ndarray | None,
    floor: np.float32 | None,
    gate: np.ndarray | None,
    out: np.ndarray,
    j: int = 0,
) -> None:
    """`out = max(a @ b[:K] + bias, floor)`, and zero where `gate` is not positive.

    `a` is [M, K], with any strides, and `bias` [1, N]. None leaves a term out. Columns before `j`
    are left as they are.
    """
    terms = a, b, bias, floor, gate, out
    while j + _WIDE <= out.shape[1]:
        _column_of_tiles(terms, j, 4, _WIDE)
        j += _WIDE
    while j + _HALF_WIDE <= out.shape[1]:
        _column_of_tiles(terms, j, 4, _HALF_WIDE)
        j += _HALF_WIDE
    if j < out.shape[1]:
        _column_of_tiles(terms, j, 8, LANES)


@kernel
def transpose(matrix: np.ndarray, out: np.ndarray) -> None:
    """Both sides are multiples of `LANES`."""
    for i in range(0, matrix.shape[0], LANES):
        for j in range(0, matrix.shape[1], LANES):
            _transpose_block(matrix, out, i, j)


@generated(prefer_literal=True)
def _column_of_tiles(_: Any, terms: Any, j: Any, rows: Any, lanes: Any) -> Any:
    """`lanes` columns of `multiply` from column j, summed in registers `rows` rows at a time."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        parts = operands(context, builder, terms, values[0])
        count = parts[0].length(0)
        tiled = builder.sub(count, builder.srem(count, count.type(rows.literal_value)))
        for start, stop, height in ((count.type(0), tiled, rows.literal_value), (tiled, count, 1)):
            with cgutils.for_range_slice(builder, start, stop, count.type(height)) as (i, _):
                _tile(builder, parts, i, values[1], height, lanes.literal_value)

    return types.void(terms, types.intp, rows, lanes), generate


def _tile(builder: Any, terms: list[Any], i: Any, j: Any, height: int, width: int) -> None:
    a, b, bias, floor, gate, out = terms
    zero = ir.VectorType(ir.FloatType(), width)(None)
    start = zero if bias is None else bias.load(i.type(0), j, width)
    sums = [cgutils.alloca_once_value(builder, start) for _ in range(height)]
    with cgutils.for_range(builder, a.length(1)) as k:
        weights = b.load(k.index, j, width)
        for below, total in enumerate(sums):
            add_product(builder, total, a.load(i, k.index, 1, below), weights)
    for below, total in enumerate(sums):
        row = finished(builder, builder.load(total), floor, gate and gate.load(i, j, width, below))
        out.store(row, i, j, below)


@generated
def _transpose_block(_: Any, matrix: Any, out: Any, i: Any, j: Any) -> Any:
    """Interleaving the upper rows with the lower, log2(LANES) times, transposes a square."""
    half = LANES // 2
    halves = [[start + n // 2 + n % 2 * LANES for n in range(LANES)] for start in (0, half)]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        source, target = (Matrix(context, builder, signature.args[n], values[n]) for n in range(2))
        rows = [source.load(values[2], values[3], LANES, below) for below in range(LANES)]
        for _ in range(half.bit_length()):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [shuffle(builder, *pair, order) for pair in pairs for order in halves]
        for below, row in enumerate(rows):
            target.store(row, values[3], values[2], below)

    return types.void(matrix, out, types.intp, types.intp), generate
