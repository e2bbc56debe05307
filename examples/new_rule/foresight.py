"""An auxiliary loss: the network's first layer must also predict the next observation."""

from torch import nn


class Foresight(nn.Module):
    def __init__(self, network, in_features, n_actions, weight):
        super().__init__()
        self.predictor = nn.Linear(network.hidden[0].out_features, n_actions * in_features)
        self.n_actions, self.weight = n_actions, weight

    def forward(self, q, target, network, batch):
        hidden = network.hidden[0](batch.obs).relu()
        by_action = self.predictor(hidden).unflatten(1, (self.n_actions, -1))
        surprise = (by_action[range(len(q)), batch.action] - batch.next_obs).square().mean(dim=1)
        return {"loss": (target - q).square() / 2 + self.weight * surprise, "surprise": surprise}
