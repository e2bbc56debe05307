"""Forward pass, backward pass and Adam for a Linear/ReLU stack.

`widths` lists the input's width and then each layer's. Layers are padded to whole vectors with
units whose weights stay zero. A buffer holds one seed's layer outputs (or their gradients) one
after another, each [B, padded width]. The first `n_values` outputs of a dueling network are the
state's value, one for each atom of its head, and the rest are advantages; otherwise it is zero.
An unsigned index spares the test for a negative one, which would keep a loop from being vectorised.
"""

import math

import numpy as np

from rlx.kernels import kernel
from rlx.values.products import multiply, padded, transpose
from rlx.values.sparse_products import multiply_columns, multiply_rows

_ZERO = np.float32(0.0)
# Moments that decay below this would become denormal, which slows some processors severalfold.
_TINY = np.float32(1e-30)


@kernel
def forward(
    parameters: np.ndarray,
    widths: np.ndarray,
    n_values: int,
    inputs: np.ndarray,
    outputs: np.ndarray,
) -> np.ndarray:
    """Q-values [S, B, A]. Leaves each layer's outputs in `outputs`."""
    n_seeds, rows, n_layers = inputs.shape[0], inputs.shape[1], len(widths) - 1
    q = np.empty((n_seeds, rows, widths[-1] - n_values), np.float32)
    for s in range(n_seeds):
        x = inputs[s]
        for layer in range(n_layers):
            weight, bias = layer_views(parameters[s], widths, layer)
            y = _layer_outputs(outputs[s], widths, layer, rows)
            floor = _ZERO if layer < n_layers - 1 else np.float32(-np.inf)
            multiply_rows(x, widths[layer], weight, bias, floor, None, y)
            x = y
        _combine_heads(x, n_values, q[s])
    return q


@kernel
def backward(
    parameters: np.ndarray,
    widths: np.ndarray,
    n_values: int,
    inputs: np.ndarray,
    outputs: np.ndarray,
    q_gradient: np.ndarray,
    scratch: np.ndarray,
    spare: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Overwrite `gradient`, given the `inputs` and `outputs` of a forward pass.

    `spare` has room for any one layer's weights.
    """
    n_seeds, rows, last = inputs.shape[0], inputs.shape[1], len(widths) - 2
    ones = np.ones((rows, 1), np.float32)
    for s in range(n_seeds):
        dy = _layer_outputs(scratch[0], widths, last, rows)
        _split_heads(q_gradient[s], n_values, dy)
        for layer in range(last, -1, -1):
            x = _layer_outputs(outputs[s], widths, layer - 1, rows) if layer else inputs[s]
            d_weight, d_bias = layer_views(gradient[s], widths, layer)
            multiply_columns(x, widths[layer], dy, d_weight)
            multiply(ones.T[:1], dy, None, None, None, d_bias)
            if n_values and layer == last:
                _separate_streams(d_weight, widths[layer] // 2, n_values)
            if layer:
                dx = _layer_outputs(scratch[0], widths, layer - 1, rows)
                weight = layer_views(parameters[s], widths, layer)[0]
                transposed = spare[: weight.size].reshape(weight.shape[::-1])
                transpose(weight, transposed)
                multiply_rows(dy, widths[layer + 1], transposed, None, None, x, dx)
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
        clip = clip_factor(gradient[s], max_norm)
        arrays = parameters[s], gradient[s], moments[s, 0], moments[s, 1]
        adam_step(arrays, steps[s], clip, lr, beta1, beta2, eps)


@kernel
def clip_factor(slopes: np.ndarray, max_norm: float) -> np.float32:
    if max_norm == np.inf:
        return np.float32(1.0)
    return np.float32(min(1.0, max_norm / (math.sqrt(np.dot(slopes, slopes)) + 1e-6)))


@kernel
def adam_step(
    arrays: tuple[np.ndarray, ...],
    count: int,
    clip: np.float32,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> None:
    weights, slopes, means, squares = arrays
    root_correction = math.sqrt(1.0 - beta2**count)
    step_size = np.float32(lr * root_correction / (1.0 - beta1**count))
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
def layer_views(flat: np.ndarray, widths: np.ndarray, layer: int) -> tuple[np.ndarray, np.ndarray]:
    """Views of a layer's weights [in, out] and biases [1, out]."""
    start, n_in, n_out = 0, widths[0], padded(widths[1])
    for later in range(layer):
        start, n_in, n_out = start + (n_in + 1) * n_out, n_out, padded(widths[later + 2])
    block = flat[start : start + (n_in + 1) * n_out].reshape((n_in + 1, n_out))
    return block[:n_in], block[n_in:]


@kernel
def _layer_outputs(buffer: np.ndarray, widths: np.ndarray, layer: int, rows: int) -> np.ndarray:
    start, width = 0, padded(widths[layer + 1])
    for earlier in range(layer):
        start += rows * padded(widths[earlier + 1])
    return buffer[start : start + rows * width].reshape((rows, width))


@kernel
def _combine_heads(outputs: np.ndarray, n_values: int, q: np.ndarray) -> None:
    """Q = V + A - the mean of A over the actions, for each atom."""
    for b in range(len(q)):
        for i in range(q.shape[1]):
            q[b, i] = outputs[b, np.uint64(n_values + i)]
    n_actions = q.shape[1] // max(n_values, 1)
    for b in range(len(q) if n_values else 0):
        for atom in range(n_values):
            shift = outputs[b, atom] - _over_actions(q, b, atom, n_values) / np.float32(n_actions)
            for a in range(n_actions):
                q[b, np.uint64(a * n_values + atom)] += shift


@kernel
def _split_heads(q_gradient: np.ndarray, n_values: int, out: np.ndarray) -> None:
    """The gradient of `_combine_heads`."""
    entries = out.ravel()
    for i in range(len(entries)):
        entries[i] = _ZERO
    for b in range(len(out)):
        for i in range(q_gradient.shape[1]):
            out[b, np.uint64(n_values + i)] = q_gradient[b, i]
    n_actions = q_gradient.shape[1] // max(n_values, 1)
    for b in range(len(out) if n_values else 0):
        for atom in range(n_values):
            total = out[b, atom] = _over_actions(q_gradient, b, atom, n_values)
            for a in range(1, n_actions + 1):
                out[b, np.uint64(a * n_values + atom)] -= total / np.float32(n_actions)


@kernel
def _over_actions(rows: np.ndarray, b: int, atom: int, atoms: int) -> np.float32:
    total, i = _ZERO, atom
    while i < rows.shape[1]:
        total, i = total + rows[b, np.uint64(i)], i + atoms
    return total


@kernel
def _separate_streams(d_weight: np.ndarray, stream: int, n_values: int) -> None:
    """Keep the value's stream out of the advantages, and theirs out of the value."""
    for i in range(stream):
        for j in range(n_values):
            d_weight[stream + i, j] = _ZERO
        for j in range(n_values, d_weight.shape[1]):
            d_weight[i, np.uint64(j)] = _ZERO
