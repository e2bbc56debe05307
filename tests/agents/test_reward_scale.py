import numpy as np
import pytest

import rlx
from rlx.values.reward_scale import Rescaled
from tests.simulators import custom
from tests.support import build

CORRIDOR = [*custom("Toll"), "trainer.steps=3000", "agent.gamma=0.5", "agent.n_step=1"]
CORRIDOR += ["agent.learning_starts=50", "agent.target_every=50", "trainer.eval_every=0"]


def test_the_scale_leaves_ordinary_rewards_alone_and_follows_the_largest():
    value, seen = Rescaled(build().get("value"), 2, "auto"), []
    for reward in (0.0, -2e-3, 1e-6, 1.0, -100.0, 7e5, 3.0):
        value.observe(np.full((2, 1), reward), np.array([True, False]))
        seen.append(value.scale[0])
    assert seen == pytest.approx([1, 1e3, 1e3, 1, 1, 1e-6, 1e-6]) and value.scale[1] == 1


@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_by_default_values_of_any_size_are_learned_and_given_in_the_envs_units(train, factor):
    run = train(*CORRIDOR, f"env.kwargs.pay={factor}")
    expected = factor * np.array([0.75, 1.75])
    np.testing.assert_allclose(rlx.load(run).q_values(-1), expected, rtol=0.02)
    if factor > 1:
        unscaled = train(*CORRIDOR, f"env.kwargs.pay={factor}", "agent.reward_scale=1")
        assert rlx.load(unscaled).q_values(-1).max() < expected.min() / 2

    source = f"init_from='{run.directory}'"
    carried = train(*custom("Toll"), "trainer.steps=9", source)  # though its rewards are 1
    np.testing.assert_allclose(rlx.load(carried).q_values(-1), expected, rtol=0.02)
    with pytest.raises(rlx.UsageError, match="its rewards were scaled by"):
        build(*custom("Toll"), "agent.reward_scale=1", source)
