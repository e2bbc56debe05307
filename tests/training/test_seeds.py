"""A seed's result depends on its settings alone."""

import pytest

from rlx.tracking.policy_file import load_policies
from tests.support import assert_same_state, read_rows

SHORT = ["trainer.eval_episodes=3", "agent.learning_starts=50", "agent.batch_size=8"]


def outcome(run, seed):
    tables = [read_rows(run, table, seed=seed) for table in ("episodes", "evaluations")]
    assert all(tables)
    return [*tables, load_policies(run.directory, [seed])[1][seed]]


@pytest.mark.parametrize(
    "overrides",
    [
        "trainer.steps=1500 agent=per_dqn value.dueling=true",
        "trainer.episodes=25 env=gym env.id=CartPole-v1 env.num_envs=2 exploration=boltzmann",
        "trainer.steps=200 value=module value._target_=tests.modules.Regularised device=cpu",
    ],
)
def test_a_seed_is_the_same_alone_among_others_and_on_two_workers(train, overrides):
    settings = [*SHORT, *overrides.split()]
    alone = train(*settings, "seed=6")
    together = train(*settings, "seed=3", "seeds=5", "workers=1")
    shared = train(*settings, "seed=3", "seeds=5", "workers=2")
    assert_same_state(outcome(alone, 6), outcome(together, 6))
    assert outcome(together, 5)[0] != outcome(together, 6)[0]
    for name in ("episodes.csv", "evaluations.csv", "diagnostics.csv", "policy.safetensors"):
        assert (together.directory / name).read_bytes() == (shared.directory / name).read_bytes()


@pytest.mark.parametrize("replay", ["rank", "trajectory", "none", "uniform replay.eviction=error"])
def test_no_replay_mixes_seeds(train, replay):
    small = [] if replay == "none" else ["replay.capacity=200"]
    settings = [*SHORT, "trainer.episodes=25", *f"replay={replay}".split(), *small]
    assert_same_state(
        outcome(train(*settings, "seed=2"), 2), outcome(train(*settings, "seeds=3"), 2)
    )


def test_evaluating_and_logging_more_often_changes_nothing(train):
    settings = [*SHORT, "trainer.steps=1000"]
    seldom = train(*settings, "trainer.eval_every=0", "trainer.log_every=1000")
    often = train(*settings, "trainer.eval_every=70", "trainer.log_every=33")
    steps = [int(row["step"]) for row in read_rows(often, "evaluations")]
    assert steps == [*range(70, 1000, 70), 1000]
    assert read_rows(seldom, "episodes") == read_rows(often, "episodes")
    assert seldom.eval_returns == often.eval_returns
