"""The built-in torch modules."""

import torch
from torch import nn

from rlx.values.mlp_layout import MLPLayout


class MLP(nn.Module):
    def __init__(self, layout: MLPLayout) -> None:
        super().__init__()
        layers = {name: nn.Linear(*sizes) for name, sizes in layout.linear_layers().items()}
        self.dueling = layout.dueling
        self.hidden = nn.ModuleList(layers[f"hidden.{i}"] for i in range(len(layout.hidden)))
        if layout.dueling:
            self.value, self.advantage = layers["value"], layers["advantage"]
        else:
            self.output = layers["output"]

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x.flatten(1)
        for layer in self.hidden:
            x = layer(x).relu()
        if not self.dueling:
            return self.output(x)
        value_stream, advantage_stream = x.chunk(2, dim=1)
        advantage = self.advantage(advantage_stream)
        return self.value(value_stream) + advantage - advantage.mean(dim=1, keepdim=True)
