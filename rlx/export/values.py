"""Each kind of value, as operators from flat observations [B, D] to Q-values [B, A]."""

import sys
from typing import Any

import numpy as np

from rlx.data.support import Supported
from rlx.export.features import linear_values, state_numbers
from rlx.export.graph import Graph, NotExportable, Tensor
from rlx.fitting.per_seed import predict_rows
from rlx.fitting.sigmoid_net import SigmoidNet
from rlx.interfaces import QFunction
from rlx.rules.heads import Categorical, Head, Quantile
from rlx.spaces import Spaces
from rlx.values.distributions import Distributions
from rlx.values.encodings import ActionInput, SeparateNetworks, StateValues
from rlx.values.fused_mlp import FusedMLP
from rlx.values.inputs import NetworkInputs
from rlx.values.linear import Linear
from rlx.values.reward_scale import Rescaled

_MOST_TABULATED = 2**22
_IN_PYTHON = "Use rlx.load(DIR) in Python."


def q_values(g: Graph, value: QFunction, spaces: Spaces, rows: Tensor) -> Tensor:
    """A value that has no operators of its own is written as a table, if it has few enough."""
    try:
        with g.all_or_nothing():
            return _translate(g, value, spaces, rows, 0)
    except NotExportable:
        if not 0 < spaces.n_states * spaces.n_actions <= _MOST_TABULATED:
            raise
        table = predict_rows(value, spaces.every_state())[0]
        return g("Gather", table, state_numbers(g, rows, spaces.categories))


def _translate(g: Graph, value: Any, spaces: Spaces, rows: Tensor, s: int) -> Tensor:
    if isinstance(value, Supported):
        shown = value.shown[s]
        if len(shown) > 1:
            shown = g("Gather", shown, state_numbers(g, rows, spaces.categories))
        q = g.cast(_translate(g, value.inner, spaces, rows, s), np.float64)
        return g("Where", shown, q, -np.inf)
    if isinstance(value, Rescaled):
        q = g.cast(_translate(g, value.inner, spaces, rows, s), np.float64)
        return g("Div", q, value.scale[s])
    if isinstance(value, Distributions):
        outputs = _translate(g, value.inner, spaces, rows, s)
        return _means(g, value.head, g.reshape(outputs, 0, spaces.n_actions, -1))
    if isinstance(value, StateValues):
        v = _translate(g, value.inner, value.inner_spaces, rows, s)
        return g.columns(v, np.zeros(spaces.n_actions))
    if isinstance(value, ActionInput):
        pairs = _with_each(g, rows, spaces.n_columns, value.codes)
        q = _translate(g, value.inner, value.inner_spaces, pairs, s)
        return g.reshape(q, -1, spaces.n_actions)
    if isinstance(value, SeparateNetworks):
        networks = range(spaces.n_actions)
        each = [_translate(g, value.inner, value.inner_spaces, rows, a) for a in networks]
        return g("Concat", *each, axis=1)
    if isinstance(value, Linear):
        return linear_values(g, value.features, value.matrix[s], rows)
    if isinstance(value, FusedMLP):
        return _mlp(g, value, rows, s)
    if isinstance(value, SigmoidNet):
        return _sigmoid_net(g, value, rows, spaces.n_actions)
    torch_network = sys.modules.get("rlx.values.torch_network")
    if torch_network and isinstance(value, torch_network.TorchNetwork):
        from rlx.export.modules import network_values

        return network_values(g, value, _inputs(g, value.inputs, rows, s), s)
    raise NotExportable(
        f"its value ({type(value).__name__}) is not a network, a linear value or a table",
        _IN_PYTHON,
    )


def _means(g: Graph, head: Head, outputs: Tensor) -> Tensor:
    if type(head) is Categorical:
        return g("MatMul", g("Softmax", outputs), head.support.astype(np.float32))
    if type(head) is Quantile:
        return g("ReduceMean", outputs, [2], keepdims=0)
    raise NotExportable("its head is your own code", _IN_PYTHON)


def _with_each(g: Graph, rows: Tensor, width: int, codes: np.ndarray) -> Tensor:
    """[B * N, width + C]: each row, followed by each of `codes` [N, C] in turn."""
    room = g("Pad", g.reshape(rows, -1, 1, width), [0, 0, 0, 0, 0, codes.shape[1]])
    pairs = g("Add", room, np.pad(codes, ((0, 0), (width, 0))).astype(np.float32))
    return g.reshape(pairs, -1, width + codes.shape[1])


def _inputs(g: Graph, inputs: object, rows: Tensor, s: int) -> Tensor:
    if not isinstance(inputs, NetworkInputs):  # an image, which its module scales
        return rows
    # In float64, as in training: a large offset would cost float32 its last digits.
    scaled = g("Mul", g("Sub", g.cast(rows, np.float64), inputs.mean[s]), inputs.scale[s])
    scaled = g.cast(g.clip(scaled, -inputs.limit, inputs.limit), np.float32)
    if not inputs.categories.any():
        return scaled
    widths = np.maximum(inputs.categories, 1)
    source = np.arange(len(widths)).repeat(widths)
    index = np.concatenate([np.arange(width, dtype=np.float32) for width in widths])
    hot = g.cast(g("Equal", g.columns(rows, source), index), np.float32)
    return g("Where", inputs.categories[source] > 0, hot, g.columns(scaled, source))


def _dense(g: Graph, x: Tensor, arrays: dict[str, np.ndarray], layer: str | int) -> Tensor:
    weight, bias = arrays[f"network.{layer}.weight"], arrays[f"network.{layer}.bias"]
    return g("Gemm", x, weight, bias, transB=1)


def _mlp(g: Graph, value: FusedMLP, rows: Tensor, s: int) -> Tensor:
    x, arrays, hidden = (
        _inputs(g, value.inputs, rows, s),
        value.policy_arrays(s),
        value.layout.hidden,
    )
    for i in range(len(hidden)):
        x = g("Relu", _dense(g, x, arrays, f"hidden.{i}"))
    if not value.layout.dueling:
        return _dense(g, x, arrays, "output")
    first, second = np.arange(2 * hidden[-1]).reshape(2, -1)
    n_actions, atoms = value.layout.n_actions, value.layout.atoms
    state = g.reshape(_dense(g, g.columns(x, first), arrays, "value"), 0, 1, atoms)
    advantage = g.reshape(_dense(g, g.columns(x, second), arrays, "advantage"), 0, n_actions, atoms)
    centred = g("Sub", advantage, g("ReduceMean", advantage, [1]))
    return g.reshape(g("Add", state, centred), 0, n_actions * atoms)


def _sigmoid_net(g: Graph, value: SigmoidNet, rows: Tensor, n_actions: int) -> Tensor:
    x = _with_each(
        g, _inputs(g, value.inputs, rows, 0), value.inputs.size, 2 * np.eye(n_actions) - 1
    )
    for layer in range(len(value.widths) - 1):
        x = g("Sigmoid", _dense(g, x, value.policy_arrays(0), layer))
    outputs = g.cast(g.reshape(x, -1, n_actions), np.float64)
    return g("Add", g("Mul", outputs, np.ptp(value.bounds)), value.bounds[0])
