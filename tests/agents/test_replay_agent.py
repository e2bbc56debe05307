"""The replay agent on envs whose Q-values are known."""

import numpy as np
import pytest

import rlx
from rlx.training.trainer import Trainer
from tests.probes import Nested, probe
from tests.support import build

QUICK = [
    "value=mlp",
    "value.hidden=[16]",
    "trainer.steps=2500",
    "trainer.eval_every=0",
    "trainer.eval_episodes=2",
    "agent.gamma=0.5",
    "agent.n_step=1",
    "agent.batch_size=16",
    "agent.learning_starts=20",
    "agent.train_every=1",
    "optimizer.lr={start:0.02,end:0,steps:2500}",
]
RANDOM = "exploration.epsilon=1"


@pytest.mark.parametrize(
    "parts",
    [
        "agent=dqn",
        "agent=double_dqn agent.target_network=soft",
        "agent=dueling_dqn agent.target_network=none loss=huber",
        "agent=per_dqn replay.capacity=100",
        "replay=rank replay.capacity=100 env.num_envs=3",
        "replay=trajectory replay.capacity=100 env.num_envs=2",
        "replay=none",
        "value.backend=torch",
    ],
)
def test_discounted_values_end_with_the_episode(train, parts):
    policy = rlx.load(train(*probe("Corridor"), *QUICK, RANDOM, *parts.split()))
    learned = [policy.q_values(state) for state in (-1, 0, 1)]
    np.testing.assert_allclose(learned, [[0.75, 1.75], [0.5, 1.5], [0, 1]], atol=0.03)
    assert policy.act(-1) == 6


def test_n_step_returns_follow_the_behaviour_for_n_steps(train):
    run = train(*probe("Corridor"), *QUICK, RANDOM, "agent.n_step=2", "seeds=4")
    policies = [rlx.load(run, seed) for seed in range(4)]
    learned = np.mean([[policy.q_values(s)[1] for s in (-1, 0, 1)] for policy in policies], axis=0)
    # The second reward is a random action's 0.5; only then comes the greedy value, 1.
    np.testing.assert_allclose(learned, [1 + 0.25 + 0.25, 1 + 0.25, 1], atol=0.03)


@pytest.mark.parametrize(
    "limit",
    [
        "env.max_steps=2",
        "env.kwargs.truncate_at=2",
        "env.max_steps=4 agent.n_step=3 env.num_envs=2 replay=prioritized",
    ],
)
def test_a_time_limit_bootstraps_from_the_true_successor(train, limit):
    # A terminal limit would give Q(1) = 1, and a bootstrap from the next episode 4/3.
    policy = rlx.load(train(*probe("Endless"), *QUICK, *limit.split()))
    np.testing.assert_allclose([policy.q_values([0]), policy.q_values([1])], [[1], [2]], atol=0.03)


@pytest.mark.parametrize("parts", [f"target=max {RANDOM}", "target=double exploration=boltzmann"])
def test_illegal_actions_are_neither_taken_nor_bootstrapped_from(train, parts):
    policy = rlx.load(train(*probe("Forbidden"), *QUICK, *parts.split()))
    np.testing.assert_allclose(policy.q_values(0), [0, 1], atol=0.03)
    assert (policy.act(0), policy.act(0, mask=[1, 0])) == (1, 0)


def test_nested_observations_and_multi_part_actions(train):
    run = train(*probe("Nested"), *QUICK, RANDOM, "value.hidden=[32]")
    assert run.eval_returns == [1.0]
    policy = rlx.load(run)
    for answer in np.ndindex(2, 3):
        assert tuple(policy.act(Nested.show(answer))) == answer


def trainer_for(*overrides):
    parts = build(*overrides)
    task = parts.get("env")
    envs = task.make(parts.get("seeds"), "train", task.num_envs, task.max_steps)
    return Trainer(parts.get("agent"), envs)


@pytest.mark.parametrize("num_envs", [1, 3, 12])
def test_periods_count_steps_whatever_the_number_of_envs(num_envs):
    trainer = trainer_for(
        f"env.num_envs={num_envs}",
        "agent.learning_starts=101",
        "agent.train_every=5",
        "agent.updates=2",
        "agent.target_every=70",
    )
    agent, updates_at_sync = trainer.agent, []
    agent.target_value.follow = lambda *_: updates_at_sync.append(agent.updates[0])
    trainer.interact(300)
    assert agent.updates[0] == 2 * 40
    assert updates_at_sync == [0, 2 * 8, 2 * 22, 2 * 36]


def test_target_networks_are_frozen_or_blended():
    common = ["agent.learning_starts=50", "agent.train_every=50"]
    frozen = trainer_for(*common, "agent.target_every=100")
    soft = trainer_for(*common, "agent.target_network=soft", "agent.tau=0.25")
    start = frozen.agent.value.parameters.copy()
    frozen.interact(99)
    soft.interact(99)
    moved = frozen.agent.value.parameters
    assert not np.array_equal(moved, start)
    np.testing.assert_array_equal(frozen.agent.target_value.parameters, start)
    blended = 0.75 * start + 0.25 * moved
    np.testing.assert_allclose(soft.agent.target_value.parameters, blended, atol=1e-7)
    frozen.interact(100)
    np.testing.assert_array_equal(frozen.agent.target_value.parameters, moved)
