import copy

import numpy as np
import pytest
import torch
from scipy import stats

import rlx
from rlx.streams import streams
from rlx.training.trainer import Trainer
from rlx.values.fused_mlp import FusedMLP
from rlx.values.noise import draw_factors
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
        ("+optimizer.weight_decay=0.1", True),
        ("optimizer=rmsprop", True),
        ("value.noisy=true", True),
        ("optimizer._target_=torch.optim.Adafactor", False),  # it treats matrices as matrices
        ("precision=bf16", False),
    ],
)
def test_the_fused_path_takes_only_what_it_computes_exactly(override, fused):
    value = build("value=mlp", override).get("value")
    assert isinstance(value, FusedMLP) == fused
    before = value.predict(OBS)
    learn(value)
    assert (value.predict(OBS) < before).all()


@pytest.mark.parametrize(
    "overrides",
    [
        "value.noisy=true",
        "agent=rainbow head.atoms=7",
        "agent=qr_dqn value.dueling=true optimizer=rmsprop +optimizer.momentum=0.5",
        "value.noisy=true value.hidden=[] optimizer=sgd",
        "optimizer._target_=torch.optim.AdamW +optimizer.amsgrad=true",
        "agent=dueling_dqn optimizer=dqn_rmsprop optimizer.lr=5e-3",
    ],
)
def test_the_fused_path_learns_as_the_torch_path_does_and_takes_over_its_state(overrides):
    common = ["env=acrobot", "value.hidden=[20,9]", "optimizer.max_grad_norm=2", "device=cpu"]
    common += ["head.low=-100", "head.high=0"] * ("rainbow" in overrides)

    def network(backend):
        value = build(*common, *overrides.split(), f"value.backend={backend}").get("value")
        return getattr(value, "inner", value)

    fused, general = network("fused"), network("torch")
    if general.noise_size:
        fused.random[:] = general.random
    random, start = np.random.default_rng(0), copy.deepcopy(fused.policy_arrays(0))
    for step in range(30):
        if step == 20:
            fused = network("fused")
            fused.load_state_dict(general.state_dict())
        obs = random.normal(size=(1, 8, 6)).astype(np.float32)
        outputs = fused.forward(obs), general.forward(obs)
        np.testing.assert_allclose(*outputs, atol=1e-4)
        np.testing.assert_allclose(fused.sample(obs), general.sample(obs), atol=1e-4)
        slopes = random.normal(size=outputs[0].shape).astype(np.float32)
        for value in (fused, general):
            value.backward(slopes)
            value.descend(step, ACTIVE)
    ours, torchs = fused.policy_arrays(0), general.policy_arrays(0)
    assert ours.keys() == torchs.keys()
    for name in ours:
        np.testing.assert_allclose(ours[name], torchs[name], atol=1e-4)
        assert name.startswith("inputs") or np.abs(ours[name] - start[name]).max() > 1e-3


def test_the_factors_of_noise_are_signed_roots_of_independent_normal_draws():
    factors = draw_factors(streams([0], "noise"), 0, 100_001)
    draws = factors * np.abs(factors)
    assert len(draws) == 100_001 and stats.kstest(draws, "norm").pvalue > 0.01
    for series in (draws, np.abs(draws)):
        assert abs(np.corrcoef(series[1:], series[:-1])[0, 1]) < 0.01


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


@pytest.mark.parametrize("overrides", ["value.noisy=true", "value.actions=networks optimizer=sgd"])
def test_traces_go_on_from_the_torch_path(overrides):
    def trainer(backend):
        settings = ["agent=sarsa_lambda", "value=mlp", "value.hidden=[5]", "optimizer.lr=1e-3"]
        parts = build(*settings, *overrides.split(), f"value.backend={backend}", "device=cpu")
        return Trainer(parts.get("agent"), parts.get("env").make([0], "train", 1, 50))

    general, fused = trainer("torch"), trainer("fused")
    general.interact(5)
    assert general.agent.traces.trace.any()
    fused.load_state_dict(copy.deepcopy(general.state_dict()))
    for each in (general, fused):
        each.interact(8)
    np.testing.assert_allclose(*(t.agent.value.predict(OBS) for t in (general, fused)), atol=1e-5)


def test_a_noisy_online_seed_is_the_same_in_any_company(train):
    settings = "agent=sarsa agent.n_step=4 value=mlp value.noisy=true trainer.steps=200 workers=1"
    runs = [train(*settings.split(), seeds) for seeds in ("seeds=3", "seed=2")]
    np.testing.assert_array_equal(*(rlx.load(run, seed=2).q_values(OBS[0, 0]) for run in runs))
