"""Collecting a table, and learning from one with or without an env."""

import gymnasium
import numpy as np
import pandas as pd
import pytest

import rlx
from rlx.cli import main
from rlx.data.prefill import n_step_rows
from rlx.errors import UsageError
from rlx.replay.rows import DISCOUNT, OBS, REWARD
from tests.probes import probe
from tests.support import assert_same_state, build
from tests.tables import UPKEEP, UPKEEP_Q, data_path, read, save

NO_ENV = ["env=none", "agent.gamma=0.5"]
TABULAR_DQN = "agent=dqn value=table optimizer=sgd optimizer.lr=0.5 agent.target_every=20"


def collect(path, *arguments):
    assert main(["collect", *map(str, arguments), "-o", str(path)]) == 0
    return path


@pytest.mark.parametrize(
    "agent",
    [
        "agent=lspi agent.ridge=1e-9",
        "agent=lspi agent.ridge=1e-9 target=double",
        "agent=fqi value.n_estimators=1 value.min_samples_leaf=1 trainer.iterations=20",
        f"{TABULAR_DQN} trainer.iterations=600",
    ],
)
def test_a_policy_from_a_table_answers_in_its_labels_once_the_table_is_gone(train, tmp_path, agent):
    path = save(tmp_path, UPKEEP)
    run = train(*NO_ENV, data_path(path), *agent.split())
    path.unlink()
    policy = rlx.load(run)
    for state, q in UPKEEP_Q.items():
        assert policy.q_values({"State": state}) == pytest.approx(q, abs=1e-3)
    assert [policy.act(["new"]), policy.act(pd.Series({"state": "Worn"}))] == ["run", "repair"]
    assert run.summary.estimates["fqe_return"] == pytest.approx([7 / 3], abs=1e-5)
    with pytest.raises(UsageError, match="never had state=broken"):
        policy.act({"state": "broken"})


def test_coverage_is_printed_and_estimates_are_called_so(train, tmp_path, capsys):
    path = save(tmp_path, UPKEEP)
    run = train(*NO_ENV, "agent=lspi", data_path(path), "data.actions=[run,repair,sell]")
    printed = capsys.readouterr()
    assert "6 rows, 2 episodes, 1 terminal" in printed.err
    assert "No row takes sell" in printed.err and "not measured returns" in printed.out
    [coverage] = run.summary.coverage
    assert coverage["actions"] == {"run": 4, "repair": 2, "sell": 0}
    assert (coverage["logged_return"], run.eval_returns) == (1.0, [])


def test_the_residual_is_that_of_an_episode_left_out(train, tmp_path):
    text = "x,action,reward,next_x,terminated\ns,a,1,s,1\ns,a,4,s,1\n"
    run = train(*NO_ENV, "agent=lspi", "agent.ridge=1e-9", data_path(save(tmp_path, text)))
    assert rlx.load(run).q_values(["s"]) == pytest.approx([2.5])
    assert run.summary.estimates["held_out_residual"] == pytest.approx([3.0])


def test_the_residual_of_lstd_follows_the_logged_policy(train, tmp_path):
    moves = ("s,good,1,t,0", "t,bad,0,u,0", "u,good,0,t,0", "t,good,8,t,1")
    rows = [f"{episode},{move}\n" for episode in "ab" for move in moves]
    path = save(tmp_path, "episode,x,action,reward,next_x,terminated\n" + "".join(rows))
    run = train(*NO_ENV, "agent=lstd", "agent.ridge=1e-9", data_path(path))
    # Q(t, bad) = 2 and Q(t, good) = 8, so a maximum would leave an error of 3 in the first row.
    assert rlx.load(run).q_values(["s"])[1] == pytest.approx(2)
    assert run.summary.estimates["held_out_residual"] == pytest.approx([0], abs=1e-6)


@pytest.mark.parametrize(
    "agent",
    [
        "agent=lspi",
        "agent=fqi value.n_estimators=1 value.actions=input trainer.iterations=12",
        "agent=nfq trainer.iterations=12",
        "agent=dqn agent.target_network=none trainer.iterations=1500",
    ],
)
def test_an_action_that_the_data_lacks_never_wins(train, tmp_path, agent):
    path = save(tmp_path, "x,action,reward,next_x\n0.5,pay,-1,1.5\n1.5,pay,-1,0.5\n")
    settings = [data_path(path), "data.actions=[skip,pay]", "data.holdout=0"]
    policy = rlx.load(train(*NO_ENV, *settings, *agent.split()))
    assert policy.q_values([0.5]) == pytest.approx([-np.inf, -2], abs=0.05)
    assert policy.act([0.5]) == "pay"


def test_collected_rows_are_gymnasiums_transitions_in_either_format(tmp_path):
    paths = [collect(tmp_path / name, "--episodes", 3) for name in ("a.csv", "a.parquet")]
    batch, same = (read(path)[1] for path in paths)
    assert_same_state(batch.columns(), same.columns())
    assert batch.terminated.sum() == len(batch.starts) == 3
    env = gymnasium.make("CartPole-v1").unwrapped
    for i in range(len(batch)):
        env.reset()
        env.state = batch.obs[i].astype(float)
        next_obs, _, terminated, *_ = env.step(batch.action[i])
        assert next_obs == pytest.approx(batch.next_obs[i], abs=1e-5)
        assert terminated == batch.terminated[i]


@pytest.mark.parametrize(
    ("env", "obs", "q"),
    [
        (probe("Corridor"), -1, [0.75, 1.75]),
        (probe("Forbidden"), 0, [0, 1]),
        ([*probe("Endless"), "env.kwargs.truncate_at=2"], [1.0], [2]),
    ],
)
def test_offsets_masks_and_time_limits_survive_a_table(train, tmp_path, env, obs, q):
    path = collect(tmp_path / "log.csv", *env, "--steps", 90)
    settings = ["agent=lspi", "agent.gamma=0.5", "agent.ridge=1e-6", "trainer.eval_episodes=0"]
    run = train(*env, data_path(path), *settings)
    assert rlx.load(run).q_values(obs) == pytest.approx(q, abs=1e-4)
    assert run.summary.steps == 0


def test_a_trained_policy_is_recorded_in_ordinary_episodes(train, tmp_path):
    short = ["env.random_starts=true", "env.train_max_steps=5", "trainer.steps=5000"]
    rbf = ["features=rbf", "features.centres=3", "trainer.iterations=5", "trainer.eval_episodes=0"]
    run = train("agent=lspi", *short, *rbf)
    batch = read(collect(tmp_path / "log.csv", "--policy", run.directory, "--episodes", 2))[1]
    assert batch.returns().min() > 100 and np.abs(batch.obs[batch.starts]).max() <= 0.05


def test_collecting_keeps_an_existing_file(tmp_path, capsys):
    path = save(tmp_path, UPKEEP)
    assert main(["collect", "-o", str(path)]) != 0
    assert "--force" in capsys.readouterr().err and path.read_text() == UPKEEP


def test_prefilled_windows_stop_at_an_episodes_end(tmp_path):
    rows = n_step_rows(read(save(tmp_path, UPKEEP))[1], n_step=3, gamma=0.5)
    assert rows[:, REWARD].tolist() == [2.25, -0.25, 0.5, -3, 1.75, -0.5]
    assert rows[:, DISCOUNT].tolist() == [0.125, 0, 0, 0, 0.25, 0.5]
    assert rows[[0, 4, 5], OBS + 1].tolist() == [1, 0, 0]


def test_an_online_run_learns_from_its_prefill(train, tmp_path):
    path = save(tmp_path, "at,action,reward,next_at,terminated\n2,Go,9,2,true\n")
    logged = [*probe("Corridor"), data_path(path), "data.actions=[stay,go]", *TABULAR_DQN.split()]
    run = train(
        *logged,
        "trainer.steps=300",
        "agent.learning_starts=0",
        "agent.updates=8",
        "trainer.eval_episodes=0",
    )
    assert run.summary.steps == 300
    assert rlx.load(run).q_values(2) == pytest.approx([0, 9], abs=0.1)  # the env never acts there


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ("0,go,1,1", probe("Corridor"), "row 2, column action: 'go' is not one of 5, 6"),
        ("0,5,1,1\n1,5,1,3", probe("Corridor"), "row 3, column next_x: '3' does not fit"),
        ("0,0,1,1", ["env=cartpole"], "1 observation columns .x., but the env has 4"),
        ("0,0,1,1\n1,0,1,0", ["env=none", "replay.capacity=1"], "replay.capacity=2"),
        ("0,0,1,1", ["env=none", "agent=lspi", "agent.fit_every=5"], "needs an env"),
    ],
)
def test_a_table_that_does_not_fit_the_run_is_refused(tmp_path, rows, settings, message):
    with pytest.raises(UsageError, match=message):
        build(data_path(save(tmp_path, f"x,action,reward,next_x\n{rows}\n")), *settings)
