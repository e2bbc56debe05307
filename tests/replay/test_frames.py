"""The replay of images, beside one that keeps every observation whole."""

import copy

import numpy as np
import pytest

from rlx.images import image_of
from rlx.interfaces import Transition
from rlx.replay.frames import FrameStore, stored_spaces
from rlx.replay.memory import UniformReplay
from rlx.replay.n_step import NStep
from rlx.replay.prioritized import ProportionalReplay
from rlx.replay.rows import empty_batch
from rlx.spaces import Field, Spaces
from tests.support import build

SEEDS, ENVS, N_STEP, GAMMA = 2, 3, 3, 0.9
ACTIVE = np.ones(SEEDS, bool)


def box(shape, dtype=np.uint8):
    return Spaces((Field.between(np.zeros(shape, dtype), np.full(shape, 255, dtype)),), (0, 1))


def steps(shape, dtype, padding, end_chance):
    """Endless random play. `padding` says what fills a first stack; None makes nothing repeat."""
    random = np.random.default_rng(0)

    def noise():
        return random.integers(1, 256, (SEEDS, ENVS, *shape)).astype(dtype)

    def first():
        stack = noise()
        if padding:
            stack[:, :, :-1] = 0 if padding == "zeros" else stack[:, :, -1:]
        return stack

    obs = first()
    while True:
        following = noise()
        if padding:
            following[:, :, :-1] = obs[:, :, 1:]
        ended = random.random((SEEDS, ENVS)) < end_chance
        yield Transition(
            obs.reshape(SEEDS, ENVS, -1),
            random.integers(2, size=ended.shape),
            random.normal(size=ended.shape),
            following.reshape(SEEDS, ENVS, -1),
            np.ones((SEEDS, ENVS, 2), bool),
            ended & (random.random(ended.shape) < 0.5),
            ended,
        )
        obs = following.copy()
        obs[ended] = first()[ended]


class Memory:
    def __init__(self, spaces, make_replay):
        self.replay, stored = make_replay(spaces), stored_spaces(spaces)
        self.window, self.frames = NStep(SEEDS, ENVS, stored, N_STEP, GAMMA), None
        self.batch = empty_batch(SEEDS, 16, stored)
        if image := image_of(spaces):
            self.frames = FrameStore(image, ENVS, (self.replay.storage.rows, self.window.window))

    def step(self, transition):
        numbered = self.frames.numbered(transition, ACTIVE) if self.frames else transition
        self.replay.add(self.window.push(numbered, ACTIVE))
        slots = self.replay.sample(self.batch, 0, ACTIVE)
        self.replay.note_errors(slots, self.batch.reward, self.batch.filled)
        return self.frames.restored(self.batch) if self.frames else self.batch


def uniform(spaces, capacity=50):
    return UniformReplay(range(SEEDS), spaces, capacity)


def by_error(spaces):
    return ProportionalReplay(range(SEEDS), spaces, 50, 0.6, 0.5, eviction="error")


@pytest.mark.parametrize("make_replay", [uniform, by_error])
@pytest.mark.parametrize(
    ("shape", "dtype", "padding", "end_chance"),
    [
        ((4, 8, 8), np.uint8, "zeros", 0.05),
        ((4, 8, 8), np.uint8, "repeats", 0.5),
        ((6, 8, 9), np.uint8, None, 0.1),
        ((8, 9, 3), np.float32, None, 0.1),
    ],
)
def test_batches_equal_those_of_whole_observations(make_replay, shape, dtype, padding, end_chance):
    compact = Memory(box(shape, dtype), make_replay)
    naive = Memory(box((int(np.prod(shape)),), np.float32), make_replay)
    assert compact.frames and not naive.frames
    for step, transition in zip(range(400), steps(shape, dtype, padding, end_chance), strict=False):
        if step == 200:  # the rest goes on from a saved state
            old, compact = compact, Memory(box(shape, dtype), make_replay)
            for name in ("replay", "window", "frames"):
                state = copy.deepcopy(getattr(old, name).state_dict())
                getattr(compact, name).load_state_dict(state)
        ours, whole = compact.step(transition), naive.step(transition)
        for name in ("obs", "action", "reward", "discount", "next_obs", "weight"):
            assert np.array_equal(getattr(ours, name), getattr(whole, name)), (step, name)


def test_a_stack_costs_one_frame_a_step_however_long_the_run():
    memory = Memory(box((4, 8, 8)), lambda spaces: uniform(spaces, 1000))
    for _, transition in zip(range(2000), steps((4, 8, 8), np.uint8, "zeros", 0.005), strict=False):
        memory.step(transition)
    assert 1000 < memory.frames.touched <= memory.frames.frames.shape[1] < 1130


def test_a_million_atari_transitions_take_at_most_7_3_gigabytes(monkeypatch):
    zeros = np.zeros  # a small machine would not lend that much, even unwritten

    def lend(shape, dtype=float):
        huge = np.prod(shape) > 1e9
        return np.broadcast_to(zeros(1, dtype), shape) if huge else zeros(shape, dtype)

    build("env=atari", "replay.capacity=10")  # loads the libraries with the real function
    monkeypatch.setattr(np, "zeros", lend)
    agent = build("env=atari", "env.actions=all", "replay=prioritized").get("agent")
    frames, replay = agent.frames, agent.replay
    assert replay.storage.capacity == 1_000_000
    arrays = frames.frames, frames.free, replay.storage.rows, replay.trees
    assert 7.056e9 < sum(array.nbytes for array in arrays) <= 7.3e9
