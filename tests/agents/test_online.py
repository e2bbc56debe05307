"""The online agent against the textbook's pseudocode, run on the same experience."""

import itertools
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rlx.envs.finite.task import finite_task
from rlx.errors import UsageError
from rlx.mdp.exact import optimal_q, policy_q
from rlx.rules.schedules import Schedule
from rlx.rules.targets import Double, Expected, Max, Sarsa
from rlx.values.features.discrete import OneHot
from rlx.values.features.series import Polynomial
from rlx.values.features.tiles import TileCoding
from rlx.values.optimizer import Optimizer
from rlx.values.traces import Traces
from tests.online_support import (
    ACTIONS,
    EPSILON,
    GAMMA,
    LR,
    STATES,
    episodes,
    experience,
    q_table,
    random_task,
    trainer_for,
)
from tests.support import assert_same_state

TASK = random_task(max_steps=7)  # both terminal states and time limits end its episodes
SAMPLE_AVERAGES = Optimizer("auto", 1.0, visit_power=1.0)
POLICY, BEHAVIOUR = [0.7, 0.2, 0.1], [0.3, 0.3, 0.4]


def among_legal(chances):
    legal = np.array(chances) * TASK.model.mask
    return legal / legal.sum(axis=1, keepdims=True)


def next_value(rule, q, step):
    legal = q[step.after][step.legal]
    if step.terminated:
        return 0.0
    if rule is Sarsa:
        return q[step.after, step.planned]
    return legal.max() if rule is Max else (1 - EPSILON) * legal.max() + EPSILON * legal.mean()


@pytest.mark.parametrize("rule", [Max, Sarsa, Expected])
def test_one_step_updates_from_an_optimistic_start(rule):
    lr = Schedule(0.5, 0.1, 200)
    trainer = trainer_for(TASK, rule=rule, value={"initial": 3.0, "lr": lr})
    history, q = experience(trainer, 300), np.full((STATES, ACTIONS), 3.0)
    for t, step in enumerate(history, 1):
        target = step.reward + GAMMA * next_value(rule, q, step)
        q[step.state, step.action] += lr(t) * (target - q[step.state, step.action])
    assert {(s.terminated, s.ended) for s in history} == {(0, 0), (0, 1), (1, 1)}
    assert (0, 2) not in {(step.state, step.action) for step in history}
    assert_allclose(q_table(trainer.agent.value), q)
    assert trainer.agent.updates == 300


def test_sarsa_takes_the_action_that_it_bootstrapped_from():
    played = episodes(experience(trainer_for(TASK, rule=Sarsa), 200))
    pairs = [pair for episode in played for pair in itertools.pairwise(episode)]
    assert len(pairs) > 100 and all(now.planned == then.action for now, then in pairs)


def test_double_q_learning_updates_one_table_from_the_other():
    trainer = trainer_for(TASK, rule=Double)
    pair, random = trainer.agent.learner, np.random.default_rng(0)
    for learner in (pair.first, pair.second):
        learner.weights[:] = random.normal(size=learner.weights.shape)
    tables, turns = [q_table(pair.second), q_table(pair.first)], []
    for t in range(200):
        [step] = experience(trainer, 1)
        turns.append(int(pair.first_learns[0]))
        own, other = tables[turns[t]], tables[1 - turns[t]]
        best = np.argmax(np.where(step.legal, own[step.after], -np.inf))
        target = step.reward + GAMMA * other[step.after, best] * (not step.terminated)
        own[step.state, step.action] += LR * (target - own[step.state, step.action])
    assert 70 < sum(turns) < 130
    assert_allclose(q_table(trainer.agent.value), np.mean(tables, axis=0))
    assert_allclose(trainer.agent.value.policy_arrays(0)["weights"], np.mean(tables, axis=0))


@pytest.mark.parametrize("rule", [Sarsa, Max])
def test_n_step_returns_stop_at_the_end_of_an_episode(rule, n=3):
    trainer = trainer_for(TASK, rule=rule, n_step=n)
    history, q, waiting = experience(trainer, 300), np.zeros((STATES, ACTIONS)), []
    for step in history:
        waiting.append(step)
        rest = next_value(rule, q, step)
        while len(waiting) == n or (step.ended and waiting):
            total = sum(GAMMA**k * later.reward for k, later in enumerate(waiting))
            total += GAMMA ** len(waiting) * rest
            first = waiting.pop(0)
            q[first.state, first.action] += LR * (total - q[first.state, first.action])
    assert_allclose(q_table(trainer.agent.value), q)


@pytest.mark.parametrize("visits", ["first", "every"])
def test_monte_carlo_with_per_visit_steps_averages_the_returns(visits):
    settings = {"n_step": "episode", "visits": visits, "value": {"optimizer": SAMPLE_AVERAGES}}
    trainer, returns = trainer_for(random_task(), rule=Expected, **settings), {}
    for episode in episodes(experience(trainer, 600)):
        pairs = [(step.state, step.action) for step in episode]
        for t, pair in enumerate(pairs):
            if visits == "every" or pairs.index(pair) == t:
                total = sum(GAMMA**k * step.reward for k, step in enumerate(episode[t:]))
                returns.setdefault(pair, []).append(total)
    q = q_table(trainer.agent.value)
    assert_allclose([q[pair] for pair in returns], [np.mean(own) for own in returns.values()])


def test_a_visit_with_no_error_still_counts():
    task = finite_task("rlx/RandomWalk-v0", {"states": 1, "left_reward": 0.0})
    trainer = trainer_for(task, seeds=range(8), value={"optimizer": SAMPLE_AVERAGES})
    trainer.interact(50)
    table = trainer.episodes.take(np.arange(8))
    means = np.bincount(table["seed"], table["return"]) / 50
    assert_allclose(trainer.agent.value.weights[:, 0], means)


def test_monte_carlo_learns_on_a_continuing_task_at_its_horizon():
    task, settings = random_task(end_chance=0.0), {"n_step": "episode", "horizon": 10}
    trainer = trainer_for(task, rule=Expected, value={"initial": 5.0}, **settings)
    history, q = experience(trainer, 19), np.full((STATES, ACTIONS), 5.0)
    for t, step in enumerate(history[:10]):
        total = sum(GAMMA**k * later.reward for k, later in enumerate(history[t:10]))
        total += GAMMA ** (10 - t) * 5.0
        q[step.state, step.action] += LR * (total - q[step.state, step.action])
    assert_allclose(q_table(trainer.agent.value), q)


@pytest.mark.parametrize("actions", ["none", "outputs"])
@pytest.mark.parametrize(
    "method",
    [
        {},
        {"n_step": 2},
        {"traces": Traces("accumulating", 0.4)},
        {"traces": Traces("dutch", 0.4)},
    ],
)
def test_off_policy_prediction_finds_the_exact_values(actions, method):
    value = {"actions": actions, "lr": Schedule(0.1, 0.002, 4000, "exponential")}
    seeds, policies = range(40), {"policy": POLICY, "behaviour": BEHAVIOUR}
    trainer = trainer_for(TASK, seeds, value, gamma=0.7, **policies, **method)
    trainer.interact(4000)
    chances, legal = among_legal(POLICY), TASK.model.mask
    truth, wrong = (
        np.where(legal, policy_q(TASK.model, among_legal(own), 0.7), 0.0)
        for own in (POLICY, BEHAVIOUR)
    )
    learned = np.mean([q_table(trainer.agent.value, s=s, n_seeds=40) for s in seeds], axis=0)
    assert_allclose((chances * learned).sum(1), (chances * truth).sum(1), atol=0.06)
    assert abs(chances * (truth - wrong)).sum(1).max() > 0.12  # so the ratios mattered
    errors = trainer.agent.measure()["v_rmse"]
    first = (chances * (q_table(trainer.agent.value, n_seeds=40) - truth)).sum(1)
    assert errors[0] == pytest.approx(np.sqrt((first**2).mean()))


def test_off_policy_monte_carlo_is_ordinary_importance_sampling():
    value = {"actions": "none", "optimizer": Optimizer("auto", 0.05)}
    policies = {"policy": POLICY, "behaviour": lambda obs: BEHAVIOUR}
    trainer = trainer_for(random_task(end_chance=0.4), value=value, n_step="episode", **policies)
    ratio, v = among_legal(POLICY) / np.maximum(among_legal(BEHAVIOUR), 1e-9), np.zeros(STATES)
    for episode in episodes(experience(trainer, 200)):
        for t, step in enumerate(episode):
            total = sum(GAMMA**k * later.reward for k, later in enumerate(episode[t:]))
            weight = np.prod([ratio[later.state, later.action] for later in episode[t:]])
            v[step.state] += 0.05 * weight * (total - v[step.state])
    assert_allclose(q_table(trainer.agent.value)[:, 0], v)


def test_off_policy_sample_averages_are_weighted_importance_sampling():
    value = {"actions": "none", "optimizer": SAMPLE_AVERAGES}
    settings = {"policy": POLICY, "behaviour": BEHAVIOUR, "n_step": "episode"}
    trainer = trainer_for(random_task(end_chance=0.3), value=value, **settings)
    ratio = among_legal(POLICY) / np.maximum(among_legal(BEHAVIOUR), 1e-9)
    sums, weights = np.zeros((2, STATES))
    for episode in episodes(experience(trainer, 200)):
        for t, step in enumerate(episode):
            weight = np.prod([ratio[later.state, later.action] for later in episode[t:]])
            total = sum(GAMMA**k * later.reward for k, later in enumerate(episode[t:]))
            sums[step.state] += weight * total
            weights[step.state] += weight
    assert_allclose(q_table(trainer.agent.value)[:, 0], sums / weights)


def test_dyna_reaches_the_optimal_values_long_before_q_learning():
    task, errors = finite_task("rlx/BlindCliffwalk-v0", {"states": 4}), {}
    for planning_steps in (0, 20):
        trainer = trainer_for(task, epsilon=1.0, planning_steps=planning_steps)
        trainer.interact(300)
        q = q_table(trainer.agent.value, states=4)
        errors[planning_steps] = abs(q - optimal_q(task.model, GAMMA)).max()
    assert trainer.agent.updates == 300 * 21
    assert errors[20] < 1e-6 and errors[0] > 0.1


VARIANTS = {
    "q": {},
    "sarsa": {"rule": Sarsa},
    "double": {"rule": Double, "n_step": 2},
    "watkins": {"traces": Traces("replacing", 0.8, 1e-3)},
    "true online": {"rule": Sarsa, "traces": Traces("dutch", 0.8, 1e-3)},
    "n-step": {"rule": Sarsa, "n_step": 4},
    "monte carlo": {"rule": Expected, "n_step": "episode", "visits": "first"},
    "dyna": {"planning_steps": 2, "value": {"optimizer": SAMPLE_AVERAGES}},
    "prediction": {"policy": POLICY, "behaviour": "uniform", "value": {"actions": "none"}},
    "network": {
        "rule": Sarsa,
        "traces": Traces("accumulating", 0.8),
        "value": {"kind": "mlp", "lr": 0.01, "actions": "networks"},
    },
    "two networks": {"rule": Double, "value": {"kind": "mlp", "lr": 0.01}},
}


@pytest.mark.parametrize("settings", VARIANTS.values(), ids=VARIANTS)
def test_a_seed_is_the_same_alone_in_a_group_and_after_a_restore(settings):
    def build(seeds):
        trainer = trainer_for(TASK, seeds, **settings)
        trainer.episodes.budget = 30
        return trainer

    group, restored = build(range(3)), build(range(3))
    group.interact(53)
    restored.load_state_dict(group.state_dict())
    for trainer in (group, restored):
        trainer.interact(400)
    assert_same_state(group.agent.state_dict(), restored.agent.state_dict())
    s = group.steps.argmin()  # this one had to stay still while the others went on
    alone = build([s])
    alone.interact(400)
    assert_array_equal(q_table(alone.agent.value), q_table(group.agent.value, s=s, n_seeds=3))


def leaves(state):
    children = state.values() if isinstance(state, dict) else None
    return [state] if children is None else [leaf for child in children for leaf in leaves(child)]


@pytest.mark.parametrize("settings", VARIANTS.values(), ids=VARIANTS)
def test_a_state_saved_between_acting_and_observing_is_plain_and_complete(settings):
    original, restored = (trainer_for(TASK, range(8), **settings) for _ in range(2))
    original.interact(52)
    envs = original.envs
    envs.step(original.agent.act(envs.obs, envs.mask, 52), original.active)
    state = original.agent.state_dict()
    assert all(leaf.dtype.kind in "biuf" for leaf in leaves(state))
    restored.agent.load_state_dict(state)
    restored.envs.load_state_dict(envs.state_dict())
    for trainer in (original, restored):
        trainer.step = 53
        trainer.agent.observe(trainer.envs.transition, 53, trainer.active)
        trainer.interact(120)
    assert_same_state(restored.agent.state_dict(), original.agent.state_dict())


@pytest.mark.parametrize(
    "settings", [v for v in VARIANTS.values() if "kind" not in v.get("value", {})]
)
def test_linear_on_one_hot_features_equals_the_table(settings):
    linear = settings.get("value", {}) | {"kind": "linear", "features": OneHot}
    trainers = trainer_for(TASK, **settings), trainer_for(TASK, **settings | {"value": linear})
    for trainer in trainers:
        trainer.interact(300)
    assert q_table(trainers[0].agent.value).any()
    assert_array_equal(*(q_table(trainer.agent.value) for trainer in trainers))


DENSE, NETWORK = {"kind": "linear", "features": Polynomial}, {"kind": "mlp"}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"traces": Traces("replacing", 0.5), "value": DENSE}, "only for binary features"),
        ({"traces": Traces("replacing", 0.5), "value": NETWORK}, "linear in binary features"),
        ({"traces": Traces("dutch", 0.5), "value": NETWORK}, "linear in its features"),
        (
            {"traces": Traces("dutch", 0.5), "value": {"optimizer": SAMPLE_AVERAGES}},
            "one step size",
        ),
        ({"traces": Traces("dutch", 0.5), "n_step": 2}, "do not combine"),
        ({"traces": Traces("dutch", 0.5), "rule": Double}, "two learners"),
        ({"traces": Traces("dutch", 0.5), "planning_steps": 1}, "planning_steps"),
        ({"value": NETWORK | {"optimizer": SAMPLE_AVERAGES}}, "visit_power"),
        ({"value": {"actions": "none"}}, "cannot tell actions apart"),
        ({"behaviour": "uniform"}, "off-policy prediction"),
        ({"policy": "uniform", "behaviour": [1.0, 0.0, 0.0]}, "never takes"),
        ({"policy": [0.5, 0.5]}, "each of 3 actions"),
        ({"policy": [POLICY, [1.0]]}, "each of 3 actions"),
        ({"policy": [0.5, 0.4, 0.3]}, "add up to 1"),
    ],
)
def test_what_does_not_combine_is_refused_with_the_reason(settings, reason):
    with pytest.raises(UsageError, match=reason):
        trainer_for(TASK, **settings)


@pytest.mark.parametrize("value", [{"initial": 0.7}, DENSE], ids=["table", "dense"])
@pytest.mark.parametrize("name", ["q", "sarsa", "watkins", "true online"])
def test_the_fused_step_equals_the_general_one(name, value):
    settings = VARIANTS[name] | {"value": value}
    if name == "watkins":
        settings["traces"] = Traces("auto", 0.8, 1e-3)
    fused, general = (trainer_for(TASK, range(3), **settings) for _ in range(2))
    assert fused.agent.fused
    general.agent.fused = None
    for trainer in (fused, general):
        trainer.interact(200)
    assert_same_state(fused.state_dict(), general.state_dict())


@pytest.mark.parametrize(
    "settings",
    [
        {"value": {"initial": 0.7, "lr": Schedule(0.5, 0.1, 200)}, "visits": "first"},
        {"value": {"optimizer": SAMPLE_AVERAGES}, "policy": POLICY, "behaviour": "uniform"},
        {"value": {"kind": "linear", "features": partial(TileCoding, tiles=2)}, "rule": Sarsa},
    ],
)
def test_an_episode_learned_in_one_call_equals_its_updates_one_by_one(settings):
    fused, general = (trainer_for(TASK, range(3), n_step="episode", **settings) for _ in range(2))
    assert fused.agent.in_turn
    general.agent.in_turn = False
    for trainer in (fused, general):
        trainer.interact(200)
    assert_same_state(fused.state_dict(), general.state_dict())
