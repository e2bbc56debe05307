"""Building an ONNX graph by calling its operators."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

import rlx

# The oldest that have bitwise operators, so that as many runtimes as possible read the file.
OPSET, _IR_VERSION, _ML_DOMAIN, _ML_OPSET = 18, 8, "ai.onnx.ml", 3
Tensor = str  # a value in the graph, by name


class NotExportable(Exception):
    """Holds the cause and the remedy."""


class Graph:
    """An operand is a `Tensor`, or anything that NumPy turns into a constant."""

    def __init__(self) -> None:
        self.graph = helper.make_graph([], "policy", [], [])

    def __call__(self, operator: str, *operands: Any, name: str = "", **attributes: Any) -> Tensor:
        inputs = [x if isinstance(x, Tensor) else self.constant(x) for x in operands]
        output = name or f"{operator}_{len(self.graph.node)}"
        domain = _ML_DOMAIN if operator == "LabelEncoder" else None
        node = helper.make_node(operator, inputs, [output], output, domain=domain, **attributes)
        self.graph.node.append(node)
        return output

    def constant(self, value: Any) -> Tensor:
        name, array = f"constant_{len(self.graph.initializer)}", np.asarray(value)
        array = array.astype(object) if array.dtype.kind == "U" else array
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def cast(self, x: Tensor, dtype: Any) -> Tensor:
        return self("Cast", x, to=_element_type(dtype))

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        """0 keeps a dimension, and -1 takes what is left."""
        return self("Reshape", x, np.array(shape, np.int64))

    def clip(self, x: Tensor, low: Any, high: Any) -> Tensor:
        return self("Min", self("Max", x, low), high)

    def sum(self, x: Tensor, axis: int, keepdims: bool = False) -> Tensor:
        return self("ReduceSum", x, [axis], keepdims=int(keepdims))

    def columns(self, x: Tensor, which: Any) -> Tensor:
        return self("Gather", x, np.asarray(which, np.int64), axis=1)

    def input(self, name: str, dtype: Any, shape: Sequence[int]) -> Tensor:
        self.graph.input.append(_batch_of(name, dtype, shape))
        return name

    def output(self, name: str, x: Tensor, dtype: Any, shape: Sequence[int]) -> None:
        self.graph.output.append(_batch_of(self("Identity", x, name=name), dtype, shape))

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        nodes, constants = len(self.graph.node), len(self.graph.initializer)
        try:
            yield
        except NotExportable:
            del self.graph.node[nodes:], self.graph.initializer[constants:]
            raise

    def splice(self, model: onnx.ModelProto, x: Tensor) -> Tensor:
        """Apply another model, which has one input and one output."""
        other = onnx.compose.add_prefix_graph(model.graph, f"module_{len(self.graph.node)}/")
        self("Identity", x, name=other.input[0].name)
        for item in (*other.node, *other.initializer):
            item.ClearField("metadata_props")  # torch keeps tracebacks there, with their paths
        self.graph.node.extend(other.node)
        self.graph.initializer.extend(other.initializer)
        return other.output[0].name

    def model(self, metadata: dict[str, str]) -> onnx.ModelProto:
        opsets = [helper.make_opsetid("", OPSET)]
        if any(node.domain == _ML_DOMAIN for node in self.graph.node):
            opsets.append(helper.make_opsetid(_ML_DOMAIN, _ML_OPSET))
        model = helper.make_model(self.graph, opset_imports=opsets, ir_version=_IR_VERSION)
        model.producer_name, model.producer_version = "rlx", rlx.__version__
        helper.set_model_props(model, metadata)
        onnx.checker.check_model(model, full_check=True)
        return model


def _element_type(dtype: Any) -> int:
    dtype = np.dtype(dtype)
    return helper.np_dtype_to_tensor_dtype(np.dtype(object) if dtype.kind == "U" else dtype)


def _batch_of(name: str, dtype: Any, shape: Sequence[int]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, _element_type(dtype), ["batch", *shape])
