"""Faults that other libraries have shipped, in the agents whose own tests do not meet them."""

import itertools

import numpy as np
import pytest

import rlx
from rlx.training.group import Group
from rlx.training.trainer import Trainer
from tests.probes import Nested, probe
from tests.resuming import policies
from tests.support import assert_same_state, build, read_rows

ONLINE = "trainer.steps=3000 exploration.epsilon=1 optimizer.lr={start:0.1,end:0,steps:3000}"
REPLAY = (
    "value=mlp value.hidden=[16] trainer.steps=1500 agent.n_step=1 agent.batch_size=16 "
    "agent.learning_starts=20 agent.train_every=1 exploration.epsilon=1 "
    "optimizer.lr={start:0.02,end:0,steps:1500}"
)
ESTIMATED = "agent=value_iteration agent.model=estimated trainer.steps=200"
PROBES = {
    "offset spaces": (probe("Corridor"), -1, [0.75, 1.75]),
    "mask": (probe("Forbidden"), 0, [0, 1]),
    # A terminal limit would give 1, and a bootstrap from the next episode 4/3.
    "time limit": ([*probe("Endless"), "env.kwargs.truncate_at=2"], [1.0], [2]),
}


AGENTS = [
    f"agent=q_learning {ONLINE}",
    f"agent=double_q_learning {ONLINE}",
    f"agent=q_lambda {ONLINE}",
    f"agent=q_learning value=mlp value.hidden=[16] {ONLINE.replace('0.1', '0.02')}",
    f"agent=dyna_q {ONLINE}",
    f"agent=c51 head.low=0 head.high=4 {REPLAY}",
    f"agent=qr_dqn head.quantiles=5 {REPLAY}",
]


@pytest.mark.parametrize(
    ("agent", "fault"),
    # A table of transitions has one mask for each state, which that probe does not.
    [*itertools.product(AGENTS, PROBES), (ESTIMATED, "offset spaces"), (ESTIMATED, "time limit")],
)
def test_real_envs_have_their_known_values(train, agent, fault):
    env, obs, q = PROBES[fault]
    if fault == "time limit" and ("dyna_q" in agent or agent == ESTIMATED):  # they count states
        env = [*env, "env.kwargs.discrete=true"]
    run = train(*agent.split(), *env, "agent.gamma=0.5", "trainer.eval_episodes=0")
    assert rlx.load(run).q_values(obs) == pytest.approx(q, abs=0.05)


@pytest.mark.parametrize(
    "agent",
    [
        f"agent=q_learning value=mlp value.hidden=[32] {ONLINE.replace('0.1', '0.02')}",
        "agent=nfq trainer.steps=600 trainer.iterations=1",
        "agent=fqi trainer.steps=600 trainer.iterations=1 value.n_estimators=5",
    ],
)
def test_nested_observations_reach_any_approximator(train, agent):
    policy = rlx.load(train(*agent.split(), *probe("Nested"), "trainer.eval_episodes=0"))
    for answer in np.ndindex(2, 3):
        assert tuple(policy.act(Nested.show(answer))) == answer


def test_an_evaluation_breaks_ties_evenly(train):
    settings = ["optimizer.lr=0", "trainer.steps=1", "trainer.eval_episodes=400"]
    run = train("agent=q_learning", *probe("Corridor"), *settings, "trainer.eval_share=null")
    assert run.eval_returns == pytest.approx([1.5], abs=0.15)


@pytest.mark.parametrize("num_envs", [1, 3, 12])
def test_a_growing_batch_is_fitted_as_often_whatever_the_number_of_envs(num_envs):
    parts = build("agent=lspi", "env=lspi_chain", "agent.fit_every=70", f"env.num_envs={num_envs}")
    agent, task = parts.get("agent"), parts.get("env")
    Trainer(agent, task.make([0], "train", num_envs, task.max_steps)).interact(300)
    assert agent.updates[0] == 4


@pytest.mark.parametrize(
    "agent",
    [
        "agent=rainbow value.hidden=[16] agent.learning_starts=50",
        "agent=sarsa_lambda env=gym env.id=FrozenLake-v1",
        "agent=double_q_learning env=frozen_lake",
        "agent=dyna_q env=dyna_maze env.max_steps=40",
        "agent=nfq agent.fit_every=100 trainer.iterations=2 value.epochs=3",
        "agent=value_iteration agent.model=estimated env=frozen_lake",
    ],
)
def test_evaluating_draws_none_of_trainings_random_numbers(train, agent):
    settings = [*agent.split(), "trainer.steps=300", "trainer.eval_episodes=2"]
    never, often = (train(*settings, f"trainer.eval_every={every}") for every in (0, 70))
    assert len(read_rows(often, "evaluations")) > len(read_rows(never, "evaluations"))
    assert read_rows(never, "episodes") == read_rows(often, "episodes")
    assert never.eval_returns == often.eval_returns
    assert_same_state(policies(never), policies(often))


def test_the_score_is_the_last_policys_and_not_the_bests(train, monkeypatch):
    work = Group.work

    def unlearn_at_the_end(self, pause, *deadline):
        if pause.count == 300:
            value = self.agent.value
            value.load_policy_arrays(0, {name: -a for name, a in value.policy_arrays(0).items()})
        return work(self, pause, *deadline)

    monkeypatch.setattr(Group, "work", unlearn_at_the_end)
    settings = ["trainer.steps=300", "exploration.epsilon=1", "optimizer.lr=0.1"]
    run = train("agent=q_learning", *probe("Corridor"), *settings)
    assert max(float(row["return"]) for row in read_rows(run, "evaluations")) == 3
    assert run.eval_returns == [0]
