import math

import numpy as np
import pytest
from scipy import stats

from rlx.analysis import statistics

approx = pytest.approx


@pytest.fixture
def random():
    return np.random.default_rng(0)


def by_seed(scores, first=0):
    return dict(enumerate(scores, first))


def test_cases_worked_on_paper():
    # The deviation of 1..5 is sqrt(2.5), and Student's t with 4 degrees is 2.776.
    assert statistics.mean(np.arange(1, 6)) == approx((3, 1.037, 4.963), abs=1e-3)
    # The middle half is 3..6. Winsorised: 3 3 3 4 5 6 6 6, whose squares sum to 14; t(3) is 3.182.
    arm = 3.182 * math.sqrt(14 / (4 * 3))
    scores = np.array([-90, 2, 3, 4, 5, 6, 7, 800])
    assert statistics.iqm(scores) == approx((4.5, 4.5 - arm, 4.5 + arm), abs=1e-3)
    # Of nine pairs, six are won and two are tied.
    assert statistics.improvement(np.array([2, 3, 4]), np.array([1, 2, 3])).value == approx(7 / 9)
    # Arms of 3 and 4 below, and of 5 and 12 above.
    assert statistics.average(np.array([[0, -3, 5], [2, -2, 14]])) == approx([1, -1.5, 7.5])


@pytest.mark.parametrize("count", [3, 4, 7, 10, 33])
def test_estimates_agree_with_scipy(random, count):
    first, second = random.lognormal(size=(2, count)).round(1 + (count < 5))
    assert statistics.mean(first)[1:] == approx(stats.ttest_1samp(first, 0).confidence_interval())
    band = statistics.mean_band(np.stack([first, second], axis=1))
    assert np.transpose(band)[1] == approx(statistics.mean(second))

    yuen = stats.ttest_ind(first, np.zeros(count), equal_var=False, trim=0.25)
    assert statistics.iqm(first) == approx(
        (stats.trim_mean(first, 0.25), *yuen.confidence_interval())
    )
    pooled = stats.trim_mean(np.concatenate([first, second]), 0.25)
    assert statistics.pooled_iqm([first, second]).value == approx(pooled)

    wins = stats.mannwhitneyu(first, second).statistic
    assert statistics.improvement(first, second).value == approx(wins / count**2)

    wilson = stats.binomtest(int((first >= 1).sum()), count).proportion_ci(method="wilson")
    assert statistics.profile([first], np.array([1.0]))[1:, 0] == approx(wilson)


def test_a_contrast_is_paired_only_when_the_seeds_match(random):
    first, second = random.normal(size=(2, 8)) * [[1], [3]]
    paired = statistics.contrast([(1, by_seed(first)), (-1, by_seed(second))])
    assert paired[1:] == approx(stats.ttest_rel(first, second).confidence_interval())
    apart = statistics.contrast([(1, by_seed(first)), (-1, by_seed(second[:5], first=100))])
    welch = stats.ttest_ind(first, second[:5], equal_var=False)
    assert apart[1:] == approx(welch.confidence_interval())


def test_an_env_with_more_seeds_weighs_no_more():
    assert statistics.pooled_iqm([np.zeros(4), np.ones(36)]).value == approx(0.5)


def test_winning_every_pair_leaves_doubt():
    value, low, high = statistics.improvement(np.arange(5) + 10, np.arange(5))
    assert (value, high) == (1, 1)
    assert 0.5 < low < 0.8


def test_two_seeds_give_no_interval():
    two, many = np.array([1.0, 2.0]), np.arange(9.0)
    for _, low, high in (
        statistics.mean(two),
        statistics.iqm(two),
        statistics.mean_band(two[:, None]),
        statistics.improvement(many, two),
        statistics.contrast([(1, by_seed(two)), (-1, by_seed(many))]),
        statistics.pooled_iqm([two, many]),
        statistics.profile([two, many], two),
    ):
        assert np.isnan([low, high]).all()


@pytest.mark.parametrize(
    ("estimate", "truth", "trials", "least", "most"),
    [
        (lambda a, b: statistics.mean(a), 0, 5000, 0.93, 0.97),
        (lambda a, b: statistics.iqm(a), 0, 5000, 0.93, 0.97),
        (lambda a, b: statistics.improvement(a + 1, b), stats.norm.cdf(0.5**0.5), 3000, 0.93, 0.98),
        (lambda a, b: statistics.pooled_iqm([a - 1, b + 1]), 0, 500, 0.92, 0.99),
    ],
    ids=["mean", "iqm", "improvement", "pooled_iqm"],
)
def test_coverage_at_ten_normal_seeds(random, estimate, truth, trials, least, most):
    _, low, high = np.transpose([estimate(*pair) for pair in random.normal(size=(trials, 2, 10))])
    assert least <= np.mean((low <= truth) & (truth <= high)) <= most
