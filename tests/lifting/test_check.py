import random

import numpy as np
import pytest
import torch

import rlx
from rlx.rules.targets import Max
from tests import modules, own_parts, simulators

BASIC = ["shapes", "random stream", "state round trip"]


def with_the_global_generators(q, mask):
    noise = np.random.normal(size=q.shape) * random.random() + torch.randn(q.shape).numpy()
    return own_parts.greedy(q + noise, mask)


@pytest.mark.parametrize(
    "part",
    [
        own_parts.NoisyMax,
        own_parts.expected,
        own_parts.LeastTried,
        own_parts.ByError,
        own_parts.RandomWaves,
        with_the_global_generators,
        simulators.Drift,
    ],
)
def test_a_sound_part_passes(part):
    assert rlx.check(part) == BASIC


class KeepsItsLastBatch:
    before = 0.0

    def __call__(self, q, target):
        before, self.before = self.before, target
        return (q - (target + before) / 2) ** 2


@pytest.mark.parametrize("part", [modules.Regularised, KeepsItsLastBatch, own_parts.RewardModel])
def test_a_sound_network_or_loss_also_passes_on_its_gradient(part):
    assert rlx.check(part) == [*BASIC, "gradient"]


def forgets_the_mask(q):
    return np.eye(q.shape[1])[q.argmax(axis=1)]


class ForAllSeeds(Max):
    def __call__(self, following):
        return super().__call__(following) * random.random()


class Jittery(torch.nn.Linear):
    def __init__(self, in_features, out_features):
        super().__init__(in_features, out_features)

    def forward(self, x):
        return super().forward(x + np.random.normal())


def with_no_seed(batch_size, size):
    return np.random.default_rng().integers(size, size=batch_size)


class HidesItsState:
    def __init__(self):
        calls = iter(range(10**6))
        self.count = lambda: next(calls)

    def __call__(self, batch_size, size):
        return np.full(batch_size, self.count() % size)


class HalfDetached(torch.nn.Linear):
    def __init__(self, in_features, out_features):
        super().__init__(in_features, out_features)

    def forward(self, x):
        return super().forward(x) + super().forward(x).detach()


def half_detached_loss(q, target):
    return (target - q) * (target - q).detach()


@pytest.mark.parametrize(
    ("part", "overrides", "message"),
    [
        (forgets_the_mask, [], "a weight on an illegal action"),
        (modules.WrongWidth, [], "cannot tell what kind of part"),
        (ForAllSeeds, [], "the global generator of random"),
        (Jittery, [], "the global generator of NumPy"),
        (with_no_seed, [], "two runs of one seed different results"),
        (HidesItsState, [], "did not carry on the same once restored"),
        (simulators.Drift, ["env.kwargs.source=memory"], "depend on the seed of its reset"),
        (HalfDetached, [], "wrong gradient for weight"),
        (half_detached_loss, [], "wrong gradient for q"),
    ],
)
def test_each_fault_is_found(part, overrides, message):
    with pytest.raises(rlx.UsageError, match=message):
        rlx.check(part, *overrides)


def test_a_gradient_may_be_stopped_on_purpose():
    assert rlx.check(half_detached_loss, gradient=False) == BASIC
