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


class WrongInputs(nn.Linear):
    def __init__(self, out_features):
        super().__init__(7, out_features)


class AlwaysDropping(nn.Linear):
    def __init__(self, in_features, out_features):
        super().__init__(in_features, out_features)

    def forward(self, x):
        return super().forward(nn.functional.dropout(x, 0.5, training=True))
