"""Traces against their definitions: dense pseudocode, the forward view and autograd."""

from functools import partial

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from rlx.envs.control import control_task
from rlx.rules.targets import Expected, Max, Sarsa
from rlx.values.features.discrete import Lookup
from rlx.values.features.tiles import TileCoding
from rlx.values.optimizer import ADAM, SGD, Optimizer
from rlx.values.traces import Traces
from tests.online_support import (
    ACTIONS,
    GAMMA,
    LR,
    STATES,
    episodes,
    experience,
    q_table,
    random_task,
    trainer_for,
)

TASK, LAM = random_task(max_steps=12), 0.8
ROWS = np.random.default_rng(1).normal(size=(STATES, 4)) / 2
DENSE = {"kind": "linear", "features": partial(Lookup, rows=ROWS.tolist())}


@pytest.mark.parametrize("rule", [Max, Sarsa, Expected])
@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("accumulating", {}),
        ("replacing", {}),
        ("dutch", DENSE),
        ("accumulating", {"kind": "mlp", "lr": 0.01}),
    ],
)
def test_lambda_zero_equals_one_step(rule, kind, value):
    trainers = [trainer_for(TASK, (0,), value, rule, traces) for traces in (None, Traces(kind, 0))]
    for trainer in trainers:
        trainer.interact(100)
    tolerance = 1e-4 if value.get("kind") == "mlp" else 1e-12  # a network is float32
    assert_allclose(*(q_table(trainer.agent.value) for trainer in trainers), atol=tolerance)


@pytest.mark.parametrize("rule", [Max, Sarsa])
@pytest.mark.parametrize("kind", ["accumulating", "replacing"])
def test_tabular_sarsa_lambda_and_watkins_q_lambda(rule, kind):
    trainer = trainer_for(TASK, rule=rule, traces=Traces(kind, LAM))
    q, z = np.zeros((2, STATES, ACTIONS))
    for step in experience(trainer, 300):
        pair = step.state, step.action
        if rule is Max and q[pair] < q[step.state][TASK.model.mask[step.state]].max():
            z[:] = 0
        z *= GAMMA * LAM
        z[pair] = z[pair] + 1 if kind == "accumulating" else 1
        rest = q[step.after][step.legal].max() if rule is Max else q[step.after, step.planned]
        q += LR * (step.reward + GAMMA * rest * (not step.terminated) - q[pair]) * z
        z *= not step.ended
    assert_allclose(q_table(trainer.agent.value), q)


def test_true_online_sarsa_equals_the_online_lambda_return():
    """Sutton & Barto, section 12.4: at each horizon, redo the whole episode from its start."""
    trainer = trainer_for(TASK, (0,), DENSE, Sarsa, Traces("dutch", LAM))
    history = experience(trainer, 150)
    complete, w = episodes(history), np.zeros((4, ACTIONS))
    for episode in [*complete, history[sum(map(len, complete)) :]]:
        start, rests = w, []
        for horizon, last in enumerate(episode, 1):
            rests.append(0.0 if last.terminated else ROWS[last.after] @ w[:, last.planned])
            w = start.copy()
            for t, step in enumerate(episode[:horizon]):
                most, rewards = horizon - t, [later.reward for later in episode[t:]]
                returns = [
                    np.dot(GAMMA ** np.arange(n), rewards[:n]) + GAMMA**n * rests[t + n - 1]
                    for n in range(1, most + 1)
                ]
                shares = [(1 - LAM) * LAM**n for n in range(most - 1)] + [LAM ** (most - 1)]
                x = ROWS[step.state]
                w[:, step.action] += LR * (np.dot(shares, returns) - x @ w[:, step.action]) * x
    assert_allclose(trainer.agent.value.matrix[0], w, atol=1e-12)


def test_traces_on_a_network_follow_autograd():
    value = {"kind": "mlp", "optimizer": Optimizer(SGD, 0.05)}
    trainer = trainer_for(TASK, (0,), value, Sarsa, Traces("accumulating", LAM))
    arrays = trainer.agent.value.policy_arrays(0)
    names = [
        f"network.{layer}.{kind}" for layer in ("hidden.0", "output") for kind in ("weight", "bias")
    ]
    w = [torch.tensor(arrays[name], requires_grad=True) for name in names]
    z = [torch.zeros_like(part) for part in w]

    def q(state):
        return w[2] @ (w[0][:, state] + w[1]).relu() + w[3]

    for step in experience(trainer, 40):
        taken = q(step.state)[step.action]
        rest = 0.0 if step.terminated else q(step.after)[step.planned].item()
        error = step.reward + GAMMA * rest - taken.item()
        for part, trace, slope in zip(w, z, torch.autograd.grad(taken, w), strict=True):
            part.data += 0.05 * error * trace.mul_(GAMMA * LAM).add_(slope)
            trace *= not step.ended
    expected = torch.stack([q(state) for state in range(STATES)]).detach()
    assert_allclose(q_table(trainer.agent.value), expected, atol=1e-5)


def test_traces_on_the_fused_network_equal_those_in_torch():
    tables = []
    for backend in ("fused", "torch"):
        value = {"kind": "mlp", "optimizer": Optimizer(ADAM, 0.01), "backend": backend}
        trainer = trainer_for(TASK, (0,), value, Sarsa, Traces("accumulating", LAM))
        trainer.interact(40)
        tables.append(q_table(trainer.agent.value))
    assert_allclose(*tables, atol=1e-4)


@pytest.mark.parametrize("actions", ["outputs", "features", "joint"])
def test_sparse_traces_equal_dense_ones_under_each_encoding(actions):
    """A gradient limit that is never reached sends the same updates down the dense path."""
    task, weights = control_task("MountainCar-v0", max_steps=60), []
    features = partial(TileCoding, tilings=4, tiles=4, memory=128)  # collisions included
    for limit in (None, 1e9):
        optimizer = Optimizer(SGD, 0.1, limit)
        value = {"kind": "linear", "features": features, "optimizer": optimizer, "actions": actions}
        trainer = trainer_for(task, (0,), value, Sarsa, Traces("accumulating", LAM), epsilon=1.0)
        trainer.interact(150)
        weights.append(trainer.agent.value.weights)
    assert_allclose(*weights, atol=1e-12)


def test_the_cutoff_bounds_the_work_and_barely_moves_the_result():
    task, runs = control_task("MountainCar-v0", max_steps=0), []
    for cutoff in (0.0, 1e-6):
        value, traces = {"kind": "linear", "features": TileCoding}, Traces("replacing", 0.3, cutoff)
        runs.append(trainer_for(task, (0,), value, Sarsa, traces, epsilon=1.0))
        runs[-1].interact(500)
    exact, cut = (trainer.agent for trainer in runs)
    steps_to_fade = np.ceil(np.log(1e-6) / np.log(GAMMA * 0.3))
    assert cut.traces.count[0] <= 10 * steps_to_fade < exact.traces.count[0]
    assert_allclose(cut.value.weights, exact.value.weights, atol=1e-5)
