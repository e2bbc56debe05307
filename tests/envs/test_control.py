"""The compiled control tasks beside Gymnasium's."""

import gymnasium
import numpy as np
import pytest
from scipy import stats

from rlx.envs.compiled import CompiledTask
from rlx.envs.control import control_task
from rlx.envs.gym import GymTask
from tests.support import build

# Policies that reach each task's walls, speed limits and ends.
POLICIES = {
    "CartPole-v1": lambda state: int(state[2] + 0.3 * state[3] > -0.02),
    "MountainCar-v0": lambda state: 2 * int(state[1] > 0),
    "Acrobot-v1": lambda state: 2 * int(state[3] > 0),
}


@pytest.mark.parametrize("name", POLICIES)
def test_steps_match_gymnasium(name):
    task, real, random = control_task(name), gymnasium.make(name), np.random.default_rng(0)
    envs = task.make([0], "test", 1, task.max_steps)
    endings = set()
    for episode in range(12):
        real.reset(seed=episode)
        if name == "Acrobot-v1" and episode % 4 == 0:
            envs.state[0, 0] = random.uniform(-1, 1, 4) * [1, 3, 12, 28]
        ended = False
        while not ended:
            # Rounding differences would grow over a chaotic episode, so each step starts level.
            state = real.unwrapped.state = envs.state[0, 0].copy()
            action = (
                POLICIES[name](state) if episode % 2 else random.integers(task.spaces.n_actions)
            )
            obs, reward, terminated, truncated, _ = real.step(action)
            ours = envs.step(np.array([[action]]), np.ones(1, bool))
            np.testing.assert_allclose(ours.next_obs[0, 0], obs, rtol=1e-6, atol=1e-7)
            ended = terminated or truncated
            assert (ours.reward, ours.terminated, ours.ended) == (reward, terminated, ended)
        endings.add(terminated)
    assert True in endings and (False in endings or name == "CartPole-v1")


@pytest.mark.parametrize("name", POLICIES)
def test_spaces_limits_and_starts_match_gymnasium(name):
    twin, real = control_task(name), GymTask(name)
    assert (twin.spaces, twin.max_steps) == (real.spaces, real.max_steps)
    ours = twin.make([0], "test", 1000, 0).obs[0]
    env = gymnasium.make(name)
    theirs = np.array([env.reset(seed=seed)[0] for seed in range(1000)])
    assert stats.ks_2samp(ours, theirs).pvalue.min() > 1e-3


@pytest.mark.parametrize(
    ("overrides", "compiled"),
    [
        ("env=cartpole", True),
        ("env=mountain_car env.max_steps=0", True),
        ("env=gym env.id=CartPole-v1", False),
        ("env=cartpole env.kwargs.sutton_barto_reward=true", False),
        ("env=cartpole env.wrappers=[gymnasium.wrappers.TimeAwareObservation]", False),
        ("env=cartpole env.id=LunarLander-v3", False),
    ],
)
def test_the_twin_stands_in_only_for_the_unchanged_env(overrides, compiled):
    assert isinstance(build(*overrides.split()).get("env"), CompiledTask) == compiled
