import copy

import numpy as np
import pytest
from PIL import Image

import rlx
from rlx.envs.atari import AtariTask
from rlx.envs.minatar import minatar_task
from rlx.errors import UsageError
from tests.support import build, read_rows

ACTIVE = np.ones(1, bool)
SMALL = ("replay.capacity=500", "agent.learning_starts=20", "value=cnn_efficient")


def play(envs, steps):
    """Copies of the transitions of random play."""
    random = np.random.default_rng(0)
    for _ in range(steps):
        transition = envs.step(random.integers(envs.mask.shape[2], size=envs.ended.shape), ACTIVE)
        yield copy.deepcopy(transition)


def test_returns_are_whole_raw_games_while_the_agent_sees_lives_and_clipped_rewards():
    task = AtariTask("space_invaders", life_loss=True)
    envs, twin = task.make([0], "train", 1, 0), task.consoles(1)
    twin.reset(seed=envs.console_seeds)
    score, signals = 0, 0
    for transition in play(envs, 2000):
        obs, [reward], [over], _, _ = twin.step(transition.action[0])
        score, signals = score + reward, signals + transition.terminated.item()
        assert np.array_equal(transition.next_obs.ravel(), obs.ravel())
        assert (transition.reward.item(), transition.ended.item()) == (min(reward, 1), over)
        if over:
            break
    assert over and signals == 3 and envs.episode_return.item() == score > 30


def test_a_time_limit_restarts_the_game_without_ending_its_value():
    envs = AtariTask("pong").make([0], "train", 2, 30)
    steps = list(play(envs, 31))
    assert [t.ended.all() for t in steps] == [False] * 29 + [True, False]
    assert not any(t.terminated.any() for t in steps)
    last, first = steps[29], steps[30]
    assert np.array_equal(last.next_obs[..., : 3 * 84 * 84], last.obs[..., 84 * 84 :])
    assert not first.obs[..., : 3 * 84 * 84].any()


def test_evaluation_can_have_a_time_limit_of_its_own():
    task = AtariTask("pong", eval_max_steps=3)
    for purpose, length in (("final", 3), ("train", 5)):
        ends = [t.ended.item() for t in play(task.make([0], purpose, 1, 5), 5)]
        assert ends.index(True) == length - 1


def test_a_game_over_restarts_only_that_env_and_loses_no_step():
    envs = AtariTask("breakout").make([0], "train", 2, 0)
    steps = list(play(envs, 450))
    assert 2 <= sum(t.ended.sum() for t in steps) == sum(t.ended.any() for t in steps)
    for before, after in zip(steps, steps[1:], strict=False):  # noqa: RUF007
        going = ~before.ended
        assert np.array_equal(after.obs[going], before.next_obs[going])
        assert np.array_equal(after.next_obs[..., : 3 * 84 * 84], after.obs[..., 84 * 84 :])


def test_the_protocols_and_action_sets():
    def screens(task, seed):
        return [t.next_obs for t in play(task.make([seed], "train", 1, 0), 40)]

    for protocol in ("noop", "sticky"):
        task = AtariTask("pong", protocol=protocol)
        assert np.array_equal(screens(task, 0), screens(task, 0))
        assert not np.array_equal(screens(task, 0), screens(task, 1))
    assert (task.spaces.n_actions, AtariTask("pong", actions="all").spaces.n_actions) == (6, 18)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("env=atari env.game=SpaceInvaders", "Did you mean space_invaders"),
        ("env=atari env.game=warlords", "cannot play"),
        ("env=gym env.id=ALE/Pong-v5", "env=atari"),
        ("value=cnn_2015", "needs images"),
    ],
)
def test_bad_input(overrides, message):
    with pytest.raises(UsageError, match=message):
        build(*overrides.split())


def test_a_run_repeats_and_its_policy_loads(train):
    short = ("env=atari", "agent=rainbow", "env.num_envs=2", "env.max_steps=25", *SMALL)
    runs = [train(*short, "trainer.steps=60", "trainer.eval_episodes=0") for _ in range(2)]
    assert [row["length"] for row in read_rows(runs[0], "episodes")] == ["25", "25"]
    screen = np.random.default_rng(0).integers(256, size=(4, 84, 84), dtype=np.uint8)
    first, second = (rlx.load(run).q_values(screen) for run in runs)
    assert runs[0].summary.updates == 11 and np.array_equal(first, second) and first.std() > 0


@pytest.mark.parametrize("protocol", ["noop", "sticky"])
def test_a_film_shows_the_game_that_the_policy_sees(protocol):
    seen, random = [], np.random.default_rng(0)

    def policy(obs):
        seen.append(obs[-1].astype(float))
        return random.integers(6)

    screens = list(AtariTask("pong", protocol=protocol, max_steps=150).film(policy, 3))
    assert len(screens) == 151 and screens[0].shape == (210, 160, 3)
    for screen, obs in zip(screens[20:], seen[20:], strict=False):
        small = np.asarray(Image.fromarray(screen).convert("L").resize((84, 84), Image.BOX))
        assert np.abs(small - obs)[15:77].max() < 70  # a ball or paddle out of place gives more


def test_minatar_draws_frames_that_a_video_can_hold():
    pytest.importorskip("minatar")
    with minatar_task("breakout").make_one(render_mode="rgb_array") as env:
        obs, _ = env.reset(seed=0)
        screen = np.asarray(Image.fromarray(env.render()))
    assert np.array_equal(screen[::24, ::24].any(axis=2), obs.any(axis=2))
