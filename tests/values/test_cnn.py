"""The fused CPU passes and the CUDA graphs, each beside plain autograd on the CPU."""

import copy

import numpy as np
import pytest
import torch

from rlx.images import image_of
from rlx.rules.heads import Quantile
from rlx.spaces import Field, Spaces
from rlx.training.state_file import read_state, write_state
from rlx.training.threads import limited_threads
from rlx.values.cnn import cnn
from rlx.values.mlp import mlp
from rlx.values.optimizer import ADAM, Optimizer
from rlx.values.patch_kernels import HAS_BF16
from tests.support import build

ACTIVE = np.ones(1, bool)
OPTIMIZERS = [
    Optimizer(ADAM, 1e-3, max_grad_norm=0.5, eps=1e-3),
    Optimizer("torch.optim.RMSprop", 1e-3, centered=True, eps=1e-2),
    Optimizer("rlx.values.rmsprop.CentredRMSprop", 1e-3, decay=0.95, eps=1e-3),
]
RAINBOW = {"dueling": True, "noisy": True, "head": Quantile([0], 5)}
PAPERS = {"convolution_gradient": 0.5, "shared_bias": True}
# The observation's shape, the batch size and the network.
CASES = {
    "2015": ((4, 84, 84), 6, {"hidden": [512]}),
    "efficient": ((4, 84, 84), 5, {"convolutions": [(32, 5, 5), (64, 5, 5)], "hidden": [48, 16]}),
    "rainbow": ((10, 10, 7), 33, {"hidden": [32], **RAINBOW}),
    "stacked colour": ((2, 23, 19, 3), 3, {"hidden": []}),
    "padded": ((2, 23, 18, 3), 17, {"hidden": [48], "pad": True, **PAPERS}),
}
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
FAST = ["cpu", pytest.param("cuda", marks=needs_cuda)]


def network(case, optimizer, make=cnn, **options):
    shape, _, layers = CASES[case]
    screen = Field.between(np.zeros(shape, np.uint8), np.full(shape, 255, np.uint8))
    value = make([0], Spaces((screen,), (0, 1, 2)), optimizer, **(layers | options))
    return getattr(value, "inner", value)


def learn(value, case, updates, first=0):
    """Regress on noise. Returns the last outputs."""
    shape, rows, _ = CASES[case]
    for step in range(first, first + updates):
        random = np.random.default_rng(step)
        obs = random.integers(256, size=(1, rows, np.prod(shape)), dtype=np.uint8)
        outputs = value.forward(obs)
        value.sample(obs[:, ::-1].copy())  # must not disturb the pass that is remembered
        value.backward((outputs - random.normal(size=outputs.shape).astype(np.float32)) / rows)
        value.descend(step, ACTIVE)
    return np.concatenate([outputs, value.predict(obs), value.sample(obs[:, :1])], axis=1)


def assert_near(ours, theirs, share, name=""):
    assert np.linalg.norm(ours - theirs) < share * np.linalg.norm(theirs), name


@pytest.mark.parametrize("device", FAST)
@pytest.mark.parametrize(("precision", "share"), [("float32", 1e-3), ("bf16", 0.15)])
@pytest.mark.parametrize("case", CASES)
def test_every_gradient_equals_autograds(case, precision, share, device):
    if (precision, device) == ("bf16", "cpu") and not HAS_BF16:
        pytest.skip("this processor has no bfloat16")
    small = Optimizer("torch.optim.SGD", 0.01)
    fast = network(case, small, device=device, precision=precision)
    plain = network(case, small, device="cpu", backend="torch")
    assert type(fast) is not type(plain)
    start = copy.deepcopy(plain.policy_arrays(0))
    assert_near(learn(fast, case, 1), learn(plain, case, 1), share / 5)
    for name, after in plain.policy_arrays(0).items():
        assert_near(fast.policy_arrays(0)[name] - start[name], after - start[name], share, name)


@pytest.mark.parametrize("device", FAST)
@pytest.mark.parametrize("optimizer", OPTIMIZERS, ids=lambda optimizer: optimizer.name)
def test_updates_targets_and_saved_states_follow_autograd(optimizer, device, tmp_path):
    results = []
    for options in ({"device": device}, {"device": "cpu", "backend": "torch"}):
        value = network("rainbow", optimizer, **options)
        target, obs = value.frozen_copy(), np.full((1, 1, 700), 200, np.uint8)
        before = target.predict(obs)
        learn(value, "rainbow", 10)
        assert np.array_equal(target.predict(obs), before)
        write_state(tmp_path / "state.zip", value.state_dict())
        outputs = learn(value, "rainbow", 10, first=10)
        value.load_state_dict(read_state(tmp_path / "state.zip"))
        assert np.array_equal(learn(value, "rainbow", 10, first=10), outputs)
        target.follow(value, 0.5)
        results.append((outputs, target.predict(obs) - before))
    for ours, theirs in zip(*results, strict=True):
        assert_near(ours, theirs, 5e-3)


@pytest.mark.parametrize(
    "overrides",
    [
        "env=atari value=cnn_efficient",
        "experiment=pong_fast env.game=breakout",
        "env=custom env.factory=tests.image_envs:Lamp +env.kwargs={shape:[64,45,3],row_axis:0}",
    ],
)
def test_the_last_row_and_column_of_an_image_are_seen(overrides):
    """Breakout's paddle lies in rows that the data-efficient network's strides do not reach."""
    parts = build(*overrides.split(), "replay.capacity=10", "device=cpu", "precision=float32")
    screens = np.zeros((3, *image_of(parts.get("spaces")).shape), np.uint8)
    screens[1, :, -1], screens[2, :, :, -1] = 255, 255
    blank, *lit = parts.get("value").predict(screens.reshape(1, 3, -1))[0]
    assert not any(np.array_equal(q, blank) for q in lit)


def test_the_papers_shared_bias_and_scaled_gradient():
    def moves(**options):
        sgd = Optimizer("torch.optim.SGD", 1.0)
        value = network("padded", sgd, device="cpu", backend="torch", **options)
        before = copy.deepcopy(value.policy_arrays(0))
        value.forward(np.full((1, 1, 2 * 23 * 18 * 3), 255, np.uint8))
        value.backward(np.array([[[1, 2, 4]]], np.float32))
        value.descend(0, ACTIVE)
        after = value.policy_arrays(0)
        return {name[8:]: before[name] - after[name] for name in after}, after

    (ours, after), (plain, _) = moves(), moves(convolution_gradient=1.0, shared_bias=False)
    assert np.ptp(after["network.output.bias"]) == 0
    np.testing.assert_allclose(
        [ours["output.bias"], plain["output.bias"]], [[7] * 3, [1, 2, 4]], 1e-5
    )
    for name, factor in (("convolutions.0", 0.5), ("convolutions.1", 0.5), ("hidden.0", 1)):
        assert_near(ours[f"{name}.weight"], factor * plain[f"{name}.weight"], 1e-4)


@needs_cuda
def test_an_mlp_on_the_gpu_follows_the_cpu():
    pair = [
        network("rainbow", OPTIMIZERS[0], mlp, device=d, scaling="running") for d in ("cuda", "cpu")
    ]
    assert_near(*(learn(value, "rainbow", 20) for value in pair), 5e-3)


def test_threads_change_no_bit_of_the_fused_passes():
    results = []
    for threads in (1, 2):
        value = network("2015", Optimizer("torch.optim.SGD", 0.01), device="cpu", precision="auto")
        with limited_threads(threads):
            results.append(learn(value, "2015", 2))
    assert np.array_equal(*results)


def test_the_2015_rmsprop_keeps_its_eps_inside_the_root():
    from rlx.values.rmsprop import CentredRMSprop

    weight = torch.zeros(1, requires_grad=True)
    weight.grad = torch.tensor([2.0])
    CentredRMSprop([weight], lr=0.1, decay=0.75, eps=0.25).step()
    assert weight.item() == pytest.approx(-0.1 * 2 / (1 - 0.5**2 + 0.25) ** 0.5)
