"""Least squares against the textbook's dense formulas."""

import tracemalloc

import numpy as np
import pytest

from rlx.data.collecting import collect
from rlx.fitting import least_squares
from rlx.fitting.least_squares import LeastSquaresTD, LinearRegression
from tests.support import build

GAMMA, RIDGE = 0.9, 1e-2
FEATURES = [
    "features=polynomial features.degree=2",
    "features=tile features.tilings=2 features.tiles=6",
    "features=tile features.tilings=2 features.tiles=4 value.actions=joint",
]


def car(features, steps=300):
    settings = "agent=lspi env=mountain_car env.random_starts=true env.train_max_steps=20"
    parts = build(*settings.split(), "value=linear", *features.split())
    return parts.get("value"), collect(parts.get("env"), 0, steps=steps)


def dense_features(value, obs):
    """[N, A, n], read off the predictions of one weight at a time."""
    columns = []
    for unit in np.eye(value.weights.shape[1]):
        value.weights[0] = unit
        columns.append(value.predict(obs[None])[0])
    return np.stack(columns, axis=2)


@pytest.mark.parametrize("lam", [0, 0.7])
@pytest.mark.parametrize("features", FEATURES)
def test_lstd_solves_the_textbooks_system_for_one_policy_after_another(monkeypatch, features, lam):
    monkeypatch.setattr(least_squares, "_ENTRIES_PER_PIECE", 128)
    value, rows = car(features)
    assert rows.terminated.any() and (rows.ended & ~rows.terminated).any()
    x, x_next = dense_features(value, rows.obs), dense_features(value, rows.next_obs)
    fit, random = LeastSquaresTD(value, rows, GAMMA, RIDGE, lam), np.random.default_rng(0)
    for _ in range(3):
        policy = np.eye(3)[random.integers(3, size=len(rows))]
        matrix, vector, trace = RIDGE * np.eye(x.shape[2]), 0.0, 0.0
        for t, action in enumerate(rows.action):
            carried = t > 0 and not rows.ended[t - 1] and policy[t - 1, action]
            trace = x[t, action] + GAMMA * lam * carried * trace
            following = 0.0 if rows.terminated[t] else GAMMA * policy[t] @ x_next[t]
            matrix += np.outer(trace, x[t, action] - following)
            vector += trace * rows.reward[t]
        fit.iterate(policy, fit.q_next)
        np.testing.assert_allclose(value.weights[0], np.linalg.solve(matrix, vector), atol=1e-7)


@pytest.mark.parametrize("features", FEATURES)
def test_linear_regression_is_ridge_regression(features):
    from sklearn.linear_model import Ridge

    value, rows = car(features)
    x = dense_features(value, rows.obs)[np.arange(len(rows)), rows.action]
    q_next = np.random.default_rng(0).normal(size=(len(rows), 3))
    LinearRegression(value, rows, GAMMA, RIDGE).iterate(np.full(q_next.shape, 1 / 3), q_next)
    target = rows.reward + GAMMA * ~rows.terminated * q_next.mean(axis=1)
    expected = Ridge(RIDGE, fit_intercept=False).fit(x, target).coef_
    np.testing.assert_allclose(value.weights[0], expected, atol=1e-8)


def test_a_million_sparse_features_stay_sparse():
    value, rows = car("features=tile features.tilings=4 features.tiles=300 features.memory=1000000")
    assert value.weights.size > 10**6
    tracemalloc.start()
    fit = LeastSquaresTD(value, rows, GAMMA, 1e-9, 0.0)
    fit.iterate(np.full((len(rows), 3), 1 / 3), fit.q_next)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * value.weights.nbytes
    q = value.predict(rows.obs[None])[0, np.arange(len(rows)), rows.action]
    assert q[rows.terminated] == pytest.approx(-1, abs=1e-3)
