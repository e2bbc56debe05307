"""Comparing autograd's gradient of a user's network or loss with finite differences."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from rlx.errors import UsageError
from rlx.global_random import lent_globals
from rlx.lifting.loss import OwnLoss, TorchBatch
from rlx.spaces import Spaces

_ROWS, _NUDGE, _TOLERANCE = 16, 1e-7, 1e-3
Tensors = dict[str, torch.Tensor]


def check_gradient(name: str, group: str, part: Any, agent: Any, spaces: Spaces) -> None:
    """It uses the part up: parameters become float64, in which the differences are exact enough."""
    with lent_globals(np.random.default_rng(0)), _InFloat64():
        if group == "loss":
            function, parameters = _of_loss(part, agent, spaces)
        else:
            function, parameters = _of_network(getattr(part, "inner", part), spaces)
        _compare(name, function, {key: p for key, p in parameters.items() if p.requires_grad})


class _InFloat64(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        def widened(x: Any) -> Any:
            is_float32 = isinstance(x, torch.Tensor) and x.dtype == torch.float32
            return x.double() if is_float32 and not isinstance(x, nn.Parameter) else x

        func = torch.Tensor.double if func is torch.Tensor.float else func
        changes_its_first = func.__name__.endswith("_") and not func.__name__.endswith("matmul__")
        return func(*(args if changes_its_first else map(widened, args)), **kwargs or {})


def _inputs(network: Any, spaces: Spaces, seed: int, rows: int) -> torch.Tensor:
    obs = spaces.sample(np.random.default_rng(seed), rows)
    return network.tensors(obs[None])[0].cpu().double()


def _of_network(network: Any, spaces: Spaces) -> tuple[Callable[[], torch.Tensor], Tensors]:
    module, x = network.modules[0].cpu().double().eval(), _inputs(network, spaces, 0, _ROWS)
    mixture = torch.randn(module(x).shape)
    return lambda: (module(x) * mixture).sum(), dict(module.named_parameters())


def _of_loss(
    loss: OwnLoss, agent: Any, spaces: Spaces
) -> tuple[Callable[[], torch.Tensor], Tensors]:
    # As many rows as in training, since a loss may keep something for each.
    rows = agent.batch.action.shape[1] if hasattr(agent, "batch") else _ROWS
    member, (q, target, weight) = loss.members[0], torch.randn(3, rows).double()
    parameters, given = {"q": q.requires_grad_()}, {}
    if loss.needs_network:
        module = agent.network.modules[0].cpu().double().eval()
        batch = TorchBatch(
            obs=_inputs(agent.network, spaces, 0, rows),
            action=torch.randint(spaces.n_actions, (rows,)),
            reward=torch.randn(rows).double(),
            discount=0.9 * (torch.rand(rows) < 0.8).double(),
            next_obs=_inputs(agent.network, spaces, 1, rows),
            next_mask=torch.ones(rows, spaces.n_actions, dtype=torch.bool),
            weight=weight.abs(),
        )
        frozen = copy.deepcopy(module).requires_grad_(False)
        given = {"network": module, "target_network": frozen, "batch": batch}
        parameters |= dict(module.named_parameters(prefix="network"))
    if isinstance(member.instance, nn.Module):
        parameters |= dict(member.instance.cpu().double().named_parameters())
    saved = copy.deepcopy(member.state_dict())

    def function() -> torch.Tensor:
        # Every evaluation starts from the same memory and draws, but keeps the nudge.
        nudged = {key: p.detach().clone() for key, p in parameters.items()}
        member.load_state_dict(saved)
        for key, parameter in parameters.items():
            parameter.detach().copy_(nudged[key])
        return loss.evaluate(0, q, target, weight.abs(), **given)[0]

    return function, parameters


def _compare(name: str, function: Callable[[], torch.Tensor], parameters: Tensors) -> None:
    def evaluate() -> torch.Tensor:
        with lent_globals(np.random.default_rng(0)):
            return function()

    value = evaluate()
    gradients = torch.autograd.grad(value, list(parameters.values()), materialize_grads=True)
    if not any(gradient.any() for gradient in gradients):
        raise UsageError(f"{name} has a gradient of zero everywhere, so nothing would be learned.")
    for (key, parameter), gradient in zip(parameters.items(), gradients, strict=True):
        direction, start, ends = torch.randn_like(parameter), parameter.detach().clone(), []
        for sign in (1, -1, 0):
            parameter.detach().copy_(start + sign * _NUDGE * direction)
            ends.append(evaluate().item())
        measured, claimed = (ends[0] - ends[1]) / (2 * _NUDGE), (gradient * direction).sum().item()
        allowed = _TOLERANCE * max(abs(measured), abs(claimed)) + 1e-6 * (1 + abs(ends[2]))
        if not abs(measured - claimed) <= allowed:
            raise UsageError(
                f"{name} has the wrong gradient for {key}: autograd's slope is {claimed:.4g}, "
                f"and the measured one {measured:.4g}.\nLook for detach(), item(), NumPy or a "
                "backward() of your own. If you stop the gradient on purpose, pass gradient=False."
            )
