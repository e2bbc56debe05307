"""Torch code, translated by torch's own exporter."""

import logging
import warnings
from collections.abc import Callable, Sequence

import torch
from torch import nn

from rlx.errors import first_line
from rlx.export.graph import OPSET, Graph, NotExportable, Tensor
from rlx.lifting.features import OwnFeatures
from rlx.values.torch_network import TorchNetwork


def network_values(g: Graph, network: TorchNetwork, inputs: Tensor, s: int) -> Tensor:
    shape = network.inputs.shape
    return _apply(g, network.modules[s].eval(), g.reshape(inputs, -1, *shape), shape)


def feature_vectors(g: Graph, features: OwnFeatures, rows: Tensor) -> Tensor:
    call, n_columns = features.call, features.member.facts["n_columns"]
    module = _Function(lambda obs: call.function(obs=obs, **call.fixed))
    return _apply(g, module.eval(), rows, (n_columns,))


class _Function(nn.Module):
    def __init__(self, function: Callable[[torch.Tensor], torch.Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.function(x)


def _apply(g: Graph, module: nn.Module, x: Tensor, shape: Sequence[int]) -> Tensor:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it misses torchvision
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                module,
                (torch.zeros(2, *shape),),
                dynamic_shapes=({0: "batch"},),
                opset_version=OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise NotExportable(
            f"torch cannot translate its module: {first_line(error.__cause__ or error)}",
            "Use torch operations alone in it, with no branch on a tensor's values.",
        ) from None
    assert program is not None
    return g.splice(program.model_proto, x)
