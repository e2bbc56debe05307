import numpy as np
import pytest
import torch

import rlx
from rlx.values.fused_mlp import FusedMLP
from tests.support import build

USER_MODULE = ["value=module", "value._target_=tests.modules.Regularised", "device=cpu"]
OBS = np.random.default_rng(0).normal(size=(1, 8, 4)).astype(np.float32)
ACTIVE = np.ones(1, bool)


def learn(value, active=ACTIVE):
    value.backward(np.ones_like(value.forward(OBS)))
    value.descend(0, active)


@pytest.mark.parametrize(
    ("override", "fused"),
    [
        ("seeds=1", True),
        ("+optimizer.eps=1e-4", True),
        ("+optimizer.weight_decay=0.1", False),
        ("+optimizer.amsgrad=true", False),
        ("optimizer._target_=torch.optim.AdamW", False),
        ("optimizer=rmsprop", False),
        ("precision=bf16", False),
    ],
)
def test_the_fused_path_takes_only_what_it_computes_exactly(override, fused):
    value = build("value=mlp", override).get("value")
    assert isinstance(value, FusedMLP) == fused
    before = value.predict(OBS)
    learn(value)
    assert (value.predict(OBS) < before).all()


@pytest.mark.parametrize("backend", ["fused", "torch"])
def test_a_dueling_row_does_not_depend_on_the_rest_of_its_batch(backend):
    value = build("agent=dueling_dqn", f"value.backend={backend}").get("value")
    np.testing.assert_allclose(value.predict(OBS[:, :1]), value.predict(OBS)[:, :1], atol=1e-6)


def test_dropout_is_on_only_while_learning():
    value = build(*USER_MODULE).get("value")
    target = value.frozen_copy()
    assert not np.array_equal(value.forward(OBS), value.forward(OBS))
    for network in (value, target):
        np.testing.assert_array_equal(network.predict(OBS), network.predict(OBS))


def test_the_target_network_follows_buffers_too():
    value = build(*USER_MODULE).get("value")
    target = value.frozen_copy()
    learn(value)
    target.follow(value, 0.5)
    mean = value.modules[0][1].running_mean
    assert mean.abs().max() > 0
    torch.testing.assert_close(target.modules[0][1].running_mean, mean / 2)
    target.follow(value, 1.0)
    np.testing.assert_array_equal(target.predict(OBS), value.predict(OBS))


def test_an_inactive_seed_keeps_its_weights_and_buffers():
    value = build(*USER_MODULE).get("value")
    before = value.predict(OBS)
    learn(value, active=~ACTIVE)
    np.testing.assert_array_equal(value.predict(OBS), before)


def test_torchs_global_generator_is_left_alone():
    before = torch.get_rng_state()
    learn(build(*USER_MODULE).get("value"))
    assert torch.equal(torch.get_rng_state(), before)


def test_a_users_module_trains_and_loads(train):
    run = train(*USER_MODULE, "+value.width=5", "trainer.steps=200", "agent.learning_starts=100")
    assert run.summary.updates > 0
    module = rlx.load(run, trust=True).value.modules[0]
    assert module[0].out_features == 5
    assert module[1].num_batches_tracked == run.summary.updates


def test_inputs_are_standardised_by_what_training_has_seen():
    inputs = build("value=mlp").get("value").inputs
    seen = (OBS * [1e-3, 1, 1e6, 0] + [1e-2, -5, 3e6, 2]).astype(np.float32)
    inputs.observe(seen, ACTIVE)
    expected = (OBS - OBS.mean(1)) / OBS.std(1) * [1, 1, 1, 0]
    np.testing.assert_allclose(inputs(seen), expected, atol=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_matches_the_fused_path():
    networks = [build("agent=dueling_dqn", f"device={d}").get("value") for d in ("cpu", "cuda")]
    for value in networks:
        for _ in range(20):
            learn(value)
    np.testing.assert_allclose(*(value.predict(OBS) for value in networks), atol=1e-3)


def test_batch_normalisation_of_a_single_row_is_refused(train):
    with pytest.raises(rlx.UsageError, match="one row at a time"):
        train(*USER_MODULE, "agent=q_learning", "trainer.steps=5")
