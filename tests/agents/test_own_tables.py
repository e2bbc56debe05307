"""Online agents on tasks that nobody tuned them for: defaults, and runs that could not finish."""

import pytest

import rlx
from rlx.errors import UsageError
from rlx.experiment.checks import check_jobs
from rlx.experiment.jobs import compose_jobs
from rlx.experiment.memory import total_memory
from tests.support import build, read_rows

MAZE = ["env=grid", "env.kwargs.map='S..#..../.#.#.##./.#...H../.CCC.#.G'", "env.kwargs.slip=0.1"]


@pytest.mark.parametrize("agent", ["q_learning", "sarsa", "monte_carlo"])
def test_the_defaults_solve_a_slippery_maze(train, agent):
    scoring = ["seeds=3", "trainer.eval_every=0", "trainer.eval_episodes=500"]
    best = train("agent=value_iteration", *MAZE, *scoring).score.value
    run = train(f"agent={agent}", *MAZE, *scoring, "tuned.steps=200000")
    assert min(run.eval_returns) > best - 8


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("env=taxi seeds=1000000000", r"72,\d+\.\d GB .*\n.*or seeds to"),
        ("env=cartpole features.tilings=100000000", "features.tilings"),
        ("env=cartpole features.tiles=10000000000000000000000", "features.tiles"),
        ("env=taxi value.initial=[1,2]", "needs value=linear"),
        ("env=acrobot features.tiles=99 features.memory=200000000", "4.8 GB.*features.memory"),
        ("env=baird trainer.episodes=5", "no episode can end from state 0"),
        ("env=grid env.kwargs.map='SG#S' trainer.episodes=5", "from state 3.*env.max_steps"),
    ],
)
def test_what_cannot_finish_is_refused(overrides, message):
    with pytest.raises(UsageError, match=message):
        build("agent=q_learning", *overrides.split())


def test_a_login_nodes_memory_does_not_limit_a_slurm_job():
    job = ["agent=q_learning", "env=taxi", "seeds=1000000000", "hydra/launcher=slurm"]
    assert check_jobs(compose_jobs(job))[0].memory > total_memory()


def test_starting_weights_need_no_more_than_the_features_named():
    value = build("agent=td_lambda", "env=boyan_chain", "features=boyan", "value.initial=[4,3,2,1]")
    assert value.get("value").weights.tolist() == [[4, 3, 2, 1]]


def test_linear_prediction_settles_on_the_exact_values(train):
    run = train("agent=td_lambda", "env=boyan_chain", "features=boyan", "tuned.steps=20000")
    values = [rlx.load(run).q_values(state)[0] for state in (12, 8, 4)]
    assert values == pytest.approx([-24, -16, -8], abs=0.5)


@pytest.mark.parametrize("env", ["env=baird env.max_steps=10", "env=grid env.kwargs.map='SG#.'"])
def test_a_budget_of_episodes_needs_only_some_way_to_end_each(train, env):
    run = train("agent=q_learning", *env.split(), "trainer.episodes=5")
    assert len(read_rows(run, "episodes")) == 5
