"""The solvers against each other, dense linear algebra and linear programming."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import linprog

from rlx.envs.finite.task import finite_task
from rlx.mdp.counts import Counts
from rlx.mdp.exact import optimal_q, policy_q, scored_pairs
from rlx.mdp.model import Model
from rlx.mdp.paths import UnboundedError
from rlx.mdp.solvers import PolicyEvaluation, PolicyIteration, QValueIteration, ValueIteration

SOLVERS = [
    ValueIteration,
    partial(ValueIteration, in_place=True),
    QValueIteration,
    partial(QValueIteration, in_place=True),
    PolicyIteration,
    partial(PolicyIteration, sweeps=3),
]


def solved(solver):
    assert any(solver.within(solver.iterate(), 1e-13) for _ in range(20_000))
    return solver


def random_mdp(seed, states=12, actions=3):
    """A model, with its dense chances [N, A, N] of going on and its mean rewards [N, A]."""
    random = np.random.default_rng(seed)
    going_on, rewards, outcomes = np.zeros((states, actions, states)), np.zeros((states, 3)), []
    for s, a in np.ndindex(states, actions):
        if a == 0 or random.random() < 0.7:
            for k, chance in enumerate(random.dirichlet(np.ones(4))):
                after, reward = random.integers(states), random.normal()
                outcomes.append((s, a, chance, after, reward, k == 0))
                going_on[s, a, after] += chance * (k != 0)
                rewards[s, a] += chance * reward
    random.shuffle(outcomes)
    return Model.from_outcomes((states, actions), outcomes, 0), going_on, rewards


@pytest.mark.parametrize("gamma", [0.0, 0.9, 1.0])
@pytest.mark.parametrize("seed", range(5))
def test_every_planner_agrees_with_a_linear_program_and_a_linear_solve(seed, gamma):
    model, going_on, rewards = random_mdp(seed)
    bellman = (gamma * going_on - np.eye(12)[:, None])[model.mask]
    v = linprog(np.ones(12), bellman, -rewards[model.mask], bounds=(None, None)).x
    q = rewards + gamma * going_on @ v
    greedy = np.arange(12), np.where(model.mask, q, -np.inf).argmax(axis=1)
    solve = np.linalg.solve(np.eye(12) - gamma * going_on[greedy], rewards[greedy])
    for make in SOLVERS:
        solver = solved(make(model, gamma))
        np.testing.assert_allclose(solver.q, q, atol=1e-7)
        np.testing.assert_allclose(solver.v, solve, atol=1e-10)
    np.testing.assert_allclose(optimal_q(model, gamma), q, atol=1e-7)


@pytest.mark.parametrize("gamma", [0.9, 1.0])
def test_a_policys_values_match_a_dense_solve(gamma):
    model, going_on, rewards = random_mdp(0)
    policy = np.random.default_rng(0).random((12, 3)) * model.mask
    policy /= policy.sum(axis=1, keepdims=True)
    moves = np.einsum("sa,sat->st", policy, going_on)
    v = np.linalg.solve(np.eye(12) - gamma * moves, (policy * rewards).sum(axis=1))
    np.testing.assert_allclose(policy_q(model, policy, gamma), rewards + gamma * going_on @ v)
    for sweeps in (None, 1):
        solver = solved(PolicyEvaluation(model, gamma, sweeps=sweeps, policy=policy))
        np.testing.assert_allclose(solver.q, rewards + gamma * going_on @ v)


@pytest.mark.parametrize(
    ("name", "value"), [("FrozenLake-v1", 14 / 17), ("CliffWalking-v1", -13), ("Taxi-v4", 7.93)]
)
def test_without_a_discount_all_reach_the_known_optimum(name, value):
    model = finite_task(name).model
    for make in SOLVERS:
        assert model.start @ solved(make(model, 1.0)).v == pytest.approx(value)


def test_in_place_sweeps_use_the_newest_values():
    model = finite_task("rlx/BoyanChain-v0").model
    in_place, synchronous = ValueIteration(model, 1.0, in_place=True), ValueIteration(model, 1.0)
    assert (in_place.iterate(), synchronous.iterate()) == (24, 3)


def certain(states, *moves):
    """From (state, action, next state, reward), where a next state of None ends the episode."""
    outcomes = [(s, a, 1.0, after or 0, reward, after is None) for s, a, after, reward in moves]
    return Model.from_outcomes((states, 2), outcomes, 0)


@pytest.mark.parametrize("make", SOLVERS)
@pytest.mark.parametrize(
    ("model", "values"),
    [
        pytest.param(certain(1, (0, 0, 0, 0), (0, 1, None, -5)), [0], id="resting beats ending"),
        pytest.param(
            certain(2, (0, 0, 0, 0), (0, 1, 1, 1), (1, 0, None, -2)),
            [0, -2],
            id="a gain is followed by a larger loss",
        ),
        pytest.param(
            certain(2, (0, 0, 1, 0), (0, 1, None, -5), (1, 0, 1, -1)), [-5], id="avoidable trap"
        ),
        pytest.param(certain(2, (0, 0, None, 3), (1, 0, 1, 1)), [3], id="unreachable loop"),
    ],
)
def test_undiscounted_loops(make, model, values):
    np.testing.assert_allclose(solved(make(model, 1.0)).v[: len(values)], values, atol=1e-12)


@pytest.mark.parametrize(
    "model",
    [
        certain(1, (0, 0, 0, -1)),
        certain(2, (0, 0, 1, 0), (0, 1, None, 5), (1, 0, 1, 1)),
        certain(1, (0, 0, 0, 1), (0, 1, None, 0)),
    ],
)
def test_endless_rewards_have_no_answer(model):
    assert optimal_q(model, 1.0) is None and optimal_q(model, 0.9) is not None
    with pytest.raises(UnboundedError):
        solved(PolicyIteration(model, 1.0))


def test_a_policy_that_never_ends_has_values_only_if_it_is_paid_nothing():
    stay = np.array([[1.0, 0.0]])
    assert policy_q(certain(1, (0, 0, 0, -1), (0, 1, None, 4)), stay, 1.0) is None
    assert policy_q(certain(1, (0, 0, 0, 0), (0, 1, None, 4)), stay, 1.0).tolist() == [[0, 4]]


def test_only_pairs_that_an_agent_can_learn_are_scored():
    assert scored_pairs(finite_task("CliffWalking-v1").model).sum() == (48 - 11) * 4
    assert scored_pairs(finite_task("FrozenLake-v1").model).sum() == (16 - 5) * 4
    blackjack = finite_task("rlx/Blackjack-v0").model
    soft_21 = (blackjack.observations[:, [0, 2]] == (21, 1)).all(axis=1)
    assert soft_21.sum() == 20 and not scored_pairs(blackjack)[soft_21].any()


def test_counts_give_frequencies_and_mean_rewards_in_bounded_memory():
    counts = Counts(2, 1, (3, 2))
    # State, action, next state, reward, terminated, ended. A time limit ends the last two.
    steps = [(0, 1, 0, 1.0, 0, 0), (0, 1, 0, 3.0, 0, 0), (0, 1, 0, 7.0, 1, 1), (0, 1, 2, 5.0, 0, 1)]
    steps.append((1, 0, 0, 9.0, 0, 1))
    kinds = (np.int64, np.int64, np.int64, float, bool, bool)
    arrays = [[np.full((2, 1), x, t) for x, t in zip(row, kinds, strict=True)] for row in steps]
    for repeat in range(5000):
        for step in arrays:
            counts.add(tuple(step), np.array([True, repeat == 0]))
    assert len(counts.rows) < 25_000
    for model in counts.models():
        assert model.chance.tolist() == [0.5, 0.25, 0.25, 1]
        assert model.reward.tolist() == [2, 7, 5, 9]
        assert model.terminated.tolist() == [False, True, True, False]  # state 2 was never left
        assert model.mask.tolist() == [[False, True], [True, False], [False, False]]
        np.testing.assert_allclose(model.start, [2 / 3, 1 / 3, 0])


@pytest.mark.parametrize("mixes", [True, False], ids=["random", "chain"])
def test_the_values_of_a_policy_on_a_large_table(mixes):
    """Factorising the first takes minutes, and iteration does not finish the second."""
    n, random = 30_000, np.random.default_rng(0)
    state = np.arange(n).repeat(3)
    after = random.integers(n, size=3 * n) if mixes else np.minimum(state + 1, n - 1)
    v, gamma = random.normal(size=n), 0.99 if mixes else 1.0
    ends = np.zeros(3 * n, bool) if mixes else state == n - 1
    reward = v[state] - gamma * v[after] * ~ends  # which makes v the answer
    model = Model.from_columns(
        (n, 1), state, 0 * state, np.full(3 * n, 1 / 3), after, reward, ends, 0
    )
    np.testing.assert_allclose(policy_q(model, np.ones((n, 1)), gamma)[:, 0], v, atol=1e-9)


def test_the_optimal_values_of_a_long_corridor():
    model = finite_task("rlx/Grid-v0", {"map": "S" + "." * 2999 + "G"}).model
    assert optimal_q(model, 1.0)[0].tolist() == [-3000, -2999, -3000, -3000]
