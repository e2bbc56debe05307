"""Users' own envs: naming them, running them in processes, and restoring their episodes."""

import copy
import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import closing

import gymnasium
import numpy as np
import pytest
import torch  # noqa: F401 (Drift draws from it)
from gymnasium.spaces import Discrete, MultiDiscrete

from rlx import UsageError
from rlx.envs import gym_envs
from tests.simulators import Drift, custom
from tests.support import assert_same_state, build, read_rows
from tests.sweeping import eventually, process_environment

SHORT = ["trainer.steps=80", "agent.learning_starts=20"]
BOTH = np.ones(2, bool)


def make_envs(*overrides, seeds=(0, 1)):
    task = build(*overrides).get("env")
    return closing(task.make(seeds, "train", task.num_envs, task.max_steps))


def play(envs, steps, seed=0):
    """Every transition of some random play."""
    random, seen = np.random.default_rng(seed), []
    for _ in range(steps):
        action = (random.random(envs.mask.shape) * envs.mask).argmax(axis=2)
        step = envs.step(action, BOTH)
        seen.append(copy.deepcopy([step.next_obs, step.reward, step.ended, envs.episode_return]))
    return seen


def test_a_local_class_reaches_the_workers_and_equals_the_named_one(train):
    class Local(Drift):
        pass

    given = train(*SHORT, "env.kwargs.length=5", "seeds=2", "workers=2", env=Local)
    named = train(*SHORT, *custom("Drift"), "env.kwargs.length=5", "seeds=2", "workers=1")
    assert len(read_rows(named, "episodes")) == 32
    assert read_rows(given, "episodes") == read_rows(named, "episodes")
    assert "tests.simulators" in named.summary.sources


@pytest.mark.parametrize(("limit", "expected"), [("null", 5), (3, 3), (7, 7), (0, 0)])
def test_max_steps_replaces_a_limit_that_the_factory_set(limit, expected):
    settings = [*custom("limited_cartpole"), f"env.max_steps={limit}"]
    assert build(*settings).get("env").max_steps == expected
    with make_envs(*settings) as envs:
        ends = [envs.step(np.full((2, 1), t % 2), BOTH).ended.all() for t in range(8)]
    assert ends == [bool(expected) and t % expected == 0 for t in range(1, 9)]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["env=custom"], "env.factory needs a value"),
        (["env.factory=sim:Sim"], "Add env=custom"),
        (custom("Missing"), "cannot be imported"),
        (custom("an_instance"), "not a class or a function"),
        (custom("Spaceless"), "has no observation_space"),
        (["env=custom", "env.factory=builtins:dict"], "not a gymnasium.Env"),
        ([*custom("Drift"), "env.kwargs.size=3"], "env.kwargs do not fit.*size"),
        (custom("normalised_cartpole"), "(?s)NormalizeObservation keeps running.*value.scaling"),
        (["env.wrappers=[gymnasium.wrappers.NormalizeReward]"], "NormalizeReward keeps running"),
    ],
)
def test_a_bad_env_is_explained(overrides, message):
    with pytest.raises(UsageError, match=message):
        build(*overrides)


def test_an_env_may_change_its_action_in_place(train):
    received = set()

    class Centred(gymnasium.Env):
        observation_space, action_space = Discrete(1), MultiDiscrete([3])

        def reset(self, seed=None, options=None):
            return 0, {}

        def step(self, action):
            action -= 1
            received.add(action.item())
            return 0, 0.0, True, False, {}

    train(*SHORT, "workers=1", env=Centred)
    assert received == {-1, 0, 1}


def test_a_mask_may_come_from_a_method(train):
    class OneWay(Drift):
        def action_masks(self):
            return [self.t % 2 == 0, self.t % 2 == 1]

        def step(self, action):
            assert action == self.t % 2
            return super().step(action)

    assert train(*SHORT, "workers=1", "env.max_steps=5", env=OneWay).summary.status == "finished"
    OneWay.action_space = MultiDiscrete([2, 2])
    with pytest.raises(UsageError, match="actions that are not Discrete"):
        train(*SHORT, "workers=1", env=OneWay)


def test_a_module_that_another_hides_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "signal.py").write_text("class Sim: pass")
    with pytest.raises(UsageError, match="another module called signal"):
        build("env=custom", "env.factory=signal:Sim")


def test_rlx_run_refuses_an_instance_and_a_second_choice(train):
    with pytest.raises(UsageError, match="takes a class or a function"):
        train(env=Drift())
    with pytest.raises(UsageError, match="both an argument"):
        train("env=cartpole", env=Drift)


@pytest.fixture(scope="module")
def processes():
    """Keeps two env processes going, which the tests then share."""
    settings = ["env.num_envs=2", "env.kwargs.sleep=0.003", "env.kwargs.shows_pid=true"]
    with make_envs(*custom("Drift"), *settings) as envs:
        yield set(envs.obs[:, :, 1].ravel().astype(int).tolist())


def test_slow_envs_go_to_a_process_each(processes):
    assert len(processes - {os.getpid()}) == 2


def test_processes_change_neither_the_result_nor_the_updates_per_step(train, processes):
    settings = [*custom("Drift"), "env.kwargs.source=globals", *SHORT, "seeds=2", "workers=1"]
    here, apart = (train(*settings, "env.num_envs=2", f"env.processes={p}") for p in (False, True))
    for table in ("episodes", "evaluations"):
        assert read_rows(apart, table) == read_rows(here, table) != []
    assert apart.summary.updates == train(*settings).summary.updates > 0


@pytest.mark.parametrize("apart", [False, True])
def test_a_fault_names_the_seed_the_step_and_the_cause(train, processes, apart):
    settings = [*custom("Drift"), "env.num_envs=2", f"env.processes={apart}", "seed=4"]
    where = "seed 4, step 6 of training, step 3 of its episode"
    with pytest.raises(UsageError, match=f"gave the reward nan .{where}"):
        train(*settings, "env.kwargs.fault='nan'")
    with pytest.raises(ZeroDivisionError, match=f"(?s)the simulator broke.*{where}"):
        train(*settings, "env.kwargs.fault=raise")


def test_a_dead_env_process_is_reported_and_leaves_none_behind(train):
    before = set(multiprocessing.active_children())
    with pytest.raises(UsageError, match=r"its process has ended .seed 0, step 9"):
        train(*custom("Drift"), "env.kwargs.fault=exit", "env.num_envs=3", "env.processes=true")
    assert set(multiprocessing.active_children()) <= before


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_env_processes_end_quietly_with_their_run(tmp_path, stop, code):
    command = [sys.executable, "-m", "rlx", *custom("Drift"), "env.num_envs=2", "logger=none"]
    command += ["env.processes=true", "trainer.checkpoint_every=20", "hydra.run.dir=run"]
    options = {"cwd": tmp_path, "env": process_environment(), "start_new_session": True}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            eventually((tmp_path / "run/policy.safetensors").exists)
        finally:  # Ctrl-C reaches every process of the group
            (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        # The pipe closes only when every process that inherited it has gone.
        _, errors = process.communicate(timeout=120)
    assert process.returncode == code and "Traceback" not in errors


@pytest.mark.parametrize(
    "overrides",
    [
        "env=lunar_lander env.kwargs.enable_wind=true",
        "env=lunar_lander env.num_envs=2 +env.processes=true",
        "env=gym env.id=Taxi-v4 env.max_steps=60",
        "env.wrappers=[{_target_:gymnasium.wrappers.StickyAction,repeat_action_probability:0.5}]",
        *(f"Drift env.kwargs.source={source}" for source in ("own", "globals", "torch", "spaces")),
        "Drift env.kwargs.source=globals env.num_envs=2 env.processes=true",
    ],
)
def test_episodes_in_progress_are_restored_exactly(processes, overrides):
    overrides = overrides.replace("Drift", " ".join(custom("Drift"))).split()
    with make_envs(*overrides) as original, make_envs(*overrides) as restored:
        play(original, 150)
        assert original.episode_length.all() and original.state_dict()["episodes"][:, 0].min() > 1
        restored.load_state_dict(copy.deepcopy(original.state_dict()))
        assert not restored.abandon_lost().any()
        assert_same_state(play(restored, 150, seed=1), play(original, 150, seed=1))
        assert_same_state(restored.state_dict(), original.state_dict())


@pytest.mark.parametrize("cause", ["source=unseeded", "source=memory", "fault=raise", "length=2"])
def test_an_episode_that_plays_differently_ends_as_a_truncation(cause):
    changed = [*custom("Drift"), f"env.kwargs.{cause}"]
    with make_envs(*changed if "source" in cause else custom("Drift")) as original:
        play(original, 18)
    with make_envs(*changed) as restored:
        restored.load_state_dict(original.state_dict())
        assert restored.abandon_lost().all()
        last = restored.transition
        assert last.ended.all() and not last.terminated.any()
        np.testing.assert_array_equal(last.next_obs, original.obs)
        assert not restored.obs.any()
        play(restored, 1)
        assert (restored.episode_length == 1).all()


def test_the_record_of_an_endless_episode_stops_growing(monkeypatch):
    monkeypatch.setattr(gym_envs, "MOST_REPLAYED_STEPS", 10)
    with make_envs(*custom("Drift"), "env.kwargs.length=0") as envs:
        play(envs, 40)
        state = copy.deepcopy(envs.state_dict())
        envs.load_state_dict(state)
        assert len(state["actions"]) == 2 * 11 and envs.abandon_lost().all()


def test_default_evaluations_keep_to_their_share_of_the_steps(train, capsys):
    settings = [*custom("Drift"), "env.kwargs.length=90", "trainer.steps=4000", "agent=sarsa"]
    settings += ["value=mlp", "env.max_steps=100"]
    rows = read_rows(train(*settings), "evaluations")
    assert [int(row["episodes"]) for row in rows] == 9 * [2] + [12]  # 100 steps, then 1,000
    assert "left a seed 12 of its 20 episodes" in capsys.readouterr().out
    asked = train(*settings, "trainer.eval_episodes=13", "trainer.eval_every=0")
    assert [row["episodes"] for row in read_rows(asked, "evaluations")] == ["13"]


def test_episodes_that_never_end_make_evaluations_fewer(train):
    run = train(
        *custom("Drift"), "env.kwargs.length=0", "trainer.steps=5000", "agent.train_every=99"
    )
    rows = [(row["step"], row["episodes"], row["length"]) for row in read_rows(run, "evaluations")]
    assert rows == [("4000", "1", "1000.0"), ("5000", "5", "1000.0")]
