"""A stack of sigmoid layers with one output, trained by Rprop on the whole batch.

Rows go through in blocks that stay in cache. Inside a block each unit's values lie side by side,
so that even a layer of five units fills the processor's vectors. A layer's inputs end with a
constant 1, whose weight is the bias.
"""

import numpy as np

from rlx.kernels import kernel

BLOCK = 256
_ZERO, _ONE = np.float32(0.0), np.float32(1.0)
_GROWTH, _SHRINKAGE, _SMALLEST_STEP = 1.2, 0.5, 1e-6
_SATURATED = np.float32(20.0)
_TAYLOR = tuple(np.float32(1 / n) for n in (120, 24, 6, 2, 1, 1))


@kernel
def layer(parameters: np.ndarray, widths: np.ndarray, index: int) -> np.ndarray:
    """A view [out, in + 1]."""
    start = 0
    for i in range(index):
        start += (widths[i] + 1) * widths[i + 1]
    n_in, n_out = widths[index] + 1, widths[index + 1]
    return parameters[start : start + n_in * n_out].reshape(n_out, n_in)


@kernel
def in_blocks(inputs: np.ndarray, action: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """[blocks, width + 1, rows]: each row's inputs, its action's row of `codes`, and a 1."""
    rows, width = min(len(inputs), BLOCK), inputs.shape[1] + codes.shape[1]
    blocks = np.ones((-(-len(inputs) // rows), width + 1, rows), np.float32)
    for n in range(len(inputs)):
        k, b = divmod(n, rows)
        for i in range(inputs.shape[1]):
            blocks[k, i, b] = inputs[n, i]
        for i in range(codes.shape[1]):
            blocks[k, inputs.shape[1] + i, b] = codes[action[n], i]
    return blocks


@kernel
def every_action(
    parameters: np.ndarray, widths: np.ndarray, inputs: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """The outputs [N, A]."""
    outputs = np.empty((len(inputs), len(codes)))
    action = np.empty(len(inputs), np.int64)
    for a in range(outputs.shape[1]):
        action[:] = a
        blocks = in_blocks(inputs, action, codes)
        units, rows = _units(widths, blocks.shape[2]), blocks.shape[2]
        for k in range(len(blocks)):
            _forward(parameters, widths, blocks[k], units)
            for b in range(min(rows, len(inputs) - k * rows)):
                outputs[k * rows + b, a] = units[-1, 0, b]
    return outputs


@kernel
def rprop(
    parameters: np.ndarray,
    widths: np.ndarray,
    blocks: np.ndarray,
    wanted: np.ndarray,
    epochs: int,
    first_step: float,
    largest_step: float,
    decay: float,
) -> None:
    """Minimise the mean squared error plus `decay` times the sum of the squared weights.

    This is Rprop (Riedmiller & Braun 1993) without backtracking.
    """
    units, slopes = _units(widths, blocks.shape[2]), _units(widths, blocks.shape[2])
    steps, before = np.full(len(parameters), first_step), np.zeros(len(parameters))
    gradient, share = np.zeros(len(parameters)), np.empty_like(parameters)
    for _ in range(epochs):
        for k in range(len(blocks)):
            _forward(parameters, widths, blocks[k], units)
            _backward(parameters, widths, blocks[k], units, wanted[k * BLOCK :], slopes, share)
            for i in range(len(share)):
                gradient[i] += share[i]
        for i in range(len(parameters)):
            sign = np.sign(gradient[i] + decay * len(wanted) * parameters[i])
            agreement = sign * before[i]
            if agreement > 0:
                steps[i] = min(steps[i] * _GROWTH, largest_step)
            elif agreement < 0:
                steps[i], sign = max(steps[i] * _SHRINKAGE, _SMALLEST_STEP), 0.0
            parameters[i] -= sign * steps[i]
            before[i], gradient[i] = sign, 0.0


@kernel
def _units(widths: np.ndarray, rows: int) -> np.ndarray:
    """Room for each layer's outputs, followed by the constant."""
    return np.ones((len(widths) - 1, widths[1:].max() + 1, rows), np.float32)


@kernel
def _forward(parameters: np.ndarray, widths: np.ndarray, x: np.ndarray, units: np.ndarray) -> None:
    for index in range(len(widths) - 1):
        y = units[index, : widths[index + 1]]
        np.dot(layer(parameters, widths, index), x, y)
        flat = y.reshape(-1)
        for i in range(len(flat)):
            flat[i] = _sigmoid(flat[i])
        x = units[index, : widths[index + 1] + 1]


@kernel
def _backward(
    parameters: np.ndarray,
    widths: np.ndarray,
    block: np.ndarray,
    units: np.ndarray,
    wanted: np.ndarray,
    slopes: np.ndarray,
    gradient: np.ndarray,
) -> None:
    for b in range(block.shape[1]):
        slopes[-1, 0, b] = units[-1, 0, b] - wanted[b] if b < len(wanted) else _ZERO
    for index in range(len(widths) - 2, -1, -1):
        dy = slopes[index, : widths[index + 1]]
        flat, y = dy.reshape(-1), units[index].reshape(-1)
        for i in range(len(flat)):
            flat[i] *= y[i] * (_ONE - y[i])
        x = units[index - 1, : widths[index] + 1] if index else block
        np.dot(dy, x.T, layer(gradient, widths, index))
        if index:
            np.dot(layer(parameters, widths, index).T, dy, slopes[index - 1, : widths[index] + 1])


@kernel
def _sigmoid(x: np.float32) -> np.float32:
    """exp(-x) is a series for exp(-x / 32), squared five times: libm's would not vectorise."""
    x = _SATURATED if x > _SATURATED else x
    x = -_SATURATED if x < -_SATURATED else x
    small, power = x * np.float32(-1 / 32), _ZERO
    for coefficient in _TAYLOR:
        power = power * small + coefficient
    for _ in range(5):
        power *= power
    return _ONE / (_ONE + power)
