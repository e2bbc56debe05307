import numpy as np
import pytest

import rlx
from rlx import UsageError
from tests.resuming import policies
from tests.support import assert_same_state, build

BRIEF = ["trainer.eval_episodes=0", "workers=1"]
DQN = ["trainer.steps=200", "agent.learning_starts=50", *BRIEF]
OBS = np.float32([0.1, -0.2, 0.03, 0.4])


def start_from(run):
    return f"init_from='{run.directory}'"


@pytest.mark.parametrize("backend", ["fused", "torch"])
def test_each_seed_and_its_target_network_start_as_a_policy_of_the_source(train, backend):
    source = train(*DQN, "seed=3", "seeds=2")
    agent = build(start_from(source), "seed=3", "seeds=3", f"value.backend={backend}").get("agent")
    expected = [rlx.load(source, seed).q_values(OBS) for seed in (3, 4, 3)]
    for network in (agent.value, agent.target_value):
        q = network.predict(np.tile(OBS, (3, 1, 1)))[:, 0]
        np.testing.assert_allclose(q, expected, rtol=1e-5)


def test_the_input_scaling_carries_on_and_loading_needs_no_source(train, tmp_path):
    source = train(*DQN)
    before = rlx.load(source).value.policy_arrays(0)
    run = train(start_from(source), "trainer.steps=2", *BRIEF)
    source.directory.rename(tmp_path / "gone")
    after = rlx.load(run).value.policy_arrays(0)
    assert after["inputs.count"] == 202
    np.testing.assert_allclose(after["inputs.scale"], before["inputs.scale"], rtol=0.05)
    assert_same_state(after["network.output.weight"], before["network.output.weight"])


def test_a_learner_keeps_the_optimal_policy_that_it_starts_from(train):
    solved = train("agent=value_iteration", "env=cliff_walking")
    settings = ["agent=double_q_learning", "env=cliff_walking", "trainer.episodes=3", "seeds=2"]
    assert train(*settings, start_from(solved)).eval_returns == [-13, -13]
    assert max(train(*settings).eval_returns) < -13


@pytest.mark.parametrize(
    ("source", "then", "message"),
    [
        ("", "env=acrobot", "other observations or actions"),
        ("value.hidden=[8]", "", r"(?s)is \(8,\) there and \(64,\) here.*value.hidden=\[8\]"),
        ("value.scaling=none", "", "value.scaling is none there and running here"),
        ("agent=sarsa", "agent=sarsa features.low=[-1,-1,-1,-1]", "features.low is"),
        ("", "agent=nfq", "init_from would have no effect"),
        (
            "agent=sarsa features=polynomial optimizer.lr=1e300",
            "agent=sarsa features=polynomial",
            "diverged",
        ),
    ],
)
def test_a_source_that_does_not_fit_is_refused(train, source, then, message):
    run = train(*source.split(), "trainer.steps=20", *BRIEF)
    with pytest.raises(UsageError, match=message):
        build(start_from(run), *then.split())


def test_a_checkpoint_needs_no_source(train, tmp_path):
    source = train(*DQN)
    short, long = (train(start_from(source), *DQN, f"trainer.steps={n}") for n in (100, 200))
    source.directory.rename(tmp_path / "gone")
    assert_same_state(policies(rlx.resume(short, "trainer.steps=200")), policies(long))


def test_a_missing_source_is_refused():
    with pytest.raises(UsageError, match="init_from: nowhere has no summary"):
        build("init_from=nowhere")
