"""Forward pass, backward pass and Adam for a Linear/ReLU stack, over BLAS.

`widths` lists the input's width and then each layer's. A buffer holds one seed's layer outputs
(or their gradients) one after another, each [B, width].
"""

import math

import numpy as np

from rlx.kernels import kernel

_ZERO = np.float32(0.0)
# Moments that decay below this would become denormal, which slows some processors severalfold.
_TINY = np.float32(1e-30)
# Up to this many multiplications, OpenBLAS skips copying its operands into a packed layout.
_UNPACKED_PRODUCT = 1_000_000


@kernel
def forward(
    parameters: np.ndarray,
    widths: np.ndarray,
    dueling: bool,
    inputs: np.ndarray,
    outputs: np.ndarray,
) -> np.ndarray:
    """Q-values [S, B, A]. Leaves each layer's outputs in `outputs`."""
    n_seeds, rows, n_layers = inputs.shape[0], inputs.shape[1], len(widths) - 1
    q = np.empty((n_seeds, rows, widths[-1] - dueling), np.float32)
    for s in range(n_seeds):
        x = inputs[s]
        for layer in range(n_layers):
            weight, bias = _layer(parameters[s], widths, layer)
            y = _layer_outputs(outputs[s], widths, layer, rows)
            _multiply(x, weight, y)
            floor = _ZERO if layer < n_layers - 1 else np.float32(-np.inf)
            for b in range(rows):
                for j in range(len(bias)):
                    total = y[b, j] + bias[j]
                    y[b, j] = floor if total < floor else total
            x = y
        _combine_heads(x, dueling, q[s])
    return q


@kernel
def backward(
    parameters: np.ndarray,
    widths: np.ndarray,
    dueling: bool,
    inputs: np.ndarray,
    outputs: np.ndarray,
    q_gradient: np.ndarray,
    scratch: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Overwrite `gradient`, given the `inputs` and `outputs` of a forward pass."""
    n_seeds, rows, last = inputs.shape[0], inputs.shape[1], len(widths) - 2
    for s in range(n_seeds):
        dy = _layer_outputs(scratch[0], widths, last, rows)
        _split_heads(q_gradient[s], dueling, dy)
        for layer in range(last, -1, -1):
            x = _layer_outputs(outputs[s], widths, layer - 1, rows) if layer else inputs[s]
            d_weight, d_bias = _layer(gradient[s], widths, layer)
            _multiply_transposed(x, dy, d_weight)
            _sum_rows(dy, d_bias)
            if dueling and layer == last:
                _separate_streams(d_weight)
            if layer:
                dx = _layer_outputs(scratch[0], widths, layer - 1, rows)
                np.dot(dy, _layer(parameters[s], widths, layer)[0].T, dx)
                for b in range(rows):
                    for i in range(dx.shape[1]):
                        slope = dx[b, i]
                        dx[b, i] = slope if x[b, i] > _ZERO else _ZERO
                dy = dx


@kernel
def adam(
    parameters: np.ndarray,
    gradient: np.ndarray,
    moments: np.ndarray,
    steps: np.ndarray,
    active: np.ndarray,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    max_norm: float,
) -> None:
    """Torch's `clip_grad_norm_` and Adam (Kingma & Ba 2015)."""
    for s in range(len(parameters)):
        if not active[s]:
            continue
        steps[s] += 1
        weights, slopes, means, squares = parameters[s], gradient[s], moments[s, 0], moments[s, 1]
        clip = np.float32(1.0)
        if max_norm < np.inf:
            clip = np.float32(min(1.0, max_norm / (math.sqrt(np.dot(slopes, slopes)) + 1e-6)))
        root_correction = math.sqrt(1.0 - beta2 ** steps[s])
        step_size = np.float32(lr * root_correction / (1.0 - beta1 ** steps[s]))
        floor = np.float32(eps * root_correction)
        rate1, rate2 = np.float32(1.0 - beta1), np.float32(1.0 - beta2)
        for i in range(len(weights)):
            slope = slopes[i] * clip
            mean = means[i] + rate1 * (slope - means[i])
            square = squares[i] + rate2 * (slope * slope - squares[i])
            means[i] = _ZERO if abs(mean) < _TINY else mean
            squares[i] = _ZERO if square < _TINY else square
            weights[i] -= step_size * mean / (np.sqrt(square) + floor)


@kernel
def blend(parameters: np.ndarray, source: np.ndarray, share: float) -> None:
    for s in range(parameters.shape[0]):
        for i in range(parameters.shape[1]):
            parameters[s, i] += np.float32(share) * (source[s, i] - parameters[s, i])


@kernel
def _layer(flat: np.ndarray, widths: np.ndarray, layer: int) -> tuple[np.ndarray, np.ndarray]:
    """Views of a layer's weights [in, out] and biases."""
    start = 0
    for earlier in range(layer):
        start += (widths[earlier] + 1) * widths[earlier + 1]
    n_in, n_out = widths[layer], widths[layer + 1]
    stop = start + n_in * n_out
    return flat[start:stop].reshape((n_in, n_out)), flat[stop : stop + n_out]


@kernel
def _layer_outputs(buffer: np.ndarray, widths: np.ndarray, layer: int, rows: int) -> np.ndarray:
    start = 0
    for earlier in range(layer):
        start += rows * widths[earlier + 1]
    return buffer[start : start + rows * widths[layer + 1]].reshape((rows, widths[layer + 1]))


@kernel
def _multiply(x: np.ndarray, weight: np.ndarray, out: np.ndarray) -> None:
    block = _UNPACKED_PRODUCT // weight.size
    block = block - block % 6 if block >= 6 else len(x)  # its kernel takes six rows at a time
    for start in range(0, len(x), block):
        np.dot(x[start : start + block], weight, out[start : start + block])


@kernel
def _multiply_transposed(x: np.ndarray, dy: np.ndarray, out: np.ndarray) -> None:
    """`x.T @ dy`, in two halves when only those are small enough to stay unpacked."""
    half = len(x) // 2
    if not half or not half * out.size <= _UNPACKED_PRODUCT < len(x) * out.size:
        np.dot(x.T, dy, out)
        return
    np.dot(x[:half].T, dy[:half], out)
    total, rest = out.ravel(), np.dot(x[half:].T, dy[half:]).ravel()
    for i in range(len(total)):
        total[i] += rest[i]


@kernel
def _sum_rows(matrix: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(out)):
        out[j] = _ZERO
    for b in range(len(matrix)):
        for j in range(len(out)):
            out[j] += matrix[b, j]


@kernel
def _combine_heads(outputs: np.ndarray, dueling: bool, q: np.ndarray) -> None:
    """When dueling, a row of `outputs` holds the value and then the advantages."""
    n_actions = q.shape[1]
    for b in range(len(q)):
        shift = _ZERO
        if dueling:
            for a in range(n_actions):
                shift -= outputs[b, 1 + a]
            shift = outputs[b, 0] + shift / np.float32(n_actions)
        for a in range(n_actions):
            q[b, a] = outputs[b, dueling + a] + shift


@kernel
def _split_heads(q_gradient: np.ndarray, dueling: bool, out: np.ndarray) -> None:
    """The gradient of `_combine_heads`."""
    n_actions = q_gradient.shape[1]
    for b in range(len(out)):
        total = _ZERO
        if dueling:
            for a in range(n_actions):
                total += q_gradient[b, a]
            out[b, 0] = total
        for a in range(n_actions):
            out[b, dueling + a] = q_gradient[b, a] - total / np.float32(n_actions)


@kernel
def _separate_streams(d_weight: np.ndarray) -> None:
    """Keep the value's stream out of the advantages, and theirs out of the value."""
    stream = len(d_weight) // 2
    for i in range(stream):
        d_weight[stream + i, 0] = _ZERO
        for j in range(1, d_weight.shape[1]):
            d_weight[i, j] = _ZERO
