"""The built-in CNN on the CPU, in compiled passes instead of autograd.

Each seed's parameters are one flat vector, which the optimizer steps in a single sweep. The
module's tensors are views of it, so saving, loading and exporting go through the module as usual.
"""

import math
from collections.abc import Mapping
from typing import Any, Self

import numba
import numpy as np
import torch
from torch import nn

from rlx.interfaces import Approximator, Arrays
from rlx.values.fused_kernels import clip_factor
from rlx.values.optimizer import Optimizer
from rlx.values.patch_kernels import HAS_BF16, adam
from rlx.values.patch_layers import Convolution, Dense, NoisyDense, use_threads
from rlx.values.products import aligned_zeros, padded
from rlx.values.torch_network import TorchNetwork, build_optimizer
from rlx.values.vector_ir import LANES


def can_fuse(widths: list[int], optimizer: Optimizer, precision: str) -> bool:
    whole_vectors = all(width % LANES == 0 for width in widths)
    return whole_vectors and optimizer.is_elementwise and (precision != "bf16" or HAS_BF16)


class _Passes:
    """One module's layers. Making it moves the module's parameters into `flat`."""

    def __init__(self, module: Any, bf16: bool) -> None:
        self.layout, self.scale = module.layout, 1 / module.image.brightest
        self.convolution_gradient = module.convolution_gradient
        self.shared_bias = module.shared_bias
        weights = [p for name, p in module.named_parameters() if "weight" in name]
        size = sum((w[0].numel() + 1) * padded(len(w)) for w in weights)
        self.flat = nn.Parameter(torch.from_numpy(aligned_zeros((size,))))
        self.gradient = self.flat.grad = torch.from_numpy(aligned_zeros((size,)))
        self._used, self.stale = 0, True

        self.convolutions, shape, padding = [], module.image.shape, module.padding
        for each in module.convolutions:
            geometry = shape, each.kernel_size[0], each.stride[0], padding
            layer = Convolution(*self._adopt(each.weight, each.bias), bf16, *geometry)
            self.convolutions.append(layer)
            shape, padding = layer.out_shape, (0, 0)
        self.means, self.sigmas = [], []
        for name in self.layout.linear_layers():
            each, narrow = module.get_submodule(name), bf16 and name.startswith("hidden")
            self.means.append(Dense(*self._adopt(each.weight, each.bias), narrow))
            if self.layout.noisy:
                self.sigmas.append(Dense(*self._adopt(each.weight_sigma, each.bias_sigma), narrow))
        self.dense: list[Any] = list(map(NoisyDense, self.means, self.sigmas)) or self.means

    def forward(self, x: np.ndarray, noise: np.ndarray | None, learns: bool) -> np.ndarray:
        if self.stale:
            for layer in (*self.convolutions, *self.means, *self.sigmas):
                layer.refresh()
            self.stale = False
        layout, depth = self.layout, len(self.layout.hidden)
        noises = [] if noise is None else np.split(noise, np.cumsum(layout.noise_sizes))

        def dense(i: int, x: np.ndarray) -> np.ndarray:
            if noises:
                return self.dense[i].forward(x, i < depth, learns, noises[i])
            return self.means[i].forward(x, i < depth, learns)

        for i, convolution in enumerate(self.convolutions):
            x = convolution.forward(x, True, learns, 1.0 if i else self.scale)
        for i in range(depth):
            x = dense(i, x)
        outputs = layout.n_actions * layout.atoms
        if not layout.dueling:
            return dense(depth, x)[:, :outputs]
        stream = layout.hidden[-1]
        value = dense(depth, x[:, :stream].copy())[:, None, : layout.atoms]
        advantage = dense(depth + 1, x[:, stream:].copy())[:, :outputs]
        advantage = advantage.reshape(len(x), -1, layout.atoms)
        mean = advantage.sum(axis=1, keepdims=True) / layout.n_actions
        return (value + advantage - mean).reshape(len(x), -1)

    def backward(self, slopes: np.ndarray) -> None:
        depth = len(self.layout.hidden)

        def last(i: int, slopes: np.ndarray) -> np.ndarray:
            wide = np.zeros((len(slopes), len(self.means[i].bias)), np.float32)
            wide[:, : slopes.shape[1]] = slopes
            return self.dense[i].backward(wide)

        if self.layout.dueling:
            by_action = slopes.reshape(len(slopes), self.layout.n_actions, -1)
            total = by_action.sum(axis=1)
            centred = (by_action - total[:, None] / self.layout.n_actions).reshape(slopes.shape)
            slopes = np.hstack([last(depth, total), last(depth + 1, centred)])
        else:
            slopes = last(depth, slopes)
        if self.shared_bias:
            biases = self.means[depth].bias_gradient[: self.layout.n_actions]
            biases[:] = biases.sum()
        for layer in self.dense[:depth][::-1]:
            slopes = layer.backward(slopes)
        if self.convolution_gradient != 1.0:
            slopes *= self.convolution_gradient
        for layer in self.convolutions[:0:-1]:
            slopes = layer.backward(slopes)
        self.convolutions[0].backward(slopes, to_inputs=False)

    def _adopt(self, weight: nn.Parameter, bias: nn.Parameter) -> tuple[np.ndarray, np.ndarray]:
        """A layer's blocks of parameters and of gradients, [inputs + 1, padded outputs]."""
        outputs, inputs = len(weight), weight[0].numel()
        place = slice(self._used, self._used + (inputs + 1) * padded(outputs))
        block, self._used = self.flat.data[place].view(inputs + 1, -1), place.stop
        view = block[:-1, :outputs].T
        if weight.ndim == 4:
            view = view.unflatten(1, (*weight.shape[2:], -1)).permute(0, 3, 1, 2)
        weight.data, bias.data = view.copy_(weight.data), block[-1, :outputs].copy_(bias.data)
        return block.numpy(), self.gradient[place].view_as(block).numpy()


class FusedCNN(TorchNetwork):
    stateful = ("moments", "adam_steps")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.bf16 &= HAS_BF16
        threads = torch.get_num_threads()
        numba.get_num_threads()  # starts Numba's pool, which resets the OpenMP that torch shares
        torch.set_num_threads(threads)
        self.passes = [_Passes(module, self.bf16) for module in self.modules]
        flats, self.adam = [own.flat for own in self.passes], self.settings.plain_adam
        self.optimizers = [build_optimizer(self.settings, [f]) for f in flats if not self.adam]
        self.moments = aligned_zeros((len(flats), 2, len(flats[0]) if self.adam else 0))
        self.adam_steps = np.zeros(len(flats), np.int64)

    def predict(self, obs: np.ndarray) -> np.ndarray:
        return self._run(obs, noisy=False, learns=False)

    def sample(self, obs: np.ndarray) -> np.ndarray:
        return self._run(obs, self.noise_size > 0, learns=False)

    def forward(self, obs: np.ndarray) -> np.ndarray:
        return self._run(obs, self.noise_size > 0, learns=True)

    def backward(self, q_gradient: np.ndarray) -> None:
        for own, slopes in zip(self.passes, q_gradient, strict=True):
            own.backward(slopes)

    def flat_gradient(self) -> np.ndarray:
        return np.stack([own.gradient.numpy() for own in self.passes])

    def set_flat_gradient(self, gradient: np.ndarray) -> None:
        for own, flat in zip(self.passes, gradient, strict=True):
            own.gradient.numpy()[:] = flat

    def step_optimizer(self, s: int, lr: float) -> None:
        own = self.passes[s]
        own.stale = True
        if not self.adam:
            return super().step_optimizer(s, lr)
        self.adam_steps[s] += 1
        weights, slopes = own.flat.data.numpy(), own.gradient.numpy()
        clip = np.float32(clip_factor(slopes, self.settings.max_grad_norm or math.inf))
        adam(weights, slopes, self.moments[s], self.adam_steps[s], clip, lr, *self.adam)

    def frozen_copy(self) -> Self:
        frozen = super().frozen_copy()
        frozen.moments = frozen.moments[:, :, :0]
        frozen.passes = [_Passes(module, self.bf16) for module in frozen.modules]
        return frozen

    def follow(self, source: Approximator, share: float) -> None:
        assert isinstance(source, FusedCNN)
        for own, other in zip(self.passes, source.passes, strict=True):
            own.flat.data.lerp_(other.flat.data, share)  # exact at 1
            own.stale = True

    def finite(self) -> np.ndarray:
        return np.array([np.isfinite(own.flat.data.numpy()).all() for own in self.passes])

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        super().load_policy_arrays(s, arrays)
        self.passes[s].stale = True

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        for own in self.passes:
            own.stale = True

    def _run(self, obs: np.ndarray, noisy: bool, learns: bool) -> np.ndarray:
        use_threads(torch.get_num_threads())
        outputs = []
        for s, (own, x) in enumerate(zip(self.passes, self.inputs(obs), strict=True)):
            outputs.append(own.forward(x, self.draw_noise(s) if noisy else None, learns))
        return np.array(outputs)
