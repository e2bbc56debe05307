"""The distributional losses and the Munchausen target, beside the papers' formulas in autograd."""

import numpy as np
import pytest
import torch

from rlx.errors import UsageError
from rlx.interfaces import Batch
from rlx.rules.greedy import greedy_weights
from rlx.rules.head_kernels import project
from rlx.rules.heads import Categorical, Quantile
from rlx.rules.targets import Munchausen, NextState, bootstrap

B, A, N = 12, 3, 11
ROWS = torch.arange(B)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def batch(random):
    discount = np.where(random.random((1, B)) < 0.3, 0.0, 0.9)
    action, reward = random.integers(A, size=(1, B)), 3 * random.normal(size=(1, B))
    mask, weight = np.ones((1, B, A), bool), random.random((1, B))
    return Batch(None, action, reward, discount, None, mask, weight, np.ones(1, bool))


def check_against(reference, head, batch, random):
    outputs, following = (2 * random.normal(size=(2, 1, B, A, N))).astype(np.float32)
    weights = greedy_weights(head.values(following), batch.next_mask)
    gradient, priority = head(outputs, batch, batch.reward, weights, following)

    leaf = torch.tensor(outputs[0], dtype=torch.float64, requires_grad=True)
    reward, discount = torch.tensor(batch.reward.T), torch.tensor(batch.discount.T)
    taken = leaf[ROWS, torch.tensor(batch.action[0])]
    losses = reference(taken, reward, discount, torch.tensor(following[0]).double())
    (losses * torch.tensor(batch.weight[0])).mean().backward()
    np.testing.assert_allclose(priority[0], losses.detach(), rtol=1e-4)
    np.testing.assert_allclose(gradient[0], leaf.grad, atol=1e-6)
    assert head.diagnostics()["loss"] == pytest.approx(losses.mean().item(), rel=1e-4)


def test_the_categorical_loss(batch, random):
    support = torch.linspace(-5, 5, N).double()  # one apart

    def reference(logits, reward, discount, following):
        chances = following.softmax(2)
        best = chances[ROWS, (chances @ support).argmax(1)]
        moved = (reward + discount * support).clamp(-5, 5)
        target = ((1 - (moved[:, None] - support[:, None]).abs()).clamp(0) * best[:, None]).sum(2)
        return torch.nn.functional.kl_div(logits.log_softmax(1), target, reduction="none").sum(1)

    check_against(reference, Categorical([0], -5, 5, N), batch, random)


@pytest.mark.parametrize("kappa", [0, 1, 2.5])
def test_the_quantile_loss(batch, random, kappa):
    def reference(quantiles, reward, discount, following):
        target = reward + discount * following[ROWS, following.mean(2).argmax(1)]
        error = target[:, None] - quantiles[:, :, None]
        cost = error.abs()
        if kappa:
            cost = torch.where(cost <= kappa, cost**2 / 2, kappa * (cost - kappa / 2)) / kappa
        shares = (torch.arange(N)[:, None] + 0.5) / N
        return ((shares - (error < 0).double()).abs() * cost).mean(2).sum(1)

    check_against(reference, Quantile([0], N, kappa), batch, random)


@pytest.mark.parametrize(
    ("reward", "discount", "expected"),
    [
        (0.0, 1.0, [0.2, 0.3, 0.5]),
        (1.0, 1.0, [0, 0.2, 0.8]),
        (-9.0, 1.0, [1, 0, 0]),
        (0.25, 0.0, [0, 0.75, 0.25]),
    ],
)
def test_a_target_on_an_atom_or_beyond_the_ends_keeps_its_mass(reward, discount, expected):
    chances, support = np.array([[[[0.2, 0.3, 0.5]]]], np.float32), np.array([-1.0, 0.0, 1.0])
    reward, discount = np.array([[reward]]), np.array([[discount]])
    target = project(chances, np.ones((1, 1, 1)), reward, discount, support)
    np.testing.assert_allclose(target[0, 0], expected, atol=1e-6)


def test_the_munchausen_target(batch, random):
    rule, (q_next, q_before) = Munchausen(0.5, 0.9, -1.0), random.normal(size=(2, 1, B, A))
    following = NextState(q_next, batch.next_mask, q_next, q_before=q_before)
    reward = batch.reward + rule.bonus(following, batch)
    target = bootstrap(reward, batch.discount, rule(following), q_next)

    scaled = 0.5 * (torch.tensor(q_before[0]) / 0.5).log_softmax(1)[ROWS, batch.action[0]]
    assert scaled.min() < -1 < scaled.max()
    soft_value = 0.5 * (torch.tensor(q_next[0]) / 0.5).logsumexp(1).numpy()
    expected = batch.reward + 0.9 * scaled.clamp(-1).numpy() + batch.discount * soft_value
    np.testing.assert_allclose(target, expected)

    batch.next_mask[0, 0, 0] = False
    with pytest.raises(UsageError, match="masks some"):
        rule.bonus(following, batch)
