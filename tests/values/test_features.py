import math
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from rlx.errors import UsageError
from rlx.spaces import Field, Spaces
from rlx.values.features.auto import auto_features
from rlx.values.features.discrete import Lookup, OneHot
from rlx.values.features.radial import CoarseCoding, RadialBasis
from rlx.values.features.series import Fourier, Polynomial
from rlx.values.features.tiles import TileCoding, aggregation


def box(low, high, discrete=False):
    return Spaces((Field.between(np.array(low), np.array(high), discrete),), (0, 1))


PLANE, GRID = box([-1.0, 0.0], [3.0, 1.0]), box([5, 0], [7, 3], discrete=True)
POINTS = np.random.default_rng(0).uniform(PLANE.low, PLANE.high, (200, 2)).astype(np.float32)
UNIT = (POINTS - PLANE.low) / (PLANE.high - PLANE.low)
CELLS = np.array(list(np.ndindex(3, 4)))
BOUNDED = [TileCoding, aggregation, CoarseCoding, RadialBasis, Polynomial, Fourier]


def dense(features, points):
    positions, values = features(np.array([points], np.float32))
    vectors = np.zeros((len(points), features.size))
    np.add.at(vectors, (np.arange(len(points))[:, None], positions[0]), values[0])
    return vectors


@pytest.mark.parametrize("kind", [OneHot, auto_features, aggregation])
def test_discrete_observations_are_numbered_like_an_array(kind):
    assert_array_equal(dense(kind(GRID), CELLS), np.eye(12))


def test_aggregation_is_a_histogram():
    counts, *_ = np.histogram2d(*POINTS.T, bins=(4, 3), range=[(-1, 3), (0, 1)])
    assert_array_equal(dense(aggregation(PLANE, [4, 3]), POINTS).sum(axis=0), counts.ravel())


def test_aggregation_groups_discrete_states_evenly():
    vectors = dense(aggregation(box(1, 1000, discrete=True), 10), np.arange(1000)[:, None])
    assert_array_equal(vectors.argmax(axis=1), np.arange(1000) // 100)


def test_points_share_the_tiles_that_asymmetric_offsets_predict():
    vectors = dense(TileCoding(PLANE, tilings=8, tiles=4), POINTS)
    shared = np.zeros((len(POINTS), len(POINTS)))
    for tiling in range(8):
        cell = np.floor(4 * UNIT + np.array([1, 3]) * tiling / 8)
        shared += (cell[:, None] == cell).all(axis=2)
    assert_array_equal(vectors @ vectors.T, shared)


@pytest.mark.parametrize("dimensions", [6, 100])
def test_hashing_spreads_tiles_evenly_and_keeps_every_dimension(dimensions):
    features = TileCoding(box([0.0] * dimensions, [1.0] * dimensions), tiles=7, memory=64)
    points = np.random.default_rng(0).random((2000, dimensions))
    vectors = dense(features, points)
    assert features.size == 64
    assert_allclose(vectors.sum(axis=0), 2000 * 8 / 64, rtol=0.25)
    for d in (0, dimensions - 1):
        moved = points.copy()
        moved[:, d] = (moved[:, d] + 0.5) % 1
        assert (dense(features, moved) != vectors).any(axis=1).all()


@pytest.mark.parametrize("kind", [kind for kind in BOUNDED if kind is not RadialBasis])
def test_values_outside_the_bounds_count_as_on_them(kind):
    outside, edge = [[-9e9, 3e38], [3.5, -0.1]], [[-1.0, 1.0], [3.0, 0.0]]
    assert_array_equal(dense(kind(PLANE), outside), dense(kind(PLANE), edge))


def test_radial_basis_functions_are_gaussians_on_a_grid():
    centres = [(x, y) for x in (-1, 1, 3) for y in (0, 1)]
    gaussians = np.exp(-0.5 * cdist(POINTS, centres, "seuclidean", V=[4.0, 0.25]) ** 2)
    vectors = dense(RadialBasis(PLANE, centres=[3, 2], sigma=[2.0, 0.5]), POINTS)
    assert_allclose(vectors, np.c_[np.ones(len(POINTS)), gaussians])


def test_coarse_coding_is_binary_and_local():
    vectors = dense(CoarseCoding(PLANE, fields=400, overlap=0.1), POINTS)[:, 1:]
    shared, distance = vectors @ vectors.T, cdist(UNIT, UNIT)
    assert set(np.unique(vectors)) == {0, 1}
    assert vectors.mean() == pytest.approx(0.1, rel=0.15)
    assert shared[distance < 0.05].min() > 0 and shared[distance > 0.5].max() == 0


def test_polynomial_terms():
    x, y = (2 * UNIT - 1).T
    terms = np.array([x**0, x, y, x * x, x * y, y * y]).T
    assert_allclose(dense(Polynomial(PLANE, degree=2), POINTS), terms, atol=1e-12)


@pytest.mark.parametrize(("coupling", "size"), [(None, 9), (1, 5)])
def test_fourier_terms(coupling, size):
    orders = [c for c in np.ndindex(3, 3) if np.count_nonzero(c) <= (coupling or 2)]
    terms = np.cos(math.pi * UNIT @ np.transpose(orders))
    vectors = dense(Fourier(PLANE, order=2, coupling=coupling), POINTS)
    assert vectors.shape[1] == size
    assert_allclose(np.sort(vectors), np.sort(terms), atol=1e-12)


@pytest.mark.parametrize("kind", BOUNDED)
def test_unit_weights_and_the_typical_norm(kind):
    features = kind(PLANE)
    vectors = dense(features, POINTS)
    assert_allclose(vectors @ features.unit_weights(), 1.0)
    assert features.squared_norm == pytest.approx((vectors**2).sum(axis=1).mean(), rel=0.1)


@pytest.mark.parametrize("kind", [*BOUNDED, auto_features])
def test_unbounded_dimensions_are_named_with_the_keys_to_set(kind):
    spaces = box([0.0, -np.inf, 0.0, -3.4e38], [1.0, 1.0, 1.0, 3.4e38])
    with pytest.raises(UsageError, match=r"(?s)dimensions 1, 3 .*features\.low.*features\.high"):
        kind(spaces)
    assert kind(spaces, low=[None, 0, None, 0], high=[None, None, None, 1]).size > 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (partial(TileCoding, PLANE, low=[0.0]), "features.low has 1 entries for 2"),
        (partial(TileCoding, PLANE, low=[4.0, 0.0]), "above features.high in dimensions 0"),
        (partial(TileCoding, PLANE, tiles=[2, 2, 2]), "features.tiles has 3 entries"),
        (partial(OneHot, PLANE), "needs discrete observations"),
        (partial(Lookup, GRID, [[1.0]]), "needs 12 lists"),
        (partial(Fourier, box([0.0] * 30, [1.0] * 30)), "more than 100,000 features"),
        (partial(aggregation, box([0.0] * 30, [1.0] * 30)), "more than 268,435,456 features"),
    ],
)
def test_bad_settings(make, message):
    with pytest.raises(UsageError, match=message):
        make()
