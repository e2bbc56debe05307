import numpy as np
import pytest

from rlx.values.products import multiply, transpose
from rlx.values.sparse_products import multiply_columns, multiply_rows

random = np.random.default_rng(0)


def matrix(rows, columns):
    return random.normal(size=(rows, columns)).astype(np.float32)


@pytest.mark.parametrize("columns", [16, 32, 48, 64, 112, 144])
@pytest.mark.parametrize("rows", [1, 4, 7, 8, 13])
def test_a_product_equals_numpys_and_stays_within_its_rows(rows, columns):
    a, b = matrix(9, rows).T[:, :5], matrix(6, columns)
    bias, gate, out = matrix(1, columns), matrix(rows, columns), matrix(rows + 1, columns)
    beyond = out[-1].copy()
    multiply(a, b, bias, np.float32(0), None, out)
    np.testing.assert_allclose(out[:-1], np.maximum(a @ b[:5] + bias, 0), atol=1e-5)
    multiply(a, b, None, None, gate, out)
    np.testing.assert_allclose(out[:-1], a @ b[:5] * (gate > 0), atol=1e-5)
    np.testing.assert_array_equal(out[-1], beyond)


@pytest.mark.parametrize("filled", [0.0, 0.02, 0.5, 1.0])
@pytest.mark.parametrize(
    ("rows", "depth", "columns"), [(1, 256, 256), (33, 500, 64), (70, 84, 128), (35, 70, 560)]
)
def test_skipping_zeros_changes_no_bit(rows, depth, columns, filled):
    x = matrix(rows, depth + 3) * (random.random((rows, depth + 3)) < filled)
    x[0, 0] = np.nan
    b, bias, gate = matrix(depth, columns), matrix(1, columns), matrix(rows, columns)
    for terms in ((b, bias, np.float32(0), None), (b, None, None, gate)):
        whole, skipping = matrix(rows, columns), matrix(rows, columns)
        multiply(x[:, :depth], *terms, whole)
        multiply_rows(x, depth, *terms, skipping)
        np.testing.assert_array_equal(skipping, whole)
    whole, skipping = matrix(depth, columns), matrix(depth, columns)
    multiply(x.T[:depth], gate, None, None, None, whole)
    multiply_columns(x, depth, gate, skipping)
    np.testing.assert_array_equal(skipping, whole)
    np.testing.assert_allclose(skipping, x.T[:depth] @ gate, atol=1e-4)


def test_a_floor_does_not_hide_divergence():
    a, out = matrix(2, 4)[:, :3], matrix(2, 16)
    a[0, 0] = np.nan
    multiply(a, matrix(3, 16), matrix(1, 16), np.float32(0), None, out)
    assert np.isnan(out[0]).all() and np.isfinite(out[1]).all()


def test_a_transpose_equals_numpys():
    source, out = matrix(32, 48), matrix(48, 32)
    transpose(source, out)
    np.testing.assert_array_equal(out, source.T)
