import numpy as np
import pytest

import rlx
from rlx import UsageError
from rlx.lifting.rules import OwnTarget
from rlx.lifting.sampler import OwnReplay
from rlx.rules.targets import NextState
from rlx.training.group import Group
from rlx.training.plan import Pause
from tests import own_parts
from tests.lifting.support import DQN, SHORT, own, weights
from tests.probes import probe
from tests.support import assert_same_state, build, read_rows


@pytest.mark.parametrize(
    ("settings", "builtin", "lifted"),
    [
        (DQN, ["target=max"], own("target", "best_value")),
        (DQN, ["target=double"], own("target", "double")),
        ([*SHORT, "agent=q_learning", "env=taxi"], ["target=max"], own("target", "plain_max")),
        ([*SHORT, "agent=sarsa", "env=taxi"], ["target=expected"], own("target", "expected")),
        ([*SHORT, "agent=lspi", "env=lspi_chain"], ["target=max"], own("target", "plain_max")),
        (
            [*SHORT, "agent=sarsa", "env=cliff_walking", "env.max_steps=50"],
            ["features=one_hot"],
            own("features", "one_hot"),
        ),
    ],
)
def test_a_users_version_of_a_built_in_part_learns_the_same(train, settings, builtin, lifted):
    theirs, ours = train(*settings, *lifted, "seeds=2"), train(*settings, *builtin, "seeds=2")
    assert read_rows(theirs, "episodes") == read_rows(ours, "episodes") != []
    assert_same_state(weights(theirs, 1), weights(ours, 1))


STATEFUL = [
    [*DQN, *own("target", "NoisyMax"), *own("exploration", "LeastTried")],
    [*DQN, *own("replay", "ByError"), "replay.capacity=100", *own("exploration", "epsilon_greedy")],
    [*DQN, *own("loss", "RewardModel")],
    [*SHORT, "agent=sarsa", "agent.n_step=3", *own("exploration", "LeastTried")],
    [*SHORT, "agent=q_learning", *own("target", "NoisyMax"), *own("features", "RandomWaves")],
]


@pytest.mark.parametrize("settings", STATEFUL)
def test_a_seed_resumed_alone_is_the_same_as_unbroken_and_in_company(train, settings):
    together, alone = train(*settings, "seeds=2"), train(*settings, "seed=1", "trainer.steps=150")
    alone = rlx.resume(alone, "trainer.steps=300", trust=True)
    assert read_rows(alone, "episodes") == read_rows(together, "episodes", seed=1) != []
    assert_same_state(weights(alone, 1), weights(together, 1))


@pytest.mark.parametrize("spread", [1.0, 1e-9, 0.0])
def test_a_rule_may_give_any_values_in_place_of_weights(spread):
    random = np.random.default_rng(0)
    q, wanted = 3 + spread * random.normal(size=(1, 50, 6)), random.normal(3, 2, 50)
    mask = random.random(q.shape) < 0.5
    rule = OwnTarget([0], build("env=taxi").get("spaces"), lambda: wanted)
    weights = rule(NextState(q, mask, q))
    np.testing.assert_allclose((weights * q).sum(axis=2), wanted * mask.any(axis=2), atol=1e-7)
    assert not weights[~mask].any()


def test_exploration_sees_the_state_that_it_acts_in(train):
    run = train(
        *probe("Corridor"),
        "agent=q_learning",
        "trainer.episodes=4",
        exploration=own_parts.LeastTried,
    )
    assert [row["return"] for row in read_rows(run, "episodes")] == ["0.0", "3.0", "0.0", "3.0"]


def test_a_sampler_chooses_the_batch_and_hears_its_errors():
    parts = build(
        *probe("Corridor"), "agent.n_step=1", "replay.capacity=4", *own("replay", "newest_only")
    )
    group = Group([0], agent := parts.get("agent"), parts.get("env"), parts.get("plan"))
    for step in range(1, 8):
        group.work(Pause("step", step))
        agent.replay.sample(agent.batch, step, np.ones(1, bool))
        assert (agent.batch.obs == (step - 1) % 3).all()

    replay = build(*own("replay", "ByError"), "replay.capacity=3").get("replay")
    replay.note_errors(np.array([[2, 0]]), np.array([[-5.0, 1.0]]), np.ones(1, bool))
    assert replay.members[0].instance.priority.tolist() == [1.1, 0, 5.1]


class Misnamed:
    def update_priorities(self, slots, td_error): ...

    def __call__(self, batch_size): ...


BAD_PARTS = [
    ("replay", Misnamed, "nothing would call update_priorities"),
    (
        "target",
        lambda q: q.max(axis=1, keepdims=True),
        r"shape \(\d+, 1\). Return shape \(\d+, 6\)",
    ),
    ("target", lambda q: np.full(q.shape, 1 / 6), "a weight on an illegal action"),
    ("target", lambda q, mask: mask * np.exp(q) / np.exp(q).sum(), "weights whose sum is not 1"),
    ("target", lambda q, mask: q * mask, "weights whose sum is not 1"),
    ("target", lambda q, mask: (q * mask).argmax(axis=1), "look like actions"),
    ("target", lambda q: q.max(axis=1), "without looking at mask"),
    ("target", lambda q: q * np.nan, "NaN or infinity"),
    ("features", lambda obs: np.random.random(obs.shape), "other features for the same"),
    ("target", lambda q: None, "returned a NoneType"),
    ("target", lambda q_next: q_next, "takes q_next, which rlx does not give. It gives q, mask"),
    ("exploration", lambda mask: 1.0 * mask, "not a distribution"),
    ("exploration", lambda mask: [6], r"the actions \[6\]. Return indices from 0 to 5"),
    ("exploration", lambda mask: mask.argmin(axis=1), "illegal action"),
    ("replay", lambda batch_size, size: np.full(batch_size, size), "from 0 to size - 1"),
    ("replay", lambda batch_size: (np.zeros(batch_size, int), -np.ones(batch_size)), "negative"),
    ("features", lambda obs: obs[:, 0], r"Return shape \(256, n\)"),
    ("features", lambda obs: obs + np.inf, "NaN or infinity"),
]


@pytest.mark.parametrize(("group", "part", "message"), BAD_PARTS)
def test_a_bad_answer_is_named_before_a_kernel_uses_it(train, group, part, message):
    with pytest.raises(UsageError, match=f"{group}: .*{message}"):
        train("env=taxi", "trainer.steps=30", "agent.learning_starts=10", **{group: part})


def test_a_setting_reaches_the_part_and_a_misspelt_one_is_refused():
    settings = own("target", "NoisyMax")
    assert build(*settings, "+target.noise=2").get("target").members[0].instance.noise == 2
    with pytest.raises(UsageError, match=r"target.nois is not an argument.*Did you mean noise"):
        build(*settings, "+target.nois=2")


def test_seeds_do_not_share_a_setting_that_a_part_changes():
    class Stages:
        def __init__(self, rates, high):
            high -= rates.pop()
            self.left = len(rates), high[0]

        def __call__(self, batch_size): ...

    spaces = build("env=taxi").get("spaces")
    members = OwnReplay([0, 1], spaces, Stages, 10, rates=[1, 2, 3]).members
    assert [member.instance.left for member in members] == 2 * [(2, 496)]


@pytest.mark.parametrize("part", [own_parts.LeastTried(), own_parts.LeastTried().__call__])
def test_an_object_that_seeds_would_share_is_refused(part):
    with pytest.raises(UsageError, match="whose state all seeds would share"):
        rlx.check(part)


@pytest.mark.parametrize(
    ("file", "remedy"), [("mine.yaml", "add --config-dir conf"), ("mine.yml", "to end in .yaml")]
)
def test_a_yaml_file_that_is_not_read_is_pointed_out(train, tmp_path, monkeypatch, file, remedy):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "conf/target").mkdir(parents=True)
    (tmp_path / "conf/target" / file).touch()
    with pytest.raises(UsageError, match=remedy):
        train("target=mine")


def test_a_yaml_file_that_a_built_in_one_shadows_is_refused(train, tmp_path):
    (tmp_path / "target").mkdir()
    (tmp_path / "target/double.yaml").write_text("_target_: tests.own_parts.plain_max\n")
    with pytest.raises(UsageError, match=r"double.yaml would be ignored"):
        train(config_dir=tmp_path)
