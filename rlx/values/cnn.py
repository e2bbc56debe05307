"""Convolutional networks for image observations."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np

from rlx.errors import UsageError
from rlx.images import Image, image_of
from rlx.interfaces import Approximator, Arrays
from rlx.rules.heads import Head
from rlx.settings import Count, Finite, Positive
from rlx.spaces import Spaces
from rlx.state import Stateful
from rlx.streams import generator
from rlx.values.distributions import with_head
from rlx.values.mlp_layout import MLPLayout, uniform_weights
from rlx.values.optimizer import Optimizer

Convolutions = Sequence[tuple[Count, Count, Count]]  # filters, size and stride

_DQN_2015, _MINATAR = ((32, 8, 4), (64, 4, 2), (64, 3, 1)), ((16, 3, 1),)
_MIDDLING = ((16, 4, 2), (32, 3, 2))


class ImageInputs(Stateful):
    """Images go to the module as they are, which keeps them bytes until they are on its device."""

    def __init__(self, image: Image) -> None:
        self.image, self.shape = image, image.shape

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        return np.asarray(obs, self.image.dtype)

    def observe(self, obs: np.ndarray, active: np.ndarray) -> None:
        pass

    def policy_arrays(self, s: int) -> Arrays:
        return {}


def cnn(
    seeds: Sequence[int],
    spaces: Spaces,
    optimizer: Optimizer,
    head: Head | None = None,
    device: str = "auto",
    precision: str = "float32",
    *,
    convolutions: Convolutions | None = None,
    pad: bool = False,
    hidden: Sequence[Count],
    dueling: bool = False,
    noisy: bool = False,
    noise: Positive = 0.5,
    backend: Literal["auto", "fused", "torch"] = "auto",
    initial: Finite = 0.0,
    convolution_gradient: Positive = 1.0,
    shared_bias: bool = False,
) -> Approximator:
    """Without `convolutions`, the 2015 paper's, or smaller ones if the image is too small.

    Strides that do not fit the image never reach its last rows and columns, unless `pad` adds
    zeros beyond them.
    """
    if (image := image_of(spaces)) is None:
        raise UsageError(
            "A convolutional network needs images: one Box of at least 8x8, with its channels "
            "first or last. Use value=mlp for this env."
        )
    side = min(image.height, image.width)
    if not convolutions:
        convolutions = _DQN_2015 if side >= 36 else _MIDDLING if side > 16 else _MINATAR
    ignored = {}
    if dueling or head:
        shared_bias, ignored = False, {"value.shared_bias": "it needs a plain layer of Q-values"}
    height, rows = _along(image.height, convolutions, pad)
    width, columns = _along(image.width, convolutions, pad)
    if min(height, width) < 1:
        raise UsageError(
            f"value.convolutions leave nothing of a {image.height}x{image.width} image. "
            "Use value=auto, or smaller sizes and strides."
        )
    features, atoms = height * width * convolutions[-1][0], head.size if head else 1
    layout = MLPLayout(features, tuple(hidden), spaces.n_actions, dueling, atoms, noisy * noise)

    from rlx.values.cuda_network import network_kind
    from rlx.values.fused_cnn import FusedCNN, can_fuse
    from rlx.values.networks import CNN
    from rlx.values.torch_network import choose_device

    widths = [*(filters for filters, _, _ in convolutions), *hidden]
    fusable = can_fuse(widths, optimizer.for_kind("mlp"), precision)
    fusable = fusable and choose_device(device).type == "cpu"
    if backend == "fused" and not fusable:
        raise UsageError(
            "value.backend=fused needs the CPU, widths in multiples of 16, Adam, RMSprop or SGD, "
            "and for bf16 a processor that has it. Use value.backend=auto."
        )
    kind = FusedCNN if fusable and backend != "torch" else network_kind(backend, device)
    make_module = partial(
        CNN, image, convolutions, layout, (rows, columns), convolution_gradient, shared_bias
    )
    network = kind(seeds, ImageInputs(image), make_module, optimizer, device, precision)
    for s, seed in enumerate(seeds):
        weights = layout.initial_weights(seed, initial)
        if shared_bias:
            weights["network.output.bias"][1:] = weights["network.output.bias"][0]
        random, channels = generator(seed, "convolutions"), image.channels
        for i, (filters, size, _) in enumerate(convolutions):
            weights |= uniform_weights(f"convolutions.{i}", (filters, channels, size, size), random)
            channels = filters
        network.load_policy_arrays(s, weights)
    network.ignored = layout.ignored | ignored
    return with_head(network, head, spaces.n_actions)


def _along(pixels: int, convolutions: Convolutions, pad: bool) -> tuple[int, int]:
    """Along one side: the last map's length, and the zeros that the image needs."""
    reach, step = 1, 1  # the pixels that one output sees, and those from it to the next
    for _, size, stride in convolutions:
        reach, step = reach + (size - 1) * step, step * stride
    zeros = (reach - pixels) % step if pad and pixels >= reach else 0
    return (pixels + zeros - reach) // step + 1, zeros
