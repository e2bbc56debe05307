from types import SimpleNamespace

import numpy as np
import pytest

from rlx.interfaces import Transition
from rlx.replay import sum_tree
from rlx.replay.memory import NoReplay, UniformReplay
from rlx.replay.n_step import NStep
from rlx.replay.prioritized import ProportionalReplay, RankReplay
from rlx.replay.ranking import Ranking, set_score, slot_at
from rlx.replay.rows import OBS, empty_batch
from rlx.replay.trajectory import TrajectoryReplay
from rlx.rules.schedules import Schedule
from rlx.spaces import Field, Spaces

SPACES = Spaces((Field.between([0.0], [1e6]),), actions=(0, 1))
ACTIVE = np.ones(1, bool)


def transition(obs, reward=0.0, terminated=False, ended=False):
    """One step of one seed's envs. Each successor is its observation plus a half."""
    obs = np.array(obs, np.float32, ndmin=2)
    odd = obs.astype(np.int64) % 2
    return Transition(
        obs=obs[..., None],
        action=odd,
        reward=np.zeros(obs.shape) + reward,
        next_obs=obs[..., None] + 0.5,
        next_mask=np.stack([odd == 0, odd == 1], axis=-1),
        terminated=np.zeros(obs.shape, bool) | terminated,
        ended=np.zeros(obs.shape, bool) | ended,
    )


def fill(replay, observations, ends=()):
    window = NStep(1, 1, SPACES, 1, 0.9)
    for obs in observations:
        replay.add(window.push(transition(obs, ended=obs in ends), ACTIVE))
    return replay


def sample(replay, size, step=0):
    batch = empty_batch(1, size, SPACES)
    replay.sample(batch, step, ACTIVE)
    return batch, batch.obs[0, :, 0].astype(int)


def frequencies(replay, length):
    drawn = np.concatenate([sample(replay, 16)[1] for _ in range(3000)])
    return np.bincount(drawn, minlength=length) / len(drawn)


def set_errors(replay, errors):
    replay.note_errors(np.arange(len(errors))[None], np.array([errors], float), ACTIVE)


@pytest.mark.parametrize("n", [1, 2, 5])
def test_n_step_windows_stay_inside_their_own_episode_and_env(n):
    random, steps, num_envs, gamma, capacity = np.random.default_rng(n), 200, 3, 0.9, 97
    obs = np.arange(steps * num_envs).reshape(steps, num_envs)
    reward = random.normal(size=obs.shape)
    ended = random.random(obs.shape) < 0.2
    terminated = ended & (random.random(obs.shape) < 0.5)
    replay, window = UniformReplay([0], SPACES, capacity), NStep(1, num_envs, SPACES, n, gamma)

    for now in range(steps):
        step = transition(obs[now], reward[now], terminated[now], ended[now])
        replay.add(window.push(step, ACTIVE))
        batch, drawn = sample(replay, 8)
        for b, first in enumerate(drawn if batch.filled[0] else []):
            t, e = divmod(first, num_envs)
            last = next(k for k in range(t, now + 1) if ended[k, e] or k == t + n - 1)
            expected = sum(gamma ** (k - t) * reward[k, e] for k in range(t, last + 1))
            assert batch.reward[0, b] == pytest.approx(expected, abs=1e-6)
            discount = 0 if terminated[last, e] else gamma ** (last - t + 1)
            assert batch.discount[0, b] == pytest.approx(discount)
            assert (batch.action[0, b], batch.next_obs[0, b, 0]) == (first % 2, obs[last, e] + 0.5)
            assert batch.next_mask[0, b].tolist() == [obs[last, e] % 2 == a for a in (0, 1)]

    # Every step is stored once, but for those whose window is still open.
    still_open = [min(n - 1, steps - 1 - np.flatnonzero(ended[:, e])[-1]) for e in range(num_envs)]
    assert replay.storage.written[0] == obs.size - sum(still_open)


@pytest.mark.parametrize(("added", "kept"), [(3, range(3)), (12, range(7, 12))])
def test_uniform_replay_draws_evenly_from_the_newest(added, kept):
    expected = np.isin(np.arange(12), kept) / len(kept)
    replay = fill(UniformReplay([0], SPACES, 5), range(added))
    np.testing.assert_allclose(frequencies(replay, 12), expected, atol=0.008)


ERRORS = np.array([0.5, -4.0, 0.0, 2.0, 1.0])


@pytest.mark.parametrize("capacity", [5, 11])
@pytest.mark.parametrize(
    ("kind", "options", "priorities"),
    [
        (ProportionalReplay, {"offset": 0.1}, abs(ERRORS) + 0.1),
        (RankReplay, {}, 1 / np.array([4, 1, 5, 2, 3])),
    ],
)
def test_frequencies_and_weights_follow_the_papers_formulas(kind, options, priorities, capacity):
    replay = kind([0], SPACES, capacity, alpha=0.7, beta=Schedule(0.4, 1.0, 100), **options)
    set_errors(fill(replay, range(5)), ERRORS)
    chance = priorities**0.7 / (priorities**0.7).sum()
    np.testing.assert_allclose(frequencies(replay, 5), chance, atol=0.004)

    for step, beta in ((0, 0.4), (50, 0.7), (500, 1.0)):
        batch, drawn = sample(replay, 200, step)
        weights = (5 * chance[drawn]) ** -beta
        np.testing.assert_allclose(batch.weight, [weights / weights.max()])
        # One draw from each equal slice leaves no room for luck.
        np.testing.assert_allclose(np.bincount(drawn), 200 * chance, atol=2)


@pytest.mark.parametrize(
    ("kind", "priorities"), [(ProportionalReplay, [4, 2, 4]), (RankReplay, [1 / 2, 1 / 3, 1])]
)
def test_a_new_transition_gets_the_top_priority_not_its_slots_old_one(kind, priorities):
    replay = fill(kind([0], SPACES, 3, alpha=1.0, beta=1.0), range(3))
    set_errors(replay, [0.1, 4, 2])
    fill(replay, [3])
    expected = np.array([0, *priorities]) / sum(priorities)
    np.testing.assert_allclose(frequencies(replay, 4), expected, atol=0.004)


@pytest.mark.parametrize("kind", [ProportionalReplay, RankReplay])
def test_an_error_that_is_not_finite_changes_no_priority(kind):
    replay = fill(kind([0], SPACES, 4, alpha=1.0, beta=1.0), range(3))
    set_errors(replay, [1, 2, 3])
    before = frequencies(replay, 3)
    set_errors(replay, [np.nan, np.inf, 3])
    np.testing.assert_allclose(frequencies(replay, 3), before, atol=0.005)


@pytest.mark.parametrize("capacity", [1, 2, 7, 64])
def test_the_sum_tree_matches_a_running_sum_and_does_not_drift(capacity):
    random, plain = np.random.default_rng(capacity), np.zeros(capacity)
    [tree] = sum_tree.empty_trees(1, capacity)
    for slot in random.integers(capacity, size=2000):
        sum_tree.set_leaf(tree, slot, 10 ** random.uniform(-12, 12))
    for slot in range(capacity):
        plain[slot] = random.integers(3) if slot < capacity - 1 else 1
        sum_tree.set_leaf(tree, slot, plain[slot])
    assert sum_tree.total(tree) == plain.sum()

    masses = np.arange(0, plain.sum() + 1, 0.5)  # on the edges, and past the total
    expected = np.minimum(np.searchsorted(np.cumsum(plain), masses, "right"), capacity - 1)
    found = np.empty(len(masses), np.int64)
    sum_tree.find(tree, masses, found)
    np.testing.assert_array_equal(found, expected)


def test_the_ranking_matches_a_sort():
    random, ranking, plain = np.random.default_rng(0), Ranking(1, 50), {}
    for time in range(1000):
        slot, score = int(random.integers(50)), float(random.integers(10))
        set_score(ranking.links[0], ranking.scores[0], slot, score)
        plain[slot] = (score, time)
        found = [slot_at(ranking.links[0], rank) for rank in range(len(plain))]
        assert found == sorted(plain, key=plain.get, reverse=True)


def test_eviction_by_error_keeps_the_surprises():
    replay = fill(UniformReplay([0], SPACES, 4, eviction="error"), range(4))
    set_errors(replay, [-9, 0.2, 5, 0.1])
    fill(replay, [4, 5])
    assert replay.storage.rows[0, :, OBS].tolist() == [0, 5, 2, 4]


def test_no_replay_uses_each_transition_once():
    replay = fill(NoReplay([0], SPACES, batch_size=4), range(2))
    batch, drawn = sample(replay, 4)
    assert (drawn[:2].tolist(), batch.weight.tolist()) == ([0, 1], [[2, 2, 0, 0]])
    assert not sample(replay, 4)[0].filled[0]
    batch, drawn = sample(fill(replay, range(2, 8)), 4)
    assert (drawn.tolist(), batch.weight.tolist()) == ([4, 5, 6, 7], [[1, 1, 1, 1]])


def test_trajectories_are_replayed_whole_and_last_step_first():
    replay = TrajectoryReplay([0], SimpleNamespace(spaces=SPACES, num_envs=2), 14, batch_size=1)
    window = NStep(1, 2, SPACES, 1, 0.9)
    for t in range(10):  # the two envs' steps interleave, and those before t = 3 are overwritten
        replay.add(window.push(transition([t, 100 + t], ended=[t in (1, 4, 9), t == 6]), ACTIVE))
    episodes = {4: [4, 3], 9: [9, 8, 7, 6, 5], 106: [106, 105, 104, 103], 109: [109, 108, 107]}

    starts = []
    for _ in range(800):
        starts.append(sample(replay, 1)[1][0])
        rest = episodes[starts[-1]][1:]
        assert [sample(replay, 1)[1][0] for _ in rest] == rest
    assert all(160 < starts.count(start) < 240 for start in episodes)
