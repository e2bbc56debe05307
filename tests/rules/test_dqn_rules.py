"""Target rules, losses, exploration and schedules on tiny arrays."""

from types import SimpleNamespace

import numpy as np
import pytest

from rlx.rules.exploration import Boltzmann, EpsilonGreedy
from rlx.rules.losses import Huber, Squared
from rlx.rules.schedules import Schedule
from rlx.rules.targets import Double, Max, bootstrap

DRAWS = 40_000


def row(*values):
    return np.array([[values]])


def next_value(rule, q, mask, q_online=None):
    weights = rule(SimpleNamespace(q=q, mask=mask, q_online=q_online))
    return bootstrap(np.zeros(q.shape[:2]), np.ones(q.shape[:2]), weights, q)


def test_max_and_double_choose_among_legal_actions():
    q, q_online, mask = row(1.0, 5.0, np.nan, 9.0), row(3.0, 2.0, 8.0, 9.0), row(1, 1, 0, 0) > 0
    assert next_value(Max(), q, mask) == 5
    assert next_value(Double(), q, mask, q_online) == 1
    assert next_value(Max(), q, mask & False) == 0


@pytest.mark.parametrize("m", [2, 10])
def test_max_overestimates_as_published_and_double_does_not(m):
    q, q_online = np.random.default_rng(0).uniform(-1, 1, (2, 1, DRAWS, m))
    mask = np.ones(q.shape, bool)
    assert next_value(Max(), q, mask).mean() == pytest.approx((m - 1) / (m + 1), abs=0.01)
    assert next_value(Double(), q, mask, q_online).mean() == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("loss", "slopes", "mean_loss"),
    [(Huber([0]), [-0.5, 1.0], (0.125 + 2.5) / 2), (Squared([0]), [-0.5, 3.0], (0.125 + 4.5) / 2)],
)
def test_losses(loss, slopes, mean_loss):
    q = np.array([[[1.0, 9.0], [9.0, 2.0]]])
    gradient, td_error = loss(q, np.array([[0, 1]]), np.array([[1.5, -1]]), np.array([[1, 0.5]]))
    assert td_error.tolist() == [[0.5, -3.0]]
    assert gradient.tolist() == [[[slopes[0] / 2, 0], [0, slopes[1] / 4]]]
    assert loss.diagnostics() == {"loss": mean_loss, "td_error": 1.75, "q": 1.5}


@pytest.mark.parametrize(
    ("exploration", "q", "expected"),
    [
        (EpsilonGreedy([0], 0.0), [2, 2, 1, 9], [0.5, 0.5, 0, 0]),
        (EpsilonGreedy([0], 0.3), [1, 2, 2, 9], [0.1, 0.45, 0.45, 0]),
        (Boltzmann([0], 2.0), 5000 + 2 * np.log([1, 2, 5, 90]), [1 / 8, 2 / 8, 5 / 8, 0]),
        (Boltzmann([0], 0.0), [2, 1, 2, 9], [0.5, 0, 0.5, 0]),
    ],
)
def test_exploration_breaks_ties_evenly_and_stays_legal(exploration, q, expected):
    q, mask = np.tile(np.float64(q), (1, DRAWS, 1)), np.tile([True] * 3 + [False], (1, DRAWS, 1))
    np.testing.assert_allclose(exploration.probabilities(q, mask, 0)[0, 0], expected)
    counts = np.bincount(exploration.choose(q, mask, 0)[0], minlength=4)
    np.testing.assert_allclose(counts / DRAWS, expected, atol=0.01)
    assert counts[3] == 0


@pytest.mark.parametrize("exploration", [EpsilonGreedy([0], 0.0), Boltzmann([0], 1.0)])
def test_diverged_values_still_give_legal_actions(exploration):
    q, mask = np.full((1, 100, 3), np.nan), np.tile([False, True, True], (1, 100, 1))
    assert set(exploration.choose(q, mask, 0)[0]) == {1, 2}


def test_schedules():
    steps = (0, 50, 100, 999)
    assert [Schedule(1, 0.5, 100)(step) for step in steps] == [1, 0.75, 0.5, 0.5]
    decay = Schedule(1, 0.01, 100, "exponential")
    assert [decay(step) for step in steps] == pytest.approx([1, 0.1, 0.01, 0.01])
