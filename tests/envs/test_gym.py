import math

import numpy as np
import pytest

from rlx import UsageError
from rlx.envs.gym import GymTask
from rlx.tracking.summary import Summary
from tests.probes import probe
from tests.support import build, read_rows


def test_a_restart_is_not_a_transition():
    envs = GymTask("tests.probes:Corridor-v0").make([0], "test", 2, 0)
    seen = []
    for _ in range(7):
        step = envs.step(np.ones((1, 2), np.int64), np.ones(1, bool))
        seen.append((step.obs[0, 1, 0], step.next_obs[0, 1, 0], step.terminated[0, 1]))
    assert seen == 2 * [(0, 1, False), (1, 2, False), (2, 3, True)] + [(0, 1, False)]


def test_the_agent_sees_a_wrappers_rewards_but_returns_are_the_envs_own(train):
    settings = [
        "env.kwargs.sutton_barto_reward=true",
        "env.wrappers=[{_target_:gymnasium.wrappers.ClipReward,min_reward:-0.25}]",
    ]
    envs = build(*settings).get("env").make([0], "test", 1, 0)
    left, active = np.zeros((1, 1), np.int64), np.ones(1, bool)
    assert {envs.step(left, active).reward.item() for _ in range(20)} == {0, -0.25}
    run = train(*settings, "trainer.episodes=5")
    assert [row["return"] for row in read_rows(run, "episodes")] == ["-1.0"] * 5


def test_an_env_that_uses_the_global_generators_still_depends_on_its_seed_alone(train):
    settings = [*probe("Careless"), "trainer.steps=60", "workers=1"]
    alone = train(*settings, "seed=1", "trainer.eval_every=0")
    together = train(*settings, "seeds=3", "trainer.eval_every=7")
    rows = read_rows(alone, "episodes")
    assert rows == read_rows(together, "episodes", seed=1)
    assert alone.eval_returns[0] == together.eval_returns[1] != together.eval_returns[0]
    assert len({row["return"] for row in rows}) == len(rows) == 20


def test_an_infinite_setting_survives_the_run_directory(train):
    run = train(
        *probe("Endless"), "env.kwargs.truncate_at=inf", "trainer.steps=5", "env.max_steps=5"
    )
    assert Summary.read(run.directory).config["env"]["kwargs"] == {"truncate_at": math.inf}


@pytest.mark.parametrize("env", ["env=mountain_car", "env=gym env.id=MountainCar-v0"])
@pytest.mark.parametrize(("limit", "first_end"), [("null", 200), (7, 7), (250, 250), (0, None)])
def test_max_steps_replaces_the_time_limit(env, limit, first_end):
    task = build(*env.split(), f"env.max_steps={limit}").get("env")
    envs = task.make([0], "test", 1, task.max_steps)
    idle, active = np.ones((1, 1), np.int64), np.ones(1, bool)
    assert next((t for t in range(1, 300) if envs.step(idle, active).ended), None) == first_end


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("range", r"\[7\] is not a whole number from \[-1\] to \[2\]"),
        ("shape", r"its shape is \(2,\)"),
        ("nan", r"observation \[nan\]"),
        ("reward", "reward inf"),
        ("old_step", "four values from step"),
        ("short_mask", "action_mask of shape"),
        ("empty_mask", "no legal action"),
    ],
)
def test_an_env_that_breaks_its_contract_is_named(train, fault, message):
    with pytest.raises(UsageError, match=f"{message}.*seed 4, step 2 of training"):
        train(*probe("Broken"), f"env.kwargs.fault='{fault}'", "seed=4")
