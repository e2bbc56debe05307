"""Torch modules such as a user might write."""

from torch import nn


class Regularised(nn.Sequential):
    def __init__(self, in_features, out_features, width=16):
        super().__init__(
            nn.Linear(in_features, width),
            nn.BatchNorm1d(width),
            nn.Tanh(),
            nn.Dropout(0.3),
            nn.Linear(width, out_features),
        )


class WrongWidth(nn.Linear):
    def __init__(self, in_features):
        super().__init__(in_features, 7)
