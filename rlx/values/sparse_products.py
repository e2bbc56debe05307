"""`products.multiply`, skipping the zeros that ReLU and one-hot inputs leave in its left operand.

The other terms are added in the same order, so the result is the same to the last bit. Bit k of
`bits[w, i]` says that entry [i, w * _WORD + k] of the left operand is not zero.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from rlx.kernels import kernel
from rlx.values.products import multiply
from rlx.values.vector_ir import (
    HAS_AVX512,
    LANES,
    Matrix,
    add_product,
    finished,
    generated,
    operands,
)

_WORD, _VECTOR = 64, ir.VectorType(ir.FloatType(), LANES)
# A strip of columns is so many vectors wide, whose sums fit in the registers. It takes the right
# operand in chunks of so many rows, which stay in the first cache while the left one passes.
_STRIPS = ((16, 32), (8, 64), (6, 64), (4, 64)) if HAS_AVX512 else ((6, 64), (4, 64))
# With fewer weights or fewer zeros, finding the zeros costs more than it saves.
_LEAST_WEIGHTS, _MOST_FILLED = 8192, 0.7
# Rows this long fall on the same few lines of the cache, so a chunk that is used often is copied.
_LONG_ROW, _OFTEN = 512, 32


@kernel
def multiply_rows(
    x: np.ndarray,
    depth: int,
    b: np.ndarray,
    bias: np.ndarray | None,
    floor: np.float32 | None,
    gate: np.ndarray | None,
    out: np.ndarray,
) -> None:
    """The left operand is `x[:, :depth]`, and both `x` and `b` are contiguous."""
    done = 0
    if _is_worthwhile(depth, out.shape[1]):
        bits = np.zeros((-(-depth // _WORD), len(x)), np.uint64)
        whole = depth - depth % LANES
        for i in range(len(x)):
            for k in range(0, whole, LANES):
                bits[k // _WORD, i] |= np.uint64(_nonzero_lanes(x, i, k) << k % _WORD)
            for k in range(whole, depth):
                bits[k // _WORD, i] |= np.uint64((x[i, k] != 0) << k % _WORD)
        done = _sparse_columns((x, b, bias, floor, gate, out), bits, depth)
    multiply(x[:, :depth], b, bias, floor, gate, out, done)


@kernel
def multiply_columns(x: np.ndarray, height: int, b: np.ndarray, out: np.ndarray) -> None:
    """The left operand is `x.T[:height]`, and both `x` and `b` are contiguous."""
    done = 0
    if _is_worthwhile(height, out.shape[1]):
        bits = np.zeros((-(-len(x) // _WORD), height), np.uint64)
        for k in range(len(x)):
            word, bit = np.uint64(k // _WORD), np.uint64(1 << k % _WORD)
            for i in range(height):
                bits[word, i] |= bit if x[k, i] != 0 else np.uint64(0)
        done = _sparse_columns((x.T, b, None, None, None, out), bits, len(x))
    multiply(x.T[:height], b, None, None, None, out, done)


@kernel
def _is_worthwhile(n_in: int, n_out: int) -> bool:
    return n_in * n_out >= _LEAST_WEIGHTS and n_out >= _STRIPS[-1][0] * LANES


@kernel
def _sparse_columns(terms: Any, bits: np.ndarray, depth: int) -> int:
    """Fills as many of the first columns as is worthwhile, and returns how many."""
    filled = 0
    for word in bits.ravel():
        filled += _count_ones(word)
    return _strips(terms, bits, depth) if filled <= _MOST_FILLED * bits.shape[1] * depth else 0


@generated
def _count_ones(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@generated
def _nonzero_lanes(_: Any, x: Any, i: Any, k: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        entries = Matrix(context, builder, x, values[0]).load(values[1], values[2], LANES)
        flags = builder.fcmp_unordered("!=", entries, entries.type(None))
        return builder.bitcast(flags, ir.IntType(LANES))

    return types.uint16(x, types.intp, types.intp), generate


@generated
def _strips(_: Any, terms: Any, bits: Any, depth: Any) -> Any:
    """Covers the columns with strips, widest first. Returns how many it covered."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = operands(context, builder, terms, values[0])
        words, columns = Matrix(context, builder, bits, values[1]), parts[-1].length(1)
        done = columns.type(0)
        room = cgutils.alloca_once(builder, _VECTOR, size=max(v * rows for v, rows in _STRIPS))
        for vectors, rows in _STRIPS:
            width = columns.type(vectors * LANES)
            stop = builder.sub(columns, builder.srem(builder.sub(columns, done), width))
            with (
                cgutils.for_range_slice(builder, done, stop, width) as (j, _),
                cgutils.for_range_slice(builder, j.type(0), values[2], j.type(rows)) as (first, _),
            ):
                chunk = _Chunk(builder, parts, room, (first, j), (rows, vectors), values[2])
                with cgutils.for_range(builder, words.length(1)) as row:
                    word = _marks(builder, words, row.index, first, rows)
                    _add_chunk(builder, parts, chunk, word, row.index)
            done = stop
        return done

    return types.intp(terms, bits, types.intp), generate


class _Chunk:
    """Some rows and vectors of the right operand, from a corner: in place, or copied to `room`."""

    def __init__(
        self, builder: Any, terms: list[Any], room: Any, corner: Any, shape: Any, depth: Any
    ) -> None:
        b, out, (rows, vectors), (first, j) = terms[1], terms[-1], shape, corner
        self.builder, self.first, number = builder, first, first.type
        self.starts = [builder.add(j, number(n * LANES)) for n in range(vectors)]
        left = builder.sub(depth, first)
        self.is_last = builder.icmp_signed("<=", left, number(rows))
        self.origin, self.pitch = (
            b.address(first, j, LANES),
            builder.udiv(b.length(1), number(LANES)),
        )
        is_long = builder.icmp_signed(">=", b.length(1), number(_LONG_ROW))
        copies = builder.and_(is_long, builder.icmp_signed(">=", out.length(0), number(_OFTEN)))
        count = builder.select(copies, builder.select(self.is_last, left, number(rows)), number(0))
        with cgutils.for_range(builder, count) as k:
            for n, vector in enumerate(self.row(k.index)):
                place = builder.add(builder.mul(k.index, number(vectors)), number(n))
                builder.store(vector, builder.gep(room, [place]))
        self.origin = builder.select(copies, room, self.origin)
        self.pitch = builder.select(copies, number(vectors), self.pitch)

    def row(self, k: Any) -> list[Any]:
        builder = self.builder
        start = builder.gep(self.origin, [builder.mul(k, self.pitch)])
        places = (builder.gep(start, [k.type(n)]) for n in range(len(self.starts)))
        return [builder.load(place, align=4) for place in places]


def _marks(builder: Any, bits: Matrix, i: Any, first: Any, rows: int) -> Any:
    word = builder.load(bits.entry(builder.udiv(first, first.type(_WORD)), i))
    word = builder.lshr(word, builder.urem(first, first.type(_WORD)))
    return builder.and_(word, word.type(2**rows - 1))


def _add_chunk(builder: Any, terms: list[Any], chunk: _Chunk, word: Any, i: Any) -> None:
    """Add to row i the chunk's terms that `word` marks."""
    a, _, bias, floor, gate, out = terms
    sums = {j: cgutils.alloca_once_value(builder, _VECTOR(None)) for j in chunk.starts}
    first, origin = chunk.first, i.type(0)
    with builder.if_else(builder.icmp_signed("==", first, origin)) as (begins, goes_on):
        with begins:
            for j, total in sums.items() if bias else ():
                builder.store(bias.load(origin, j, LANES), total)
        with goes_on:
            for j, total in sums.items():
                builder.store(out.load(i, j, LANES), total)

    left = cgutils.alloca_once_value(builder, word)
    with cgutils.for_range(builder, builder.ctpop(word)):
        word = builder.load(left)
        k = builder.cttz(word, cgutils.true_bit)
        builder.store(builder.and_(word, builder.sub(word, word.type(1))), left)
        entry = a.load(i, builder.add(first, k), 1)
        for total, vector in zip(sums.values(), chunk.row(k), strict=True):
            add_product(builder, total, entry, vector)

    with builder.if_then(chunk.is_last):
        for j, total in sums.items():
            row = finished(builder, builder.load(total), floor, gate and gate.load(i, j, LANES))
            builder.store(row, total)
    for j, total in sums.items():
        out.store(builder.load(total), i, j)
