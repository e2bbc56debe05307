"""Parts such as a user might write, each for one seed."""

from collections import Counter, deque

import numpy as np
import torch


def greedy(values, mask):
    values[~mask] = -np.inf  # in place, which must not reach rlx's own arrays
    best = values == values.max(axis=1, keepdims=True)
    return best / best.sum(axis=1, keepdims=True)


def plain_max(q, mask):
    return greedy(q, mask)


def double(q_online: torch.Tensor, mask: torch.Tensor):
    return torch.from_numpy(greedy(q_online.numpy(), mask.numpy()))


def expected(behaviour):
    return behaviour


class NoisyMax:
    """A rule with a random stream, and a memory of its calls."""

    def __init__(self, rng, noise=0.1):
        self.rng, self.noise, self.recent = rng, noise, deque(maxlen=3)

    def __call__(self, q, mask):
        self.recent.append(q.mean())
        return greedy(q + self.rng.normal(0, self.noise + np.std(self.recent), q.shape), mask)


def epsilon_greedy(q, mask, step, start=1.0):
    epsilon = start / (1 + step / 100)
    return (1 - epsilon) * greedy(q, mask) + epsilon * mask / mask.sum(axis=1, keepdims=True)


class LeastTried:
    """Takes the action that it has tried least in the state."""

    def __init__(self):
        self.tries = Counter()

    def __call__(self, obs, mask):
        actions = []
        for row, legal in zip(obs, mask, strict=True):
            state = tuple(row.round(1).tolist())
            actions.append(min(np.flatnonzero(legal), key=lambda a: self.tries[state, a]))
            self.tries[state, actions[-1]] += 1
        return actions


def newest_only(batch_size, newest):
    return np.full(batch_size, newest)


class ByError:
    def __init__(self, capacity, rng):
        self.priority, self.rng = np.zeros(capacity), rng

    def add(self, slots, reward):
        self.priority[slots] = 1 + np.abs(reward)

    def update(self, slots, td_error):
        self.priority[slots] = 0.1 + np.abs(td_error)

    def __call__(self, batch_size, size):
        chance = self.priority[:size] / self.priority[:size].sum()
        slots = self.rng.choice(size, batch_size, p=chance)
        return slots, chance.min() / chance[slots]


def one_hot(obs, high):
    return np.eye(int(high[0]) + 1)[obs[:, 0].astype(int)]


class RandomWaves:
    def __init__(self, n_columns, rng, waves=20):
        self.frequencies = torch.from_numpy(rng.normal(size=(n_columns, waves))).float()

    def __call__(self, obs: torch.Tensor):
        return torch.cos(obs @ self.frequencies)


def squares(obs):
    return np.hstack([obs, obs**2])


def smooth_l1(q, target):
    return torch.nn.functional.smooth_l1_loss(q, target, reduction="none")


def q_learning_loss(network, target_network, batch):
    q = network(batch.obs).gather(1, batch.action[:, None])[:, 0]
    best = target_network(batch.next_obs).masked_fill(~batch.next_mask, -1e9).amax(dim=1)
    error = batch.reward + batch.discount * best - q
    return {"loss": (batch.weight * error**2 / 2).mean(), "td_error": error}


class RewardModel(torch.nn.Module):
    """Also predicts the reward from the first layer, through dropout."""

    def __init__(self, network):
        super().__init__()
        self.predictor = torch.nn.Linear(network.hidden[0].out_features, 1)
        self.calls = 0

    def forward(self, q, target, network, batch):
        self.calls += 1
        hidden = torch.dropout(network.hidden[0](batch.obs).tanh(), 0.1, train=True)
        miss = (self.predictor(hidden)[:, 0] - batch.reward) ** 2
        return {"loss": (target - q) ** 2 + miss * (1 + 1 / self.calls), "miss": miss}


def best_value(q, mask):
    return np.where(mask, q, -np.inf).max(axis=1)
