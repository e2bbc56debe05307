"""Fitted-Q evaluation against returns known from elsewhere."""

import numpy as np
import pytest

from rlx.data.collecting import collect
from rlx.data.estimates import FittedEvaluation
from rlx.mdp.exact import policy_q
from tests.support import build


@pytest.mark.parametrize("action", [0, 1])
def test_a_policy_that_the_log_never_follows_gets_its_true_value(action):
    task = build("agent=lspi", "env=lspi_chain", "env.max_steps=5").get("env")
    evaluation = FittedEvaluation(collect(task, 0, steps=20_000), task.spaces, 0.9)
    q = np.tile(np.eye(2)[action], (len(evaluation.asked), 1))
    exact = policy_q(task.model, q[:20], 0.9)[:, action].mean()
    assert evaluation.discounted_return(q) == pytest.approx(exact, rel=0.05)


def test_continuous_policies_are_told_apart():
    """Pushing left topples the pole in about 9.4 steps; following its fall keeps it up."""
    task = build("env=cartpole").get("env")
    evaluation = FittedEvaluation(collect(task, 0, steps=10_000), task.spaces, 0.95)
    falling = evaluation.asked[:, 2] + 0.3 * evaluation.asked[:, 3]
    left, following = (np.column_stack([0 * falling, x]) for x in (0 * falling - 1, falling))
    assert evaluation.discounted_return(left) == pytest.approx((1 - 0.95**9.4) / 0.05, rel=0.1)
    assert evaluation.discounted_return(following) == pytest.approx(20, rel=0.1)
