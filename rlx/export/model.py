"""A policy's whole model: from observations as the env gives them, to actions as it takes them."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx

from rlx.export.graph import Graph, Tensor
from rlx.export.values import q_values
from rlx.interfaces import QFunction
from rlx.spaces import Field, Spaces

MASK = "mask"


def policy_model(
    value: QFunction, spaces: Spaces, masked: bool, metadata: dict[str, str]
) -> onnx.ModelProto:
    """`value` holds one seed. Of several best actions, the model takes the first."""
    g, n_actions = Graph(), spaces.n_actions
    rows = _checked(g, g("Concat", *(_read(g, field) for field in spaces.fields), axis=1), spaces)
    q = g.cast(q_values(g, value, spaces, rows), np.float64)
    g.output("q_values", g.cast(q, np.float32), np.float32, [n_actions])
    if masked:
        mask = g.input(MASK, bool, [n_actions])
        # A legal action must win even at minus infinity, where the data never showed it.
        q = g("Where", mask, g("Max", q, np.finfo(np.float64).min), -np.inf)
        any_legal = g("ReduceMax", g.cast(mask, np.float32), [1], keepdims=1)
        q = _unless(g, q, g("Equal", any_legal, np.float32(0)), "the_mask_allows_no_action")
    index = g("ArgMax", q, axis=1, keepdims=0)
    g.output("action_index", index, np.int64, [])
    actions = np.array(spaces.actions)
    actions = actions.astype(np.float32) if actions.dtype.kind == "f" else actions
    g.output("action", g("Gather", actions, index), actions.dtype, actions.shape[1:])
    return g.model(metadata | {"actions": json.dumps(spaces.actions)})


def inputs_for(spaces: Spaces, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The model's inputs for flat observations [B, D]."""
    inputs = {}
    for field, columns in _with_columns(spaces):
        values = rows[:, columns]
        if field.labels:
            values = np.array(field.labels)[values.astype(int)]
        elif field.discrete:
            values = values + spaces.low[columns]
        inputs[_name(field)] = values.astype(_dtype(field)).reshape(len(rows), *field.shape)
    return inputs


def _with_columns(spaces: Spaces) -> Iterator[tuple[Field, slice]]:
    start = 0
    for field in spaces.fields:
        yield field, slice(start, start := start + len(field.low))


def _name(field: Field) -> str:
    return ".".join(map(str, ("obs", *field.path)))


def _dtype(field: Field) -> Any:
    if field.labels:
        kind = np.array(field.labels).dtype.kind
        return {"U": object, "f": np.float32}.get(kind, np.int64)
    return np.int64 if field.discrete else np.uint8 if field.pixels else np.float32


def _read(g: Graph, field: Field) -> Tensor:
    """The field's columns of a flat observation, as `Spaces.flatten` writes them."""
    dtype = _dtype(field)
    x = g.reshape(g.input(_name(field), dtype, field.shape), -1, len(field.low))
    if field.labels:
        kind = {object: "strings", np.float32: "floats", np.int64: "int64s"}[dtype]
        keys = {f"keys_{kind}": np.array(field.labels).tolist()}
        x = g("LabelEncoder", x, values_int64s=range(len(field.labels)), default_int64=-1, **keys)
    elif field.discrete:
        x = g("Sub", x, np.array(field.low, np.int64))
    return g.cast(x, np.float32)


def _checked(g: Graph, rows: Tensor, spaces: Spaces) -> Tensor:
    """As `rlx.load` does, refuse a value that is not finite, or a discrete one out of range."""
    if all(field.pixels and not field.discrete for field in spaces.fields):
        return rows
    discrete, largest = spaces.categories > 0, np.finfo(np.float32).max
    low = np.where(discrete, 0, -largest).astype(np.float32)
    high = np.where(discrete, spaces.categories - 1, largest).astype(np.float32)
    inside = g("And", g("GreaterOrEqual", rows, low), g("LessOrEqual", rows, high))
    return _unless(g, rows, g("Not", inside), "the_observation_is_outside_its_space")


def _unless(g: Graph, x: Tensor, wrong: Tensor, message: str) -> Tensor:
    """ONNX has no assertion, but an index out of range fails, and names its node."""
    one = g("Gather", np.ones(1, bool), g.cast(wrong, np.int64), name=message)
    return g("Where", one, x, x)
