"""Budgets, evaluation, and what a run leaves in its directory."""

import json

import gymnasium
import numpy as np
import pytest
import yaml

import rlx
from rlx.tracking.summary import Summary
from tests.probes import probe
from tests.support import read_rows


def test_the_default_run_solves_gymnasiums_cartpole(train):
    policy, env, returns = rlx.load(train()), gymnasium.make("CartPole-v1"), []
    for seed in range(10):
        obs, _ = env.reset(seed=seed)
        returns.append(0)
        done = False
        while not done:
            obs, reward, terminated, truncated, _ = env.step(policy.act(obs))
            returns[-1] += reward
            done = terminated or truncated
    assert np.mean(returns) >= 475


def test_the_run_directory_explains_itself(train):
    run = train(
        "seed=4", "seeds=2", "trainer.steps=600", "agent.learning_starts=201", "agent.train_every=4"
    )
    summary = json.loads((run.directory / "summary.json").read_text())
    expected = {"status": "finished", "seeds": [4, 5], "steps": 1200, "updates": 200, "format": 1}
    assert {key: summary[key] for key in expected} == expected
    assert summary["train_seconds"] > 0 and summary["versions"]["rlx"] == rlx.__version__
    assert yaml.safe_load((run.directory / ".hydra/config.yaml").read_text()) == summary["config"]
    assert "seed=4" in yaml.safe_load((run.directory / ".hydra/overrides.yaml").read_text())

    assert (
        (run.directory / "episodes.csv").read_text().startswith("seed,episode,step,return,length\n")
    )
    for seed, final_return in zip((4, 5), summary["eval_returns"], strict=True):
        rows = np.array(
            [list(row.values()) for row in read_rows(run, "episodes", seed=seed)], float
        )
        _, episode, step, total, length = rows.T
        assert episode.tolist() == list(range(1, len(rows) + 1))
        assert step.tolist() == length.cumsum().tolist()
        assert total.tolist() == length.tolist()  # CartPole pays 1 a step
        last = read_rows(run, "evaluations", seed=seed)[-1]
        assert (last["final"], last["step"], float(last["return"])) == ("1", "600", final_return)


def test_a_budget_of_episodes_stops_each_seed_at_its_own_step(train):
    run = train("seeds=3", "trainer.episodes=7")
    assert run.summary.config["trainer"]["steps"] is None
    episodes = [read_rows(run, "episodes", seed=seed) for seed in range(3)]
    assert [len(rows) for rows in episodes] == [7, 7, 7]
    last_steps = [int(rows[-1]["step"]) for rows in episodes]
    assert len(set(last_steps)) > 1 and run.summary.steps == sum(last_steps)


def test_an_evaluation_without_a_time_limit_is_capped(train):
    run = train(*probe("Endless"), "trainer.steps=10", "trainer.eval_max_steps=25")
    final = read_rows(run, "evaluations")[-1]
    assert (final["return"], final["length"], final["capped"]) == ("24.0", "25.0", "1.0")
    assert read_rows(run, "episodes") == []


def test_diverged_seeds_are_reported_and_kept_in_the_score(train, capsys):
    run = train("seeds=2", "trainer.steps=3000", "optimizer.lr=1e30", "agent.learning_starts=100")
    assert set(run.summary.diverged) == {0, 1} and run.summary.steps < 1000
    assert len(run.eval_returns) == 2
    assert "Diverged" in capsys.readouterr().out


def test_a_crash_is_recorded_as_a_failure_and_keeps_its_policy(train, tmp_path):
    with pytest.raises(ZeroDivisionError):
        train(*probe("Broken"), "env.kwargs.fault=crash")
    summary = Summary.read(tmp_path / "run0")
    assert (summary.status, summary.error) == ("failed", "ZeroDivisionError: the simulator broke")
    assert rlx.load(tmp_path / "run0").act(0) in (5, 6)


def test_a_run_never_overwrites_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quick = ["trainer.steps=10", "trainer.eval_episodes=0", "logger=none"]
    assert len({rlx.run(quick).directory for _ in range(3)}) == 3
    rlx.run([*quick, "hydra.run.dir=mine"])
    with pytest.raises(rlx.UsageError, match="already holds a run"):
        rlx.run([*quick, "hydra.run.dir=mine"])


def test_loading_picks_a_seed_and_checks_its_input(train):
    run = train("seed=3", "seeds=2", "trainer.steps=10")
    obs = [0.1, 0.0, -0.1, 0.2]
    first, default, second = (rlx.load(run, seed).q_values(obs).tolist() for seed in (3, None, 4))
    assert first == default != second
    with pytest.raises(rlx.UsageError, match=r"no seed 0\. Choose one from 3 to 4"):
        rlx.load(run, seed=0)
    with pytest.raises(rlx.UsageError, match=r"shape is \(2, 4\)"):
        rlx.load(run).act([obs, obs])
    with pytest.raises(rlx.UsageError, match="at least one true"):
        rlx.load(run).act(obs, mask=[0, 0])
