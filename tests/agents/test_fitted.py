"""The fitted agent through the public interface, against values known from elsewhere."""

import copy

import gymnasium
import numpy as np
import pytest

import rlx
from rlx.errors import UsageError
from rlx.training.group import Group
from rlx.training.plan import Pause
from tests.probes import probe
from tests.support import advance, assert_same_state, build, read_rows
from tests.tables import data_path, save

ONE_TREE = "agent=fqi value.n_estimators=1 value.min_samples_leaf=1"
EXACT_NFQ = "agent=nfq value.weight_decay=0"
QUIET = ["trainer.eval_episodes=0"]


@pytest.mark.parametrize(
    "agent",
    [
        ONE_TREE,
        f"{ONE_TREE} value.actions=input",
        "agent=fqi value=table agent.ridge=1e-12",
        "agent=lspi agent.ridge=1e-12",
    ],
)
def test_a_complete_table_of_a_finite_mdp_gives_value_iterations_values(train, tmp_path, agent):
    """Each of the lake's three equally likely outcomes is a row."""
    lines = [
        f"{state},{action},{reward},{after},{ends}"
        for state, actions in gymnasium.make("FrozenLake-v1").unwrapped.P.items()
        for action, outcomes in actions.items()
        for _, after, reward, ends in outcomes
    ]
    path = save(tmp_path, "\n".join(["cell,action,reward,next_cell,terminated", *lines]))
    lake = ["env=frozen_lake", "agent.gamma=0.7", *QUIET]
    fitted = rlx.load(train(*agent.split(), *lake, data_path(path), "trainer.iterations=60"))
    planned = rlx.load(train("agent=value_iteration", *lake))
    for state in range(16):
        assert fitted.q_values(state) == pytest.approx(planned.q_values(state), abs=1e-7)


@pytest.mark.parametrize("agent", ["agent=lspi", ONE_TREE, EXACT_NFQ, "agent=lspi target=double"])
@pytest.mark.parametrize(
    ("env", "obs", "q"),
    [
        (probe("Corridor"), -1, [0.75, 1.75]),
        (probe("Forbidden"), 0, [0, 1]),
        ([*probe("Endless"), "env.kwargs.truncate_at=2", "env.num_envs=2"], [1.0], [2]),
    ],
    ids=["discount", "mask", "time limit"],
)
def test_probes_have_their_known_values(train, agent, env, obs, q):
    budget = ["trainer.steps=120", "trainer.iterations=12", "agent.gamma=0.5"]
    run = train(*agent.split(), *env, *budget, *QUIET)
    assert rlx.load(run).q_values(obs) == pytest.approx(q, abs=0.02)


def test_lstd_values_the_policy_that_made_the_data(train):
    run = train("agent=lstd", *probe("Corridor"), "agent.gamma=1", "traces.lam=0.5", *QUIET)
    assert rlx.load(run).q_values(-1) == pytest.approx([1, 2], abs=0.06)


def test_double_removes_the_bias_of_a_maximum_over_noise(train):
    """Going left is worth -0.1."""

    def left(target):
        settings = ["agent.gamma=1", "trainer.steps=300", "seeds=20", "workers=1", *QUIET]
        run = train("agent=lspi", "env=maximization_bias", f"target={target}", *settings)
        return np.mean([rlx.load(run, seed).q_values(0)[0] for seed in range(20)])

    assert left("max") > 0.25 and left("double") == pytest.approx(-0.1, abs=0.15)


def test_a_singular_system_is_solved(train, tmp_path):
    path = save(tmp_path, "x,y,action,reward,next_x,next_y\n0,0,a,1,1,1\n1,1,a,1,0,0\n")
    settings = ["agent.gamma=0.5", "agent.ridge=1e-6", "features=polynomial", "data.holdout=0"]
    run = train("agent=lspi", "env=none", data_path(path), *settings)
    assert rlx.load(run).q_values([0, 0]) == pytest.approx([2], abs=1e-4)


def test_a_growing_batch_is_gathered_by_the_improving_policy(train):
    settings = ["agent.fit_every=episode", "exploration.epsilon=0.2", "trainer.episodes=200"]
    run = train("agent=lspi", *probe("Corridor"), *settings, *QUIET)
    returns = [float(row["return"]) for row in read_rows(run, "episodes")]
    assert np.mean(returns[100:]) == pytest.approx(2.7, abs=0.15)
    assert run.summary.coverage[0]["rows"] == 600 and run.summary.updates > 200


def test_hints_pin_the_value_of_their_region(train, tmp_path):
    path = save(tmp_path, "x,action,reward,next_x\n0,a,-1,5\n")
    hints = ["agent.hints.count=9", "agent.hints.low=[4]", "agent.hints.high=[6]"]
    settings = ["env=none", data_path(path), "agent.gamma=0.5", "agent.hints.value=8", *hints]
    policy = rlx.load(train(*EXACT_NFQ.split(), "trainer.iterations=5", *settings))
    assert [policy.q_values([x])[0] for x in (0, 5)] == pytest.approx([3, 8], abs=0.1)


def test_any_regressor_can_be_named(train):
    model = ["value._target_=sklearn.neighbors.KNeighborsRegressor", "+value.n_neighbors=3"]
    budget = ["trainer.steps=90", "agent.gamma=0.5"]
    run = train("agent=fqi", "value=sklearn", *model, *probe("Corridor"), *budget)
    assert rlx.load(run).q_values(-1) == pytest.approx([0.75, 1.75]) and run.eval_returns == [3]


@pytest.mark.parametrize("agent", ["agent=lspi", ONE_TREE, "agent=nfq target=double"])
def test_a_seeds_result_is_the_same_alone_and_in_company(train, agent):
    settings = [*agent.split(), "trainer.steps=200", "trainer.iterations=2", *QUIET]
    runs = train(*settings, "seeds=3", "workers=1"), train(*settings, "seed=2")
    assert_same_state(*(rlx.load(run, 2).q_values([0, 0.1, 0, 0.1]) for run in runs))


@pytest.mark.parametrize("stop", [1, 3], ids=["while collecting", "while fitting"])
@pytest.mark.parametrize(
    "overrides",
    [
        "agent=lspi features=tile features.tiles=3 target=double",
        "agent=lspi features=polynomial agent.fit_every=50",
        "agent=lspi features=polynomial traces=accumulating",
        "agent=fqi value.n_estimators=2 agent.fit_every=70 value.pool=3",
        "agent=fqi value=sklearn value._target_=sklearn.linear_model.Ridge",
        "agent=nfq value.epochs=5 value.reinitialise=true agent.fit_every=episode target=double",
    ],
)
def test_a_restored_group_carries_on_identically(overrides, stop):
    def new_group():
        parts = build("seeds=2", *overrides.split())
        return Group(range(2), parts.get("agent"), parts.get("env"), parts.get("plan"))

    counts = ("step", 158), ("step", 320), ("iteration", 2), ("iteration", 3), ("iteration", 4)
    pauses = [Pause(unit, count, log=True) for unit, count in counts]
    original, restored = new_group(), new_group()
    for pause in pauses[:stop]:
        advance(original, pause)
    restored.load_state_dict(copy.deepcopy(original.state_dict()))
    for pause in pauses[stop:]:
        assert_same_state(vars(advance(restored, pause)), vars(advance(original, pause)))
    obs = np.random.default_rng(0).normal(0, 0.1, (2, 50, 4)).astype(np.float32)
    assert_same_state(restored.agent.value.predict(obs), original.agent.value.predict(obs))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("agent=lspi value=mlp", "cannot fit this value"),
        ("agent=fqi traces=accumulating", "one-step targets"),
        ("agent=lstd traces=dutch", "only accumulating"),
        ("agent=fqi target=expected", "chances of the policy"),
        ("agent=fqi value.n_estimators=0", "n_estimators"),
        ("agent=fqi value=sklearn value._target_=sklearn.svm.SVC", "not a regressor"),
        ("agent=nfq agent.hints.count=5", "need 4 numbers"),
        ("agent=nfq agent.ridge=1", "no effect"),
        ("agent=dqn value=trees", "fitted"),
        ("agent=fqi env=none", "data.path"),
    ],
)
def test_parts_that_do_not_fit_are_refused(overrides, message):
    with pytest.raises(UsageError, match=message):
        build(*overrides.split())


def test_a_dense_system_too_large_to_solve_is_refused(train):
    with pytest.raises(UsageError, match="29,282 dense weights"):
        train("agent=lspi", "features=fourier", "features.order=10", "trainer.steps=20")
