"""Writing LLVM's vector instructions, for the few loops that Numba cannot keep in registers."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

generated: Any = intrinsic  # its stubs count the typing context as an argument

LANES = 16  # every row that is read or written as vectors is a multiple of this long
HAS_AVX512 = bool(binding.get_host_cpu_features().get("avx512f"))


class Matrix:
    """A 2-D array, as generated code sees it."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self.context, self.builder, self.kind = context, builder, kind
        self.array = context.make_array(kind)(context, builder, value)

    def length(self, axis: int) -> Any:
        return self.builder.extract_value(self.array.shape, axis)

    def entry(self, i: Any, j: Any) -> Any:
        return cgutils.get_item_pointer(self.context, self.builder, self.kind, self.array, [i, j])

    def address(self, i: Any, j: Any, lanes: int, below: int = 0) -> Any:
        entry = self.entry(self.builder.add(i, i.type(below)), j)
        return self.builder.bitcast(entry, ir.VectorType(ir.FloatType(), lanes).as_pointer())

    def load(self, i: Any, j: Any, lanes: int, below: int = 0) -> Any:
        return self.builder.load(self.address(i, j, lanes, below), align=4)

    def store(self, vector: Any, i: Any, j: Any, below: int = 0) -> None:
        self.builder.store(vector, self.address(i, j, vector.type.count, below), align=4)


def _operand(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return Matrix(context, builder, kind, value)
    return None if kind == types.none else value


def shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(order))


def spread(builder: Any, single: Any, lanes: int) -> Any:
    return shuffle(builder, single, single, [0] * lanes)


def operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """A tuple's members: a `Matrix`, a scalar or None each."""
    members = zip(kinds, cgutils.unpack_tuple(builder, values), strict=True)
    return [_operand(context, builder, kind, value) for kind, value in members]


def add_product(builder: Any, total: Any, entry: Any, vector: Any) -> None:
    term = builder.fmul(spread(builder, entry, vector.type.count), vector, flags=["contract"])
    builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)


def finished(builder: Any, sums: Any, floor: Any, gate: Any) -> Any:
    """Raised to the scalar `floor`, and zero where the vector `gate` is not positive."""
    zero = sums.type(None)
    if floor is not None:
        single = builder.bitcast(floor, ir.VectorType(floor.type, 1))
        least = spread(builder, single, sums.type.count)
        sums = builder.select(builder.fcmp_ordered("<", sums, least), least, sums)
    if gate is not None:
        sums = builder.select(builder.fcmp_ordered(">", gate, zero), sums, zero)
    return sums
