"""Exported models, run by onnxruntime alone and compared with `rlx.load`."""

import re

import gymnasium
import numpy as np
import onnxruntime
import pandas as pd
import pytest

import rlx
from rlx.cli import main
from rlx.export import values
from tests.probes import probe
from tests.simulators import Screen, custom

BRIEF = ["trainer.steps=300", "trainer.eval_episodes=0", "workers=1"]
DQN = "agent.learning_starts=20"


def export(run, *flags):
    assert main(["export", str(run.directory), "--episodes=2", "--trust", *flags]) == 0
    return onnxruntime.InferenceSession(run.directory / "policy.onnx")


@pytest.mark.parametrize(
    ("id", "settings"),
    [
        ("CartPole-v1", DQN),
        ("CartPole-v1", f"{DQN} value.dueling=true value.scaling=none"),
        ("CartPole-v1", f"{DQN} value.actions=networks"),
        ("CartPole-v1", f"{DQN} value=module value._target_=tests.modules.Regularised"),
        ("CartPole-v1", f"{DQN} head=categorical"),
        ("CartPole-v1", f"{DQN} head=quantile agent.reward_scale=0.01"),
        ("CartPole-v1", f"{DQN} agent=rainbow"),
        ("CartPole-v1", "agent=nfq trainer.iterations=2"),
        ("Pendulum-v1", f"env=pendulum {DQN} value.actions=joint"),
        ("Acrobot-v1", "env=acrobot agent=sarsa features=tile features.memory=512"),
        ("MountainCar-v0", "env=mountain_car agent=sarsa_lambda value.actions=features"),
        *(
            ("MountainCar-v0", f"env=mountain_car agent=sarsa features={features}")
            for features in ("aggregation", "coarse", "fourier", "polynomial", "rbf")
        ),
        (
            "MountainCar-v0",
            "env=mountain_car agent=sarsa features=custom "
            "features._target_=tests.own_parts.RandomWaves",
        ),
        ("CliffWalking-v1", "env=cliff_walking agent=q_learning trainer.eval_max_steps=20"),
        ("FrozenLake-v1", f"env=frozen_lake value=mlp {DQN}"),
        ("FrozenLake-v1", "env=frozen_lake agent=fqi trainer.iterations=2"),
        ("FrozenLake-v1", "env=frozen_lake agent=td_lambda"),
        (
            "CliffWalking-v1",
            "env=cliff_walking agent=sarsa trainer.eval_max_steps=20 features=custom "
            "features._target_=tests.own_parts.one_hot",
        ),
    ],
)
def test_a_model_gives_the_policys_values_and_a_best_action(train, id, settings):
    run = train(*BRIEF, *settings.split())
    session, policy, env = export(run), rlx.load(run, trust=True), gymnasium.make(id)
    env.observation_space.seed(0)
    obs = [env.reset(seed=i)[0] for i in range(20)]
    obs += [env.observation_space.sample() for _ in range(20)]
    q, index, action = session.run(["q_values", "action_index", "action"], {"obs": np.array(obs)})
    expected = np.array([policy.q_values(row) for row in obs])
    assert len(np.unique(expected)) > 1
    np.testing.assert_allclose(q, expected, rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(expected[range(40), index], expected.max(axis=1), rtol=1e-5)
    np.testing.assert_allclose(action, [policy.actions[i] for i in index])


def test_each_part_of_a_nested_observation_is_an_input_in_the_envs_terms(train):
    run = train(*probe("Nested"), *BRIEF, DQN)
    session = export(run)
    obs = {"hints": (4, np.array([1, 2])), "noise": np.float32([[1, 2], [3, 4]])}
    inputs = {"obs.hints.0": [4], "obs.hints.1": [[1, 2]], "obs.noise": obs["noise"][None]}
    q, action = session.run(["q_values", "action"], inputs)
    np.testing.assert_allclose(q[0], rlx.load(run).q_values(obs), atol=1e-5)
    assert action[0].tolist() == rlx.load(run).act(obs).tolist()
    for wrong in ({"obs.hints.0": [2]}, {"obs.noise": inputs["obs.noise"] * np.nan}):
        with pytest.raises(Exception, match="the_observation_is_outside_its_space"):
            session.run(["action"], inputs | wrong)


@pytest.mark.parametrize("settings", ["value=auto precision=bf16", "value=mlp"])
def test_images_go_in_as_bytes(train, settings):
    run = train(*custom("Screen"), "trainer.steps=30", DQN, *BRIEF[1:], *settings.split())
    image, _ = Screen().reset(seed=0)
    [q] = export(run).run(["q_values"], {"obs": image[None]})[0]
    np.testing.assert_allclose(
        q, rlx.load(run).q_values(image), atol=0.02 if "bf16" in settings else 1e-5
    )


def test_a_mask_is_an_input_where_the_env_has_one_or_on_request(train, capsys):
    run = train("env=tic_tac_toe", "agent=q_learning", "value.actions=afterstates", *BRIEF)
    session, board = export(run), np.zeros((9, 9), np.int64)
    only = np.eye(9, dtype=bool)
    assert session.run(["action"], {"obs": board, "mask": only})[0].tolist() == list(range(9))
    with pytest.raises(Exception, match="the_mask_allows_no_action"):
        session.run(["action"], {"obs": board, "mask": only & False})
    assert [x.name for x in export(run, "--no-mask").get_inputs()] == ["obs"]
    assert "Score:   none" in capsys.readouterr().out
    assert [x.name for x in export(train(*BRIEF), "--mask").get_inputs()] == ["obs", "mask"]


def test_a_tables_policy_takes_its_columns_and_labels(train, tmp_path):
    log = {"plan": ["free", "paid", "free", "paid"], "action": ["call", "call", "mail", "mail"]}
    log |= {"reward": [1, 0, 0, 1], "next_plan": "free", "terminated": True}
    pd.DataFrame(log).to_csv(tmp_path / "log.csv", index=False)
    run = train("agent=lspi", "env=none", f"data.path='{tmp_path / 'log.csv'}'")
    session = export(run)
    assert session.run(["action"], {"obs.plan": ["paid", "free"]})[0].tolist() == ["mail", "call"]
    with pytest.raises(Exception, match="the_observation_is_outside_its_space"):
        session.run(["action"], {"obs.plan": ["trial"]})


def test_the_best_seed_is_chosen_on_some_episodes_and_scored_on_others(train, capsys):
    run = train("trainer.steps=1500", "trainer.eval_episodes=0", "seeds=4", "workers=1")
    session = export(run, "--best", "--episodes=50")
    printed = capsys.readouterr().out
    seed, validation = re.search(r"Seed: +(\d).* to (\S+)\)", printed).groups()
    score = re.search(r"Score: +(\S+)", printed)[1]
    assert session.get_modelmeta().custom_metadata_map["seed"] == seed
    main(["eval", str(run.directory), "--episodes=50"])
    fresh = dict(re.findall(r"^ +(\d) +(\S+)", capsys.readouterr().out, re.MULTILINE))
    assert seed == max(fresh, key=lambda s: float(fresh[s]))
    assert float(score) == pytest.approx(float(fresh[seed]), abs=0.5) and score != validation


def test_a_model_that_differs_from_the_policy_is_not_written(train, capsys, monkeypatch):
    run = train(*BRIEF)
    monkeypatch.setattr(values, "_inputs", lambda g, inputs, rows, s: rows)  # forgets the scaling
    assert main(["export", str(run.directory)]) == 2
    assert "differs from the policy" in capsys.readouterr().err
    assert not list(run.directory.glob("*.onnx*"))


@pytest.mark.parametrize(
    ("settings", "flags", "message"),
    [
        ("features=custom features._target_=tests.own_parts.squares", "", "your own NumPy code"),
        ("agent=sarsa features=polynomial optimizer.lr=1e300", "", "Seed 0 diverged"),
        ("", "--seed=3", "has no seed 3"),
        ("", "-o summary.json", "does not end in .onnx"),
    ],
)
def test_what_cannot_be_exported_is_explained(train, capsys, settings, flags, message):
    run = train(*BRIEF, *settings.split())
    assert main(["export", str(run.directory), "--trust", *flags.split()]) == 2
    assert message in capsys.readouterr().err
