import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rlx.envs.gym import GymTask
from rlx.envs.pendulum import pendulum_task
from rlx.errors import UsageError


def test_the_twin_follows_gymnasium_step_for_step():
    task, real = pendulum_task("Pendulum-v1", candidates=7), gymnasium.make("Pendulum-v1")
    envs, random = task.make([0], "train", 1, task.max_steps), np.random.default_rng(0)
    real.reset(seed=0)
    for _ in range(200):
        real.unwrapped.state = envs.state[0, 0].copy()
        index = 6 * (envs.state[0, 0, 1] > 0) if random.random() < 0.7 else random.integers(7)
        obs, reward, terminated, truncated, _ = real.step(np.float32(task.spaces.actions[index]))
        step = envs.step(np.array([[index]]), np.ones(1, bool))
        assert_allclose([*step.next_obs[0, 0], step.reward.item()], [*obs, reward], atol=1e-5)
        assert (step.terminated.item(), step.ended.item()) == (terminated, truncated)


def test_any_bounded_action_can_become_a_grid():
    spaces = GymTask("Pendulum-v1", candidates=5).spaces
    assert spaces.actions == ([-2.0], [-1.0], [0.0], [1.0], [2.0])
    assert spaces == pendulum_task("Pendulum-v1").spaces


def test_a_grid_needs_continuous_actions_and_they_need_a_grid():
    with pytest.raises(UsageError, match="bounded Box"):
        GymTask("CartPole-v1", candidates=5)
    with pytest.raises(UsageError, match=r"\+env.candidates"):
        GymTask("Pendulum-v1")
