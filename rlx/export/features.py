"""Linear values as operators. They compute in float64, so that tiles have the same edges."""

from typing import Any

import numpy as np

from rlx.export.graph import Graph, NotExportable, Tensor
from rlx.lifting.features import OwnFeatures
from rlx.values.features.base import Box, Features
from rlx.values.features.discrete import Lookup, OneHot
from rlx.values.features.per_action import PerAction
from rlx.values.features.radial import CoarseCoding, RadialBasis
from rlx.values.features.series import Fourier, Polynomial
from rlx.values.features.tiles import GOLDEN_RATIO, TileCoding


def linear_values(g: Graph, features: Any, matrix: np.ndarray, rows: Tensor) -> Tensor:
    """[B, outputs], for weights [features, outputs]."""
    if type(features) is PerAction:
        return _per_action(g, features, matrix, rows)
    if type(features) in (OneHot, Lookup):
        table = features.rows @ matrix if isinstance(features, Lookup) else matrix
        return g("Gather", table, state_numbers(g, rows, features.categories))
    if type(features) is TileCoding:
        return g.sum(g("Gather", matrix, _tiles(g, features, rows)), axis=1)
    return g("MatMul", _vectors(g, features, rows), matrix)


def state_numbers(g: Graph, rows: Tensor, categories: np.ndarray) -> Tensor:
    strides = np.cumprod([1, *categories[:0:-1]])[::-1].astype(np.float64)
    return g.cast(g.sum(g("Mul", g.cast(rows, np.float64), strides), axis=1), np.int64)


def _per_action(g: Graph, features: PerAction, matrix: np.ndarray, rows: Tensor) -> Tensor:
    obs = g("Slice", rows, [0], [-1], [1])
    blocks = zip(features.sets, np.split(matrix, features.starts[1:-1]), strict=True)
    each = g("Concat", *(linear_values(g, own, block, obs) for own, block in blocks), axis=1)
    return g("GatherElements", each, g.cast(g.columns(rows, [-1]), np.int64), axis=1)


def _tiles(g: Graph, tiles: TileCoding, rows: Tensor) -> Tensor:
    """[B, tilings]."""
    start, per_unit, last = tiles.axes
    place = g.clip(g("Mul", g("Sub", g.cast(rows, np.float64), start), per_unit), 0.0, last)
    cell = g.cast(g("Add", g.reshape(place, 0, 1, -1), tiles.offsets), np.uint64)
    number: Any = np.arange(len(tiles.offsets), dtype=np.uint64)
    for d, count in enumerate(tiles.cells.tolist()):
        factor = np.uint64(count << 16 | 0x9E37 if tiles.hash_into else count)
        number = g("Add", g("Mul", number, factor), g("Gather", cell, d, axis=2))

    def high_half(bits: Tensor) -> Tensor:
        return g("BitShift", bits, np.uint64(32), direction="RIGHT")

    if tiles.hash_into:
        bits = g("Mul", number, GOLDEN_RATIO)
        bits = g("Mul", g("BitwiseXor", bits, high_half(bits)), GOLDEN_RATIO)
        number = high_half(g("Mul", high_half(bits), np.uint64(tiles.hash_into)))
    return g.cast(number, np.int64)


def _vectors(g: Graph, features: Features, rows: Tensor) -> Tensor:
    x = g.cast(rows, np.float64)
    if type(features) is Fourier:
        return g("Cos", g("MatMul", _in_unit_cube(g, x, features.box), features.frequencies.T))
    if type(features) is Polynomial:
        return _monomials(g, _in_unit_cube(g, x, features.box), features)
    if type(features) is RadialBasis:
        return g("Exp", g("Mul", _squared_distances(g, x, features.centres, features.sigma), -0.5))
    if type(features) is CoarseCoding:
        box = features.box
        inside = g.cast(g.cast(g.clip(x, box.low, box.high), np.float32), np.float64)
        distances = _squared_distances(g, inside, features.centres, box.span)
        return g.cast(g("LessOrEqual", distances, features.squared_radius), np.float64)
    if isinstance(features, OwnFeatures) and features.call.tensors:
        from rlx.export.modules import feature_vectors

        return g.cast(feature_vectors(g, features, rows), np.float64)
    raise NotExportable(
        "its features are your own NumPy code, which ONNX cannot hold",
        "Write them in torch, with obs annotated as torch.Tensor, or use rlx.load(DIR) in Python.",
    )


def _in_unit_cube(g: Graph, x: Tensor, box: Box) -> Tensor:
    return g.clip(g("Div", g("Sub", x, box.low), box.span), 0.0, 1.0)


def _monomials(g: Graph, x: Tensor, features: Polynomial) -> Tensor:
    """Each term is a product of columns, of which the first is a constant 1 that pads it."""
    terms: list[list[int]] = [[]]
    for earlier, column in features.recipes[1:].tolist():
        terms.append([*terms[earlier], column + 1])
    degree = max(1, len(terms[-1]))
    factors = np.array([term + [0] * (degree - len(term)) for term in terms])
    columns = g("Pad", g("Sub", g("Mul", x, 2.0), 1.0), [0, 1, 0, 0], 1.0)
    product = g.columns(columns, factors[:, 0])
    for which in factors.T[1:]:
        product = g("Mul", product, g.columns(columns, which))
    return product


def _squared_distances(g: Graph, x: Tensor, centres: np.ndarray, unit: np.ndarray) -> Tensor:
    """[B, 1 + N] for centres [D, N]. The leading zero becomes the constant feature."""
    apart = g("Mul", g("Sub", g.reshape(x, 0, -1, 1), centres), 1.0 / unit[:, None])
    return g("Pad", g.sum(g("Mul", apart, apart), axis=1), [0, 1, 0, 0])
