"""Whole updates of the replay agent, beside a plain torch DQN fed the same batches."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

from rlx.training.trainer import Trainer
from tests.support import build


class Reference(nn.Module):
    """Written from the papers, with two separate streams when dueling."""

    def __init__(self, arrays, dueling):
        super().__init__()

        def linear(name, rows=slice(None)):
            weight, bias = (arrays[f"network.{name}.{kind}"][rows] for kind in ("weight", "bias"))
            layer = nn.Linear(*reversed(weight.shape))
            layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
            return layer

        self.trunk, self.value = linear("hidden.0"), None
        if dueling:
            half = len(arrays["network.hidden.1.bias"]) // 2
            self.value = nn.Sequential(linear("hidden.1", slice(half)), nn.ReLU(), linear("value"))
            rest = linear("hidden.1", slice(half, None))
            self.head = nn.Sequential(rest, nn.ReLU(), linear("advantage"))
        else:
            self.head = nn.Sequential(linear("hidden.1"), nn.ReLU(), linear("output"))

    def forward(self, obs):
        shared = self.trunk(obs).relu()
        head = self.head(shared)
        return self.value(shared) + head - head.mean(1, keepdim=True) if self.value else head


@pytest.mark.parametrize("backend", ["fused", "torch"])
@pytest.mark.parametrize(
    ("hidden", "batch_size", "dueling", "double", "loss"),
    [
        ([24, 16], 32, False, False, "huber"),
        ([24, 16], 32, True, True, "squared"),
        ([120, 84], 129, False, True, "huber"),  # large enough to be multiplied in blocks
    ],
)
def test_updates_equal_autograd_and_adam(backend, hidden, batch_size, dueling, double, loss):
    parts = build(
        "env=acrobot",
        "replay=prioritized",
        f"loss={loss}",
        f"target={'double' if double else 'max'}",
        f"value.backend={backend}",
        f"value.hidden={hidden}",
        f"value.dueling={dueling}",
        "value.scaling=none",
        f"agent.batch_size={batch_size}",
        "agent.learning_starts=1000000",
        "optimizer.lr={start:1e-3,end:0,steps:200}",
        "optimizer.max_grad_norm=0.5",
        "+optimizer.eps=1e-4",
        "+optimizer.betas=[0.8,0.99]",
    )
    agent = parts.get("agent")
    trainer = Trainer(agent, parts.get("env").make([0], "train", 1, 50))
    trainer.interact(400)
    online = Reference(agent.value.policy_arrays(0), dueling)
    frozen = copy.deepcopy(online)
    adam = torch.optim.Adam(online.parameters(), betas=(0.8, 0.99), eps=1e-4)
    criterion = nn.HuberLoss(reduction="none") if loss == "huber" else lambda a, b: (a - b) ** 2 / 2

    for step in range(100):
        agent.update(step, trainer.active)
        names = ("obs", "action", "reward", "discount", "next_obs", "weight")
        obs, action, reward, discount, next_obs, weight = (
            torch.tensor(getattr(agent.batch, name)[0]) for name in names
        )
        with torch.no_grad():
            best = (online if double else frozen)(next_obs).argmax(1, keepdim=True)
            target = reward + discount * frozen(next_obs).gather(1, best)[:, 0]
        adam.zero_grad()
        q = online(obs).gather(1, action[:, None])[:, 0]
        (weight * criterion(q, target.float())).mean().backward()
        nn.utils.clip_grad_norm_(online.parameters(), 0.5)
        adam.param_groups[0]["lr"] = 1e-3 * (1 - step / 200)
        adam.step()

    assert weight.min() < 0.9
    assert (online(obs) - frozen(obs)).abs().mean() > 0.2
    ours = agent.value.predict(agent.batch.obs)[0]
    np.testing.assert_allclose(ours, online(obs).detach(), atol=5e-4)
