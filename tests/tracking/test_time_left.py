import numpy as np
import pytest

from rlx.tracking.time_left import TimeLeft
from rlx.training.plan import Plan
from rlx.training.reports import Progress, Report


def progress(step, evaluated=0):
    """Of a run whose steps take a second each, in episodes of 50."""
    seeds = {"step": np.array([step]), "iteration": np.zeros(1, int)}
    length = {"length": np.array([50.0])}
    evaluations = length | {"episodes": np.array([evaluated])} if evaluated else {}
    return Progress(Report(seeds, length, {}, evaluations), float(step), *np.zeros((2, 1)))


def test_evaluations_to_come_are_priced_by_the_latest():
    left = TimeLeft(Plan(steps=1000, eval_episodes=4), progress(10), now=10.0)
    left.seconds(progress(90), now=150.0)  # a minute went on compiling
    # One evaluation of 200 steps took 100 s. Eight and the final one are to come.
    assert left.seconds(progress(100, evaluated=4), now=260.0) == pytest.approx(900 + 9 * 100)


def test_a_real_envs_evaluations_count_before_the_first():
    left = TimeLeft(Plan(steps=1000, eval_share=0.5), progress(10), now=10.0)
    assert left.seconds(progress(20), now=20.0) == pytest.approx(980 + 9 * 50 + 20 * 50)
