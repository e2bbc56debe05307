"""The built-in torch modules."""

from collections.abc import Sequence
from contextlib import nullcontext

import torch
from torch import nn

from rlx.images import Image
from rlx.values.mlp_layout import MLPLayout


class NoisyLinear(nn.Linear):
    """Weights with learned, factorised Gaussian noise (Fortunato et al. 2018)."""

    def __init__(self, n_in: int, n_out: int) -> None:
        super().__init__(n_in, n_out)
        self.weight_sigma = nn.Parameter(torch.zeros(n_out, n_in))
        self.bias_sigma = nn.Parameter(torch.zeros(n_out))

    def perturbed(self, x: torch.Tensor, noise: torch.Tensor) -> torch.Tensor:
        """Scaling the inputs and outputs spares building the noisy matrix."""
        into, out_of = noise.to(x.dtype).split([self.in_features, self.out_features])
        return self(x) + nn.functional.linear(x * into, self.weight_sigma, self.bias_sigma) * out_of


class MLP(nn.Module):
    """A noisy one takes the noise of `layout.noise_sizes`, and without it uses its means."""

    def __init__(self, layout: MLPLayout) -> None:
        super().__init__()
        kind = NoisyLinear if layout.noisy else nn.Linear
        layers = {name: kind(*sizes) for name, sizes in layout.linear_layers().items()}
        self.layout = layout
        self.hidden = nn.ModuleList(layers[f"hidden.{i}"] for i in range(len(layout.hidden)))
        if layout.dueling:
            self.value, self.advantage = layers["value"], layers["advantage"]
        else:
            self.output = layers["output"]

    def forward(self, x: torch.Tensor, noise: torch.Tensor | None = None) -> torch.Tensor:
        noises = iter(() if noise is None else noise.split(self.layout.noise_sizes))

        def apply(layer: nn.Module, x: torch.Tensor) -> torch.Tensor:
            return layer(x) if noise is None else layer.perturbed(x, next(noises))  # type: ignore

        x = x.flatten(1)
        for layer in self.hidden:
            x = apply(layer, x).relu()
        # Bfloat16 would round away the small gaps between actions' values.
        narrows = torch.is_autocast_enabled(x.device.type)
        with torch.autocast(x.device.type, enabled=False) if narrows else nullcontext():
            if not self.layout.dueling:
                return apply(self.output, x.float())
            value_stream, advantage_stream = x.float().chunk(2, dim=1)
            value = apply(self.value, value_stream)[:, None]
            advantage = apply(self.advantage, advantage_stream)
        advantage = advantage.unflatten(1, (self.layout.n_actions, -1))
        return (value + advantage - advantage.mean(dim=1, keepdim=True)).flatten(1)


class CNN(MLP):
    """Convolutions, each (filters, size, stride) and followed by a ReLU, and then an MLP.

    It takes images as the env gives them, and flattens its last map with the channels innermost.
    `padding` is the rows and columns of zeros that it adds below and to the right.
    """

    def __init__(
        self,
        image: Image,
        convolutions: Sequence[tuple[int, int, int]],
        layout: MLPLayout,
        padding: tuple[int, int] = (0, 0),
        convolution_gradient: float = 1.0,
        shared_bias: bool = False,
    ) -> None:
        super().__init__(layout)
        self.image, self.padding, self.convolutions = image, padding, nn.ModuleList()
        self.convolution_gradient, self.shared_bias = convolution_gradient, shared_bias
        channels = image.channels
        for filters, size, stride in convolutions:
            self.convolutions.append(nn.Conv2d(channels, filters, size, stride))
            channels = filters
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        if shared_bias:  # biases that start equal, and each get the sum of the gradients, are one
            self.output.bias.register_hook(lambda slopes: slopes.sum().repeat(len(slopes)))

    def forward(self, x: torch.Tensor, noise: torch.Tensor | None = None) -> torch.Tensor:
        x = x.reshape(-1, *self.image.shape).permute(0, 2, 3, 1, 4).flatten(3).contiguous()
        x = (x.float() * (1 / self.image.brightest)).permute(0, 3, 1, 2)
        if any(self.padding):
            x = nn.functional.pad(x, (0, self.padding[1], 0, self.padding[0]))
        for convolution in self.convolutions:
            x = convolution(x).relu()
        if x.requires_grad and self.convolution_gradient != 1.0:
            x = x.detach() + self.convolution_gradient * (x - x.detach())
        return super().forward(x.permute(0, 2, 3, 1), noise)
