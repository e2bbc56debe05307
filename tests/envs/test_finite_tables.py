"""The compiled sampler beside Gymnasium's envs, and which of their tables are trusted."""

from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy import stats

from rlx.envs.finite.catalog import PROBLEMS
from rlx.envs.finite.task import FiniteTask, finite_task
from rlx.envs.gym import GymTask
from rlx.mdp.exact import optimal_q, policy_q
from tests.support import assert_same_state

TABLES = [
    ("FrozenLake-v1", {}),
    ("FrozenLake-v1", {"map_name": "8x8", "success_rate": 0.6}),
    ("CliffWalking-v1", {}),
    ("CliffWalking-v1", {"is_slippery": True}),
    ("Taxi-v4", {}),
    ("Taxi-v4", {"is_rainy": True}),
]
ONE = np.ones(1, bool)


def assert_drawn_from(counts, chances):
    """Lists of Counters and of dicts, pooled into one chi-squared test."""
    statistic = freedom = 0
    for seen, wanted in zip(counts, chances, strict=True):
        assert seen.keys() <= wanted.keys()
        expected = np.array(list(wanted.values())) * seen.total()
        statistic += ((np.array([seen[key] for key in wanted]) - expected) ** 2 / expected).sum()
        freedom += len(wanted) - 1
    assert not freedom or stats.chi2.sf(statistic, freedom) > 1e-3


@pytest.mark.parametrize(("name", "kwargs"), TABLES)
def test_every_state_and_action_is_sampled_as_gymnasium_lists_it(name, kwargs):
    task, real, draws = finite_task(name, kwargs), gymnasium.make(name, **kwargs), 100
    assert isinstance(task, FiniteTask)
    assert task.max_steps == (real.spec.max_episode_steps or 0)
    real = real.unwrapped
    pairs = [(state, action) for state in real.P for action in real.P[state]]
    envs = task.make([0], "test", len(pairs) * draws, 0)
    starts = {state: p for state, p in enumerate(real.initial_state_distrib) if p}
    assert_drawn_from([Counter(envs.obs.ravel().tolist())], [starts])

    envs.state[0], actions = np.repeat(pairs, draws, axis=0).T
    moved = envs.step(actions[None].copy(), ONE)
    seen = np.stack([moved.next_obs[0, :, 0], moved.reward[0], moved.terminated[0]], axis=1)
    counts = [Counter(map(tuple, rows)) for rows in seen.reshape(-1, draws, 3).tolist()]
    chances = [Counter() for _ in pairs]
    for listed, (state, action) in zip(chances, pairs, strict=True):
        for chance, *outcome in real.P[state][action]:
            listed[tuple(outcome)] += chance
    assert_drawn_from(counts, chances)
    if name == "Taxi-v4":
        masks = np.array([real.action_mask(state) for state in real.P])
        np.testing.assert_array_equal(moved.next_mask[0], masks[seen[:, 0].astype(int)])


@pytest.mark.parametrize(
    ("name", "settings", "reason"),
    [
        ("Taxi-v4", {"kwargs": {"fickle_passenger": True}}, "fickle_passenger"),
        ("Taxi-v4", {"wrappers": [gymnasium.wrappers.Autoreset]}, "Autoreset"),
        ("tests.table_envs:TollRoad-v0", {"kwargs": {"toll": 1}}, "which its table P does not"),
        ("tests.table_envs:TollRoad-v0", {"kwargs": {"chance": 0.9}}, "sum to 0.9, not 1"),
        ("FrozenLake-v1", {"kwargs": {"map_name": None}}, "different each time"),
        ("Blackjack-v1", {}, "no table P"),
    ],
)
def test_a_table_that_is_not_the_whole_env_is_not_used(name, settings, reason):
    task = finite_task(name, **settings)
    assert isinstance(task, GymTask) and task.model is None and reason in task.why_no_model


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CliffWalking-v1"])
def test_arrows_point_where_actions_lead(name):
    task = finite_task(name, {"is_slippery": False})
    real, layout = gymnasium.make(name, is_slippery=False).unwrapped, task.layout
    state = np.ravel_multi_index((1, 2), layout.shape)
    for action, (down, right) in enumerate(layout.moves):
        assert np.unravel_index(real.P[state][action][0][1], layout.shape) == (1 + down, 2 + right)


@pytest.mark.parametrize("kwargs", [{}, {"sab": False, "natural": True}])
def test_blackjack_plays_like_gymnasiums(kwargs):
    task = finite_task("rlx/Blackjack-v0", kwargs)
    real, model = gymnasium.make("Blackjack-v1", **kwargs).unwrapped, task.model
    assert task.spaces == GymTask("Blackjack-v1").spaces

    real.reset(seed=0)
    games = Counter()
    for _ in range(6000):
        (total, _, _), over = real.reset()[0], False
        while not over:
            (total, _, _), reward, over, _, _ = real.step(int(total < 17))
        games[min(total, 22), reward] += 1
    envs, ours = task.make([0], "test", 200_000, 0), Counter()
    playing = np.ones(200_000, bool)
    while playing.any():
        moved = envs.step((envs.obs[:, :, 0] < 17).astype(np.int64), ONE)
        ended = playing & moved.terminated[0]
        totals = np.minimum(moved.next_obs[0, ended, 0], 22)
        ours.update(zip(totals.tolist(), moved.reward[0, ended].tolist(), strict=True))
        playing &= ~ended
    assert_drawn_from([games], [{key: count / 200_000 for key, count in ours.items()}])
    if not kwargs:
        # Sutton & Barto's example 5.4 gives this value of a soft 13 against a 2, sticking at 20.
        hits = model.observations[:, 0] < 20
        q = policy_q(model, np.column_stack([~hits, hits]), 1.0)
        [state] = np.flatnonzero((model.observations == (13, 2, 1)).all(axis=1))
        assert q[state, 1] == pytest.approx(-0.27726, abs=2e-4)


def test_blackjacks_best_play_is_the_textbooks():
    model = finite_task("rlx/Blackjack-v0").model
    hits = dict(zip(map(tuple, model.observations), optimal_q(model, 1.0).argmax(1), strict=True))
    for soft, lowest_stick in (
        (0, [17, 13, 13, 12, 12, 12, 17, 17, 17, 17]),
        (1, [19, 18, 18, 18, 18, 18, 18, 18, 19, 19]),
    ):
        for shown, lowest in enumerate(lowest_stick, start=1):
            assert [t for t in range(12, 22) if not hits[t, shown, soft]] == [*range(lowest, 22)]


@pytest.mark.parametrize("name", [name for name in PROBLEMS if "TableFile" not in name])
@pytest.mark.filterwarnings("error")
def test_ours_pass_gymnasiums_checker(name):
    kwargs = {"map": "S.C/.#G", "slip": 0.2} if name == "rlx/Grid-v0" else {}
    env = gymnasium.make(f"rlx.envs.registry:{name}", **kwargs)
    check_env(env.unwrapped)
    compiled, real = finite_task(name, kwargs), GymTask(name, kwargs)
    assert (compiled.spaces, compiled.max_steps) == (real.spaces, real.max_steps)
    np.testing.assert_array_equal(compiled.model.chance, real.model.chance)


@pytest.mark.parametrize("name", ["rlx/InvertedPendulum-v0", "rlx/CartPoleRegulator-v0"])
@pytest.mark.filterwarnings("error", "ignore:.*infinity")
def test_the_poles_pass_gymnasiums_checker(name):
    env = gymnasium.make(name)
    check_env(env.unwrapped)
    assert env.spec.max_episode_steps == 3000


def test_through_gymnasium_an_episode_ends_where_the_table_says():
    env = gymnasium.make("rlx/Grid-v0", map="S.G", goal_reward=5)
    assert env.reset(seed=0)[0] == 0
    steps = [env.step(action)[:4] for action in (0, 1, 1)]
    assert steps == [(0, -1, False, False), (1, -1, False, False), (2, 5, True, False)]
    with pytest.raises(gymnasium.error.InvalidAction):
        env.step(4)


def test_an_illegal_action_changes_nothing():
    env = gymnasium.make("rlx/MaximizationBias-v0")
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [1, 1] + [0] * 8
    assert env.step(5)[:3] == (0, 0.0, False)


def test_a_seed_plays_the_same_alone_in_a_group_and_after_a_restore():
    task = finite_task("rlx/Gambler-v0", {"goal": 6})

    def play(envs, steps):
        action, active = np.zeros(envs.state.shape, np.int64), np.ones(len(envs.state), bool)
        return [envs.step(action, active).next_obs[-1].copy() for _ in range(steps)]

    alone, group, restored = (task.make(seeds, "t", 2, 4) for seeds in ([7], [3, 7], [9]))
    assert_same_state(play(alone, 25), play(group, 25))
    restored.load_state_dict(alone.state_dict())
    assert_same_state(play(restored, 25), play(group, 25))
