"""Convolutions and dense layers on the CPU, forward and backward, over `patch_kernels`."""

import functools
import math
from typing import Any

import numba
import numpy as np

from rlx.values import patch_kernels as kernels
from rlx.values.products import aligned_zeros, padded
from rlx.values.vector_ir import LANES

_ZERO, _NO_FLOOR = np.float32(0.0), np.float32(-np.inf)
_NOTHING = np.zeros(0, np.float32)  # as a bias, it makes a product add to what is there
_threads = 0


@functools.cache
def _steps(count: int, stride: int) -> np.ndarray:
    return np.arange(count) * stride


def _multiply(
    left: tuple[np.ndarray, np.ndarray, np.ndarray],
    right: np.ndarray,
    out: np.ndarray,
    bias: np.ndarray | None = None,
    floor: np.float32 = _NO_FLOOR,
) -> None:
    """Into a plain matrix. `left` is an array, its rows' offsets and its terms'."""
    (a, rows, terms), width = left, right.shape[1]
    bias = _zeros(width) if bias is None else bias
    places = _steps(len(rows), width), _steps(width // LANES, LANES)
    kernels.product(a.ravel(), rows, terms, right, bias, floor, out.ravel(), *places, 8, _threads)


@functools.cache
def _zeros(count: int) -> np.ndarray:
    return np.zeros(count, np.float32)


def use_threads(count: int) -> None:
    """Remembered here, since asking Numba at every product would cost as much as a small one."""
    global _threads
    if (count := min(count, vars(numba.config)["NUMBA_NUM_THREADS"])) != _threads:
        numba.set_num_threads(count)
        _threads = count


class Dense:
    """`block` holds weights [K, N] and then a row of biases; N is a multiple of `LANES`.

    Outputs are overwritten by the next call with as many rows and the same `learns`. In bfloat16,
    a dense layer still goes backward in float32, since pairing its weights anew would cost more.
    """

    def __init__(self, block: np.ndarray, gradient: np.ndarray, bf16: bool) -> None:
        self.weight, self.bias, self.bf16 = block[:-1], block[-1], bf16
        self.weight_gradient, self.bias_gradient = gradient[:-1], gradient[-1]
        self._buffers: dict[tuple[Any, ...], np.ndarray] = {}
        self._set_patches(len(self.weight), np.zeros(1, np.int64), np.arange(len(self.weight)))

    def refresh(self) -> None:
        """Call when the weights have changed."""
        if self.bf16:
            kernels.pair_rows(self.weight, self._pairs, self._paired)

    def forward(self, x: np.ndarray, relu: bool, learns: bool, scale: float = 1.0) -> np.ndarray:
        count = len(x)
        if self.bf16 or scale != 1.0 or x.dtype != np.float32:
            x = self._converted(("x", learns), x, scale)
        y = self._buffer(("y", learns), count, len(self.corners) * len(self.bias))
        terms, weight = (self._firsts, self._paired) if self.bf16 else (self.patch, self.weight)
        _multiply((x, self._rows(count), terms), weight, y, self.bias, _ZERO if relu else _NO_FLOOR)
        if learns:
            self._x, self._gates = x, y if relu else None
        return y

    def backward(self, slopes: np.ndarray, to_inputs: bool = True) -> np.ndarray:
        """Write the parameters' gradients, and return the inputs'. It changes `slopes`."""
        if self._gates is not None:
            kernels.close_gates(slopes, self._gates)
        by_pixel = slopes.reshape(-1, len(self.bias))
        ones = np.ones(1, np.float32), _steps(1, 0), _steps(len(by_pixel), 0)
        _multiply(ones, by_pixel, self.bias_gradient)
        return self._pass_back(slopes, to_inputs)

    def _pass_back(self, slopes: np.ndarray, to_inputs: bool) -> np.ndarray:
        (count, width), x = slopes.shape, self._x
        if self.bf16:
            x = (x[:count].astype(np.uint32) << 16).view(np.float32)
        _multiply((x, self.patch, self._rows(count)), slopes, self.weight_gradient)
        # Finding the transpose of the inputs' gradient reads the weights as they lie.
        turned = self._buffer("turned", width, padded(count))
        turned[:, :count] = slopes.T
        out = self._buffer("turned out", self.size, turned.shape[1])
        _multiply((self.weight, _steps(self.size, width), _steps(width, 1)), turned, out)
        return np.ascontiguousarray(out[:, :count].T)

    def _set_patches(self, size: int, corners: np.ndarray, patch: np.ndarray) -> None:
        """A sample has `size` inputs. Patches start at `corners`, and hold the offsets `patch`."""
        self.size, self.corners, self.patch = size, corners, patch
        self._rows = functools.cache(lambda count: (_steps(count, size)[:, None] + corners).ravel())
        if self.bf16:
            pairs: list[list[int]] = []
            for k in np.argsort(patch).tolist():
                if pairs and pairs[-1][1] < 0 and patch[k] == patch[pairs[-1][0]] + 1:
                    pairs[-1][1] = k
                else:
                    pairs.append([k, -1])
            self._pairs = np.array(pairs)
            self._firsts = patch[self._pairs[:, 0]]
            self._paired = aligned_zeros((len(pairs), len(self.bias)), np.uint32)

    def _converted(self, name: Any, x: np.ndarray, scale: float = 1.0) -> np.ndarray:
        """In this layer's precision, with a row of zeros after an odd number of rows."""
        dtype, (count, width) = np.uint16 if self.bf16 else np.float32, x.shape
        out = self._buffer((name, count), count + count % 2, width, dtype)
        kernels.convert(x.ravel(), np.float32(scale), out.ravel())
        return out

    def _buffer(self, name: Any, rows: int, width: int, dtype: Any = np.float32) -> np.ndarray:
        if (name, rows, width) not in self._buffers:
            self._buffers[name, rows, width] = aligned_zeros((rows, width), dtype)
        return self._buffers[name, rows, width]


class Convolution(Dense):
    """Inputs are [planes, height, width, depth], and outputs [height, width, filters].

    The weights' rows go by kernel row, kernel column and channel. `padding` is for a first layer,
    whose inputs need no gradient.
    """

    def __init__(
        self,
        block: np.ndarray,
        gradient: np.ndarray,
        bf16: bool,
        shape: tuple[int, int, int, int],
        size: int,
        stride: int,
        padding: tuple[int, int],
    ) -> None:
        super().__init__(block, gradient, bf16)
        self._given = shape
        self._padded = shape = shape[0], shape[1] + padding[0], shape[2] + padding[1], shape[3]
        places = np.arange(math.prod(shape)).reshape(shape).transpose(1, 2, 0, 3)
        corners = places[: shape[1] - size + 1 : stride, : shape[2] - size + 1 : stride, 0, 0]
        self.out_shape = (1, *corners.shape, len(self.bias))
        self._set_patches(places.size, corners.ravel(), places[:size, :size].ravel())
        self._vectors = self.patch[::LANES].copy()

    def forward(self, x: np.ndarray, relu: bool, learns: bool, scale: float = 1.0) -> np.ndarray:
        if self._padded != self._given:
            images, (_, height, width, _) = x.reshape(-1, *self._given), self._given
            x = self._buffer(("padded", learns), len(x), self.size, x.dtype)
            x.reshape(-1, *self._padded)[:, :, :height, :width] = images
        return super().forward(x, relu, learns, scale)

    def _pass_back(self, slopes: np.ndarray, to_inputs: bool) -> np.ndarray:
        count, filters, rows = len(slopes), len(self.bias), self._rows(len(slopes))
        if self.bf16:
            slopes = self._converted("slopes", slopes)
            x, right = self._by_pairs("x", self._x), self._by_pairs("slopes", slopes)
            left = x.view(np.uint16), 2 * self.patch, 2 * self._rows(len(x))
        else:
            left, right = (self._x, self.patch, rows), slopes
        _multiply(left, right.reshape(-1, filters), self.weight_gradient)
        if not to_inputs:
            return _NOTHING

        weight = (
            self._converted("weight", self.weight).view(np.uint32) if self.bf16 else self.weight
        )
        turned = self._buffer("turned", weight.shape[1], len(weight), weight.dtype)
        turned[:] = weight.T
        out = self._buffer("inputs", count, self.size)
        out[:] = 0.0
        pixels, terms = _steps(len(rows), filters), _steps(len(turned), 1 + self.bf16)
        onto_patches = out.ravel(), rows, self._vectors, len(self.corners), _threads
        kernels.product(slopes.ravel(), pixels, terms, turned, _NOTHING, _NO_FLOOR, *onto_patches)
        return out

    def _by_pairs(self, name: str, samples: np.ndarray) -> np.ndarray:
        out = self._buffer((name, "pairs"), len(samples) // 2, samples.shape[1], np.uint32)
        kernels.pair_samples(samples, out)
        return out


class NoisyDense:
    """A dense layer of means, and one of deviations between two factors of noise."""

    def __init__(self, mean: Dense, sigma: Dense) -> None:
        self.mean, self.sigma = mean, sigma

    def forward(self, x: np.ndarray, relu: bool, learns: bool, noise: np.ndarray) -> np.ndarray:
        into, out_of = noise[: self.mean.size], np.zeros_like(self.mean.bias)
        out_of[: len(noise) - len(into)] = noise[len(into) :]
        y = self.sigma.forward(x * into, False, learns) * out_of
        y += self.mean.forward(x, False, learns)
        if learns:
            self._kept = into, out_of, y if relu else None
        return np.maximum(y, 0, out=y) if relu else y

    def backward(self, slopes: np.ndarray) -> np.ndarray:
        into, out_of, gates = self._kept
        if gates is not None:
            kernels.close_gates(slopes, gates)
        return self.sigma.backward(slopes * out_of) * into + self.mean.backward(slopes)
