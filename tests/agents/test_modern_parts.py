"""Images, heads, noise and Munchausen targets, in whole runs."""

import numpy as np
import pytest

import rlx
from rlx.errors import UsageError
from rlx.experiment.checks import check_jobs
from rlx.experiment.jobs import compose_jobs
from rlx.images import image_of
from rlx.overrides import flatten
from rlx.training.trainer import Trainer
from tests.image_envs import Lamp
from tests.support import assert_same_state, build

LAMP = ("env=custom", "env.factory=tests.image_envs:Lamp", "agent.learning_starts=20")
QUICK = ("trainer.steps=300", "agent.batch_size=16", "trainer.eval_every=0", "device=cpu")


def lamp(shape, row_axis, dtype="uint8"):
    return *LAMP, *QUICK[1:], f"+env.kwargs={{shape:{shape},row_axis:{row_axis},dtype:{dtype}}}"


@pytest.mark.parametrize(
    ("shape", "row_axis", "dtype", "view"),
    [
        ([40, 50, 3], 0, "uint8", (1, 40, 50, 3)),
        ([3, 20, 30], 1, "uint8", (3, 20, 30, 1)),
        ([12, 9], 0, "uint8", (1, 12, 9, 1)),
        ([2, 9, 9, 3], 1, "float32", (2, 9, 9, 3)),
    ],
)
def test_a_users_images_are_learned_from_with_defaults(train, shape, row_axis, dtype, view):
    policy = rlx.load(train(*lamp(shape, row_axis, dtype), QUICK[0]), trust=True)
    assert image_of(policy.spaces).shape == view
    env = Lamp(shape, row_axis, dtype)
    for seed in range(4):
        screen, _ = env.reset(seed=seed)
        np.testing.assert_allclose(policy.q_values(screen), np.eye(2)[env.lit], atol=0.15)


@pytest.mark.parametrize(
    "overrides",
    [
        "agent=c51 value=mlp",
        "agent=c51 target=munchausen value=mlp value.dueling=true",
        "agent=qr_dqn replay=rank target=double value=mlp value.noisy=true",
        "agent=qr_dqn target=munchausen agent.target_network=soft",
        "agent=munchausen_dqn agent.target_network=none",
        "agent=rainbow",
    ],
)
def test_the_parts_combine_and_find_the_right_values(train, overrides):
    support = ["head.low=-1", "head.high=2"] * ("c51" in overrides or "rainbow" in overrides)
    wary = ["exploration.epsilon=1", "optimizer.lr=3e-3", "trainer.steps=600"]
    run = train(*lamp([8, 8], 0), *overrides.split(), *support, *wary)
    env = Lamp([8, 8], 0)
    q = rlx.load(run, trust=True).q_values(env.reset(seed=0)[0])
    # Munchausen adds 0.9 times the worse action's gap, cut at 1, to that gap.
    worse = -0.9 * ("munchausen" in overrides)
    np.testing.assert_allclose([q[env.lit], q[1 - env.lit]], [1, worse], atol=0.15)


def test_noise_moves_acting_but_not_evaluation():
    value, obs = build("value.noisy=true").get("value"), np.ones((1, 1, 4), np.float32)
    draws, mean = np.array([value.sample(obs) for _ in range(200)]), value.predict(obs)
    assert np.array_equal(mean, value.predict(obs)) and draws.std(axis=0).min() > 0.01
    assert np.abs(draws.mean(axis=0) - mean).max() < draws.std(axis=0).min()


def test_evaluating_a_module_that_always_drops_out_leaves_training_alone():
    import torch

    states, before = [], torch.get_rng_state()
    for evaluates in (False, True):
        parts = build("value=module", "value._target_=tests.modules.AlwaysDropping", *QUICK)
        agent = parts.get("agent")
        agent.learning_starts, envs = 5, parts.get("env").make([0], "train", 1, 50)
        trainer = Trainer(agent, envs)
        for step in (20, 40):
            trainer.interact(step)
            if evaluates:
                assert np.array_equal(agent.value.predict(envs.obs), agent.value.predict(envs.obs))
        states.append(agent.state_dict())
    assert_same_state(*states)
    assert torch.equal(before, torch.get_rng_state())


def test_each_job_of_the_ablation_lacks_one_part_of_rainbow():
    jobs = check_jobs(compose_jobs(["experiment=rainbow_ablation"]))
    whole, *others = (flatten(checked.job.config) for checked in jobs)
    keys = ["target._target_", "replay._target_", "value.dueling", "agent.n_step", "head._target_"]
    keys.append("value.noisy")
    assert [[key for key in keys if other.get(key) != whole[key]] for other in others] == [
        [key] for key in keys
    ]
    assert whole["exploration.epsilon.end"] == 0 < others[-1]["exploration.epsilon.end"]


@pytest.mark.parametrize(
    ("experiment", "expected"),
    [
        ("atari_dqn", {"agent.n_step": 1, "agent.target_every": 10_000, "optimizer.lr": 2.5e-4}),
        ("atari_double_dqn", {"agent.target_every": 30_000, "exploration.epsilon.end": 0.01}),
        ("atari_per", {"value.shared_bias": True, "replay.alpha": 0.6, "optimizer.lr": 6.25e-5}),
        ("atari_dueling", {"value.dueling": True, "optimizer.max_grad_norm": 10}),
        ("atari_rainbow", {"replay.alpha": 0.5, "head.high": 10, "replay.beta.steps": 50_000_000}),
        ("atari_rainbow", {"exploration.epsilon.start": 0, "exploration.epsilon.end": 0}),
        ("minatar_dqn", {"agent.train_every": 1, "replay.capacity": 100_000}),
        ("atari_fast", {"env.life_loss": True, "value.pad": True}),
        ("pong_fast", {"env.protocol": "noop", "value.pad": False}),
    ],
)
def test_the_papers_settings_build(experiment, expected):
    [job] = compose_jobs([f"experiment={experiment}"])
    assert flatten(job.config).items() >= expected.items()
    build(f"experiment={experiment}", "replay.capacity=100")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("agent=c51 env=pendulum", "head.low and head.high"),
        ("agent=c51 loss=huber", "loss of its own"),
        ("agent=qr_dqn env=taxi value=table", "needs a network"),
        ("agent=sarsa value=mlp head=quantile", "Only a replay agent"),
        ("agent=q_learning target=munchausen", "needs a replay agent"),
        ("optimizer._target_=torch.optim.LBFGS", "closure"),
        (
            "value=module value._target_=tests.modules.WrongInputs",
            r"fails on inputs of shape \(2, 4",
        ),
    ],
)
def test_what_cannot_work_is_refused(train, overrides, message):
    with pytest.raises(UsageError, match=message):
        train(*overrides.split(), "trainer.steps=10")
