"""The planning presets through the public interface, and learners' distance to Q*."""

import copy
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest

import rlx
from rlx.envs.finite.task import finite_task
from rlx.errors import UsageError
from rlx.tracking.summary import Summary
from rlx.training.group import Group
from rlx.training.plan import Pause
from tests.support import advance, assert_same_state, build, read_rows

TOLL_ROAD = ["env=gym", "env.id=tests.table_envs:TollRoad-v0"]
ESTIMATED = ["agent=value_iteration", "agent.model=estimated"]


def logged(run, metric, **wanted):
    return [float(row["value"]) for row in read_rows(run, "diagnostics", metric=metric, **wanted)]


def table(run, states, seed=None):
    policy = rlx.load(run, seed)
    return np.array([policy.q_values(state) for state in range(states)])


@pytest.mark.parametrize("study", ["gridworld", "policy_evaluation", "gambler", "tic_tac_toe"])
def test_the_textbook_is_reproduced(train, study):
    found = list(import_module(f"reproductions.studies.{study}").findings(train))
    assert found and [finding for finding in found if not finding.agrees] == []


def test_the_three_presets_agree_and_stop_when_they_converge(train):
    agents = ("value_iteration", "q_value_iteration", "policy_iteration")
    runs = [train(f"agent={name}", "env=taxi", "seeds=2") for name in agents]
    for run in runs:
        np.testing.assert_allclose(table(run, 500, seed=1), table(runs[0], 500), atol=1e-9)
        assert logged(run, "converged") == [1, 1] and run.summary.updates < 2 * 30
        assert logged(run, "start_value")[-1] == pytest.approx(7.93)
        assert logged(run, "q_rmse")[-1] < 1e-9
        assert run.eval_returns == runs[0].eval_returns and run.score.value > 6


def test_each_sweep_logs_its_residual_and_running_out_is_reported(train):
    run = train("agent=value_iteration", *TOLL_ROAD, "agent.gamma=0.5")
    assert logged(run, "residual") == [1, 0.5, 0.25, 0]
    assert rlx.load(run).q_values(10).tolist() == [-1.875, -1.75] and rlx.load(run).act(10) == 0
    assert not run.summary.unconverged

    run = train("agent=value_iteration", *TOLL_ROAD, "agent.gamma=0.5", "trainer.iterations=2")
    assert Summary.read(run.directory).unconverged[0].startswith("the residual is 0.5 after 2")
    assert logged(run, "converged") == [0]


def test_policy_iteration_reports_an_endless_gain(train):
    grid = ["env=grid", "env.kwargs.map='S.G'", "env.kwargs.step_reward=1", "agent.gamma=1"]
    run = train("agent=policy_iteration", *grid, "trainer.eval_episodes=0")
    assert "rewards can go on for ever" in run.summary.unconverged[0]
    assert logged(run, "converged") == [0]


@pytest.mark.parametrize("agent", ["value_iteration", "policy_iteration"])
def test_undiscounted_ties_do_not_send_the_policy_round_in_circles(train, agent):
    lake = ["env=frozen_lake", "agent.gamma=1", "env.max_steps=5000", "trainer.eval_episodes=2000"]
    run = train(f"agent={agent}", *lake)
    assert run.score.value == pytest.approx(14 / 17, abs=0.03)
    assert len(set(rlx.load(run).q_values(0))) == 1


def test_a_loaded_policy_plays_legally_without_a_mask(train):
    policy = rlx.load(train("agent=value_iteration", "env=tic_tac_toe"))
    model = finite_task("rlx/TicTacToe-v0").model
    playing = model.mask.any(axis=1)
    q = policy.value.predict(model.observations[None, playing])[0]
    best = q == q.max(axis=1, keepdims=True)
    assert not (best & ~model.mask[playing]).any() and (q.max(axis=1) < 0).any()
    assert policy.act([1, 1, 0, 2, 2, 0, 0, 0, 0]) == 2


def test_a_given_policy_is_evaluated(train):
    run = train("agent=policy_evaluation", *TOLL_ROAD, "agent.gamma=1", "agent.policy=[0.75,0.25]")
    np.testing.assert_allclose(rlx.load(run).q_values(10), [-13, -9])
    assert not logged(run, "q_rmse")


def test_the_third_sweep_of_policy_evaluation_is_the_textbooks(train):
    values = table(train("experiment=policy_evaluation", "trainer.iterations=3"), 4).mean(axis=1)
    assert values.round(1).tolist() == [0, -2.4, -2.9, -3]


def test_an_estimate_of_a_deterministic_env_is_exact(train):
    run = train(*ESTIMATED, "env=gridworld", "trainer.steps=10000", "trainer.eval_every=0")
    assert logged(run, "q_rmse")[-1] < 1e-7 and run.summary.steps == 10_000


def test_an_estimate_improves_with_data_and_is_the_same_in_any_group(train):
    lake = [*ESTIMATED, "env=frozen_lake", "agent.gamma=0.9", "trainer.eval_episodes=0"]
    lake.append("env.num_envs=10")
    few, many = (train(*lake, "seeds=3", f"trainer.steps={steps}") for steps in (2000, 100_000))
    for seed in range(3):
        assert logged(many, "q_rmse", seed=seed)[-1] < logged(few, "q_rmse", seed=seed)[-1] / 2
    alone = train(*lake, "seed=2", "trainer.steps=100000")
    np.testing.assert_array_equal(table(alone, 16), table(many, 16, seed=2))
    assert not np.array_equal(table(alone, 16), table(many, 16, seed=1))


def test_an_estimate_needs_no_table_and_never_prefers_an_untried_action(train):
    run = train(*ESTIMATED, *TOLL_ROAD, "env.kwargs.toll=1", "agent.gamma=1", "trainer.episodes=30")
    assert rlx.load(run).q_values(10).tolist() == [-8, -6]
    run = train(*ESTIMATED, "env=cliff_walking", "agent.gamma=0.5", "trainer.steps=1")
    q = rlx.load(run).q_values(36)
    assert q.max() < 0 and (q == q.max()).sum() == 1


def test_an_estimate_with_no_way_out_is_reported(train):
    run = train(*ESTIMATED, "env=lspi_chain", "agent.gamma=1", "trainer.steps=3000")
    assert run.summary.unconverged[0].startswith("by its counts, rewards can go on for ever")


@pytest.mark.parametrize("model", ["known", "estimated"])
def test_a_restored_planner_carries_on_identically(model):
    def new_group():
        settings = ["agent=policy_iteration", "agent.sweeps=2", f"agent.model={model}"]
        parts = build(*settings, "env=lspi_chain", "seeds=2")
        return Group(range(2), parts.get("agent"), parts.get("env"), parts.get("plan"))

    pauses = [Pause("step", count, True, False) for count in (50, 300) if model == "estimated"]
    pauses += [Pause("iteration", count, True, False) for count in (3, 6)]
    original = new_group()
    for pause in pauses:
        state, restored = copy.deepcopy(original.state_dict()), new_group()
        restored.load_state_dict(state)
        assert_same_state(vars(advance(restored, pause)), vars(advance(original, pause)))
    assert_same_state(restored.state_dict(), original.state_dict())


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("env=cartpole", "needs discrete observations"),
        ("env=taxi env.kwargs.fickle_passenger=true", "fickle_passenger.\nAdd agent.model=est"),
        ("env=lspi_chain agent.gamma=1", "no finite values"),
        ("env=gridworld value=linear", "Use value=table"),
        ("env=gridworld agent.sweeps=3", "applies to agent=policy_iteration"),
        ("env=gridworld trainer.steps=5", "only with agent.model=estimated"),
        ("env=gridworld optimizer.lr=0.5", "no effect"),
    ],
)
def test_bad_input_is_refused(overrides, message):
    with pytest.raises(UsageError, match=message):
        build("agent=value_iteration", *overrides.split())


def test_the_distance_is_over_reachable_legal_pairs_for_each_seed():
    guesses = np.array([0.0, 1.0])[:, None, None]
    value = SimpleNamespace(predict=lambda obs: np.zeros((*obs.shape[:2], 10)) + guesses)
    agent = SimpleNamespace(value=value, gamma=1.0, updates=np.zeros(2), predicts=False)
    measured = finite_task("rlx/MaximizationBias-v0").measure(agent)
    wanted = np.array([11 * 0.1**2, 11 * 1.1**2 + 1]) / 12
    np.testing.assert_allclose([measured["q_mse"], measured["q_rmse"] ** 2], [wanted, wanted])
    assert finite_task("rlx/Inventory-v0").measure(agent) == {}  # unbounded without a discount


@pytest.mark.parametrize("env", [["env=blind_cliffwalk", "env.kwargs.states=3"], TOLL_ROAD])
def test_a_learner_logs_its_distance_to_the_optimal_values(train, env):
    errors = logged(train("agent=q_learning", *env, "trainer.steps=3000"), "q_rmse")
    assert errors[-1] < 1e-3 < 0.1 < errors[0]


@pytest.mark.parametrize(
    ("overrides", "logged"),
    [
        ([], [*range(1, 101), 110, 120, 125]),
        (["trainer.log_every=1"], [*range(1, 126)]),
        (["trainer.log_every=50"], [50, 100, 125]),
    ],
)
def test_iterations_are_logged_less_often_as_they_mount(train, overrides, logged):
    run = train("agent=value_iteration", "env=frozen_lake", "trainer.iterations=125", *overrides)
    rows = [row for row in read_rows(run.directory, "diagnostics") if row["metric"] == "residual"]
    assert [int(row["iteration"]) for row in rows] == logged
