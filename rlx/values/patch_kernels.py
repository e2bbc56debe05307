"""One matrix product for all passes of a convolution, which reads its patches where they lie.

Entry (i, k) of the left matrix is `a[rows[i] + terms[k]]`. With pixels as rows and a patch's
offsets as terms that is a convolution; with the two swapped, it is the weights' gradient.
A bfloat16 is held as a uint16. Its products go two terms at a time, and are summed in float32.
Threads share out whole sums, so their number changes no result.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import prange, types
from numba.core import cgutils

from rlx.kernels import kernel, threaded_kernel
from rlx.values.fused_kernels import adam_step
from rlx.values.vector_ir import HAS_AVX512, LANES, generated, spread

HAS_BF16 = bool(binding.get_host_cpu_features().get("avx512bf16"))
# A tile of sums must fit in the registers, and a block of its operands in the nearest caches.
_WIDE, _MIDDLE, _TALL = (4, 2, 8) if HAS_AVX512 else (1, 1, 4)
_BLOCK_ROWS, _BLOCK_TERMS, _SHORT_SUM = 96, 288, 32
_CHUNK = 16_384


@threaded_kernel
def product(
    a: np.ndarray,
    rows: np.ndarray,
    terms: np.ndarray,
    b: np.ndarray,
    bias: np.ndarray,
    floor: np.float32,
    out: np.ndarray,
    out_rows: np.ndarray,
    out_columns: np.ndarray,
    grain: int,
    threads: int,
) -> None:
    """`out = max(a @ b + bias, floor)`; with an empty bias, it adds to `out`.

    Vector j of row i lies at `out[out_rows[i] + out_columns[j]]`. Those may overlap within each
    run of `grain` rows. In bfloat16, a term names two neighbours, and a word of `b` holds a pair.
    """
    n, vectors = len(rows), len(out_columns)
    across = threads if n < b.shape[1] and len(bias) > 0 else 1  # the threads that split columns
    for part in prange(threads):
        top, bottom = _share(n, grain, np.int64(part) // across, threads // across)
        left, right = _share(vectors, _WIDE, np.int64(part) % across, across)
        area = top, bottom, left, right
        _blocks(a, rows, terms, b, bias, floor, out, out_rows, out_columns, area)


@kernel
def _share(count: int, grain: int, part: Any, parts: int) -> tuple[int, int]:
    size = -(-count // (grain * parts)) * grain
    return min(part * size, count), min((part + 1) * size, count)


@kernel
def _blocks(
    a: np.ndarray,
    rows: np.ndarray,
    terms: np.ndarray,
    b: np.ndarray,
    bias: np.ndarray,
    floor: np.float32,
    out: np.ndarray,
    out_rows: np.ndarray,
    out_columns: np.ndarray,
    area: tuple[int, int, int, int],
) -> None:
    arrays, (top, bottom, left, right) = (a, rows, terms, b, bias, out, out_rows, out_columns), area
    # A large matrix that is touched only once is best read or written in order.
    depth = len(terms) if len(terms) < 2 * _BLOCK_TERMS else _BLOCK_TERMS
    height = _TALL if len(terms) <= _SHORT_SUM else _BLOCK_ROWS
    for k in range(0, len(terms), depth):
        k_stop, adds = min(k + depth, len(terms)), k > 0 or len(bias) == 0
        least = floor if k_stop == len(terms) else np.float32(-np.inf)
        for i in range(top, bottom, height):
            block, j = (i, min(i + height, bottom), k, k_stop, adds, least), left
            while j + _WIDE <= right:
                _column_of_tiles(arrays, block, j, 4, _WIDE)
                j += _WIDE
            while j + _MIDDLE <= right:
                _column_of_tiles(arrays, block, j, _TALL, _MIDDLE)
                j += _MIDDLE
            if j < right:
                _column_of_tiles(arrays, block, j, _TALL, 1)


@generated(prefer_literal=True)
def _column_of_tiles(_: Any, arrays: Any, block: Any, j: Any, height: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        parts = zip(arrays, cgutils.unpack_tuple(builder, values[0]), strict=True)
        made = [context.make_array(kind)(context, builder, value) for kind, value in parts]
        top, bottom, *rest = cgutils.unpack_tuple(builder, values[1])
        tall = top.type(height.literal_value)
        tiled = builder.sub(bottom, builder.srem(builder.sub(bottom, top), tall))
        for start, stop, rows in ((top, tiled, height.literal_value), (tiled, bottom, 1)):
            with cgutils.for_range_slice(builder, start, stop, top.type(rows)) as (i, _):
                _tile(builder, made, i, values[2], (rows, width.literal_value), *rest)

    return types.void(arrays, block, types.intp, height, width), generate


def _tile(
    builder: Any, arrays: list[Any], i: Any, j: Any, shape: tuple[int, int], *block: Any
) -> None:
    """Sum `shape` rows and vectors in registers."""
    a, rows, terms, b, bias, out, out_rows, out_columns = (array.data for array in arrays)
    first, stop, adds, floor = block
    floats, paired = ir.VectorType(ir.FloatType(), LANES), a.type.pointee != ir.FloatType()

    def at(pointer: Any, index: Any, more: int = 0) -> Any:
        return builder.gep(builder.gep(pointer, [index]), [index.type(more)])

    def load(pointer: Any, lanes: int = LANES) -> Any:
        vector = ir.VectorType(ir.FloatType(), lanes)
        return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=2)

    places = list(np.ndindex(shape))
    sums = {place: cgutils.alloca_once_value(builder, floats(None)) for place in places}
    starts = [at(a, builder.load(at(rows, i, r))) for r in range(shape[0])]
    column, stride = builder.mul(j, j.type(LANES)), builder.extract_value(arrays[3].shape, 1)
    with cgutils.for_range_slice(builder, first, stop, first.type(1)) as (k, _):
        term, line = builder.load(at(terms, k)), builder.add(builder.mul(k, stride), column)
        right = [load(at(b, line, v * LANES)) for v in range(shape[1])]
        left = [spread(builder, load(at(start, term), 1), LANES) for start in starts]
        for (r, v), total in sums.items():
            added = _multiply_add(builder, builder.load(total), left[r], right[v], paired)
            builder.store(added, total)
    least = spread(builder, builder.bitcast(floor, ir.VectorType(floor.type, 1)), LANES)
    for (r, v), total in sums.items():
        place = at(at(out, builder.load(at(out_rows, i, r))), builder.load(at(out_columns, j, v)))
        before = load(builder.select(adds, place, at(bias, column, v * LANES)))
        row = builder.fadd(builder.load(total), before)
        row = builder.select(builder.fcmp_ordered("<", row, least), least, row)
        builder.store(row, builder.bitcast(place, floats.as_pointer()), align=4)


class _BFloat(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"


_PAIRS = ir.VectorType(_BFloat(), 2 * LANES)


def _multiply_add(builder: Any, total: Any, left: Any, right: Any, paired: bool) -> Any:
    if not paired:
        return builder.fadd(
            total, builder.fmul(left, right, flags=["contract"]), flags=["contract"]
        )
    kind = ir.FunctionType(total.type, [total.type, _PAIRS, _PAIRS])
    dot = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512bf16.dpbf16ps.512")
    return builder.call(dot, [total, *(builder.bitcast(x, _PAIRS) for x in (right, left))])


@kernel
def _bf16(value: np.float32) -> np.uint32:
    """The upper half of its bits, rounded to the nearest, with ties to even."""
    bits = np.float32(value).view(np.uint32)
    return np.uint32(bits + np.uint32(0x7FFF) + ((bits >> np.uint32(16)) & np.uint32(1))) >> 16


@threaded_kernel
def convert(values: np.ndarray, scale: np.float32, out: np.ndarray) -> None:
    """Scale into float32, or into bfloat16 if `out` is uint16."""
    for chunk in prange(-(-len(values) // _CHUNK)):
        part = slice(chunk * _CHUNK, (chunk + 1) * _CHUNK)
        _convert(values[part], scale, out[part])


@kernel
def _convert(values: np.ndarray, scale: np.float32, out: np.ndarray) -> None:
    for i in range(len(values)):
        if isinstance(out[0], np.uint16):
            out[i] = _bf16(np.float32(values[i]) * scale)
        else:
            out[i] = np.float32(values[i]) * scale


@threaded_kernel
def pair_rows(matrix: np.ndarray, pairs: np.ndarray, out: np.ndarray) -> None:
    """Words of two bfloat16, from the two rows named in each of `pairs`. Row -1 is zeros."""
    for i in prange(len(pairs)):
        low, high, words = matrix[pairs[i, 0]], matrix[pairs[i, 1]], out[i]
        kept = np.uint32(0xFFFFFFFF if pairs[i, 1] >= 0 else 0xFFFF)
        for j in range(len(words)):
            words[j] = (_bf16(low[j]) | _bf16(high[j]) << 16) & kept


@threaded_kernel
def pair_samples(samples: np.ndarray, out: np.ndarray) -> None:
    """Interleave each two rows of bfloat16, so that a sum over samples can take both at once."""
    for i in prange(len(out)):
        low, high, words = samples[2 * i], samples[2 * i + 1], out[i]
        for j in range(len(words)):
            words[j] = np.uint32(low[j]) | np.uint32(high[j]) << 16


@threaded_kernel
def close_gates(slopes: np.ndarray, outputs: np.ndarray) -> None:
    """Run gradients [B, n] back through the ReLUs that gave `outputs`."""
    for i in prange(len(slopes)):
        row, gates = slopes[i], outputs[i]
        for j in range(len(row)):
            row[j] = row[j] if gates[j] > 0 else np.float32(0.0)


@threaded_kernel
def adam(
    weights: np.ndarray,
    slopes: np.ndarray,
    moments: np.ndarray,
    count: int,
    clip: np.float32,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> None:
    for chunk in prange(-(-len(weights) // _CHUNK)):
        part = slice(chunk * _CHUNK, (chunk + 1) * _CHUNK)
        arrays = weights[part], slopes[part], moments[0][part], moments[1][part]
        adam_step(arrays, count, clip, lr, beta1, beta2, eps)
