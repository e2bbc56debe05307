"""A user's loss, written in torch and differentiated by autograd."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from rlx.errors import UsageError
from rlx.interfaces import Arrays
from rlx.lifting.member import Call, Member, facts_of, is_torch_module
from rlx.rules.losses import Loss
from rlx.spaces import Spaces

_OF_THE_NETWORK = ("network", "target_network", "batch")
_TAKEN_NAMES = ("q", "epsilon", "temperature", "beta")  # by diagnostics that are logged anyway


@dataclass(frozen=True)
class TorchBatch:
    """One seed's rows. The observations are encoded and scaled as the network takes them."""

    obs: torch.Tensor
    action: torch.Tensor  # [B] int64
    reward: torch.Tensor  # [B], summed and discounted over n steps
    discount: torch.Tensor  # [B], zero at an episode's end
    next_obs: torch.Tensor
    next_mask: torch.Tensor  # [B, A] bool
    weight: torch.Tensor  # [B], each row's factor in the mean loss


class OwnLoss(Loss):
    """Gives a loss for each row, or one for the batch, or a dict of that and of metrics.

    A function of `q` and `target` alone suits any value. Any other loss needs a torch network, and
    is built by the agent once it has one.
    """

    stateful: tuple[str, ...] = ("members",)
    trains_alone = True

    def __init__(
        self,
        seeds: Sequence[int],
        spaces: Spaces,
        part: Callable[..., Any],
        gamma: float | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(seeds)
        self.seeds, self.part, self.settings = seeds, part, settings
        self.facts = facts_of(spaces, gamma=gamma)
        takes = inspect.signature(part.__call__ if inspect.isclass(part) else part).parameters
        self.needs_network = is_torch_module(part) or any(key in takes for key in _OF_THE_NETWORK)
        self.members: list[Member] = []
        self.calls: list[Call] = []
        self.sums: dict[str, np.ndarray] = {}  # for each metric and seed, a total and a count
        if not self.needs_network:
            self.build([{}] * len(seeds))

    def build(self, more_facts: Sequence[Mapping[str, Any]]) -> None:
        for seed, more in zip(self.seeds, more_facts, strict=True):
            member = Member("loss", self.part, seed, {**self.facts, **more}, self.settings)
            member.facts.pop("network", None)  # a call gets it as an argument
            _refuse_idle_parameters(member, more.get("network"))
            self.members.append(member)
            self.calls.append(member.call("q", "target", *_OF_THE_NETWORK))

    def __call__(
        self, q: np.ndarray, action: np.ndarray, target: np.ndarray, weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `Huber` does: the gradient [S, B, A] on `q`, and the TD errors [S, B]."""
        gradient, errors = np.zeros_like(q), np.empty_like(target)
        for s in range(len(q)):
            taken = np.arange(q.shape[1]), action[s]
            values = torch.tensor(q[s][taken], requires_grad=True)
            goal, factor = (torch.tensor(x[s], dtype=values.dtype) for x in (target, weight))
            loss, errors[s] = self.evaluate(s, values, goal, factor)
            gradient[s][taken] = torch.autograd.grad(loss, values)[0].numpy()
        return gradient, errors

    def evaluate(
        self, s: int, q: torch.Tensor, target: torch.Tensor, weight: torch.Tensor, **more: Any
    ) -> tuple[torch.Tensor, np.ndarray]:
        """The batch's loss, and each row's error. `q` [B] holds the values of the actions taken."""
        member, td_error = self.members[s], (target - q).detach()
        answer = self.calls[s](q=q, target=target, **more)
        metrics = dict(answer) if isinstance(answer, Mapping) else {"loss": answer}
        loss = metrics.get("loss")
        if not (isinstance(loss, torch.Tensor) and loss.requires_grad):
            remedy = 'Return a tensor that has one, or a dict with such a tensor under "loss".'
            raise member.fault("no loss with a gradient", remedy)
        if loss.shape != q.shape and (loss.ndim or "batch" not in self.calls[s].wanted):
            remedy = (
                f"Return one loss for each row: {tuple(q.shape)}. rlx weighs and averages them."
            )
            raise member.fault(f"a loss of shape {tuple(loss.shape)}", remedy)
        metrics["loss"] = loss = (weight * loss).mean() if loss.ndim else loss
        errors = member.numbers(metrics.get("td_error", td_error), tuple(q.shape))
        for name in metrics.keys() & _TAKEN_NAMES:
            raise UsageError(f"loss: rlx logs a metric called {name} itself. Rename yours.")
        if weight.any():
            self._note(s, metrics | {"td_error": np.abs(errors), "q": q})
        return loss, errors

    def diagnostics(self) -> Arrays:
        """Means over the batches since the last call."""
        sums, self.sums = self.sums, {}
        with np.errstate(invalid="ignore"):
            return {name: total / count for name, (total, count) in sums.items()}

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"sums": self.sums}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.sums = {name: sums.copy() for name, sums in state["sums"].items()}

    def _note(self, s: int, metrics: Mapping[str, Any]) -> None:
        for name, value in metrics.items():
            try:
                mean = torch.as_tensor(value).detach().float().mean().item()
            except (TypeError, ValueError, RuntimeError):
                remedy = "Make each metric a number or a tensor."
                raise self.members[s].fault(f"a {type(value).__name__} as {name}", remedy) from None
            self.sums.setdefault(str(name), np.zeros((2, len(self.seeds))))[:, s] += mean, 1


def _refuse_idle_parameters(member: Member, network: torch.nn.Module | None) -> None:
    """Torch registers no layer that is in a list or a plain class, so that it would never learn."""
    held = member.held()
    if any(isinstance(item, torch.optim.Optimizer) for item in held.values()):
        return
    owners = [owner for owner in (network, member.instance) if isinstance(owner, torch.nn.Module)]
    stepped = {parameter for owner in owners for parameter in owner.parameters()}
    for path, item in held.items():
        tensors = item.parameters() if isinstance(item, torch.nn.Module) else [item]
        if any(
            isinstance(x, torch.Tensor) and x.requires_grad and x not in stepped for x in tensors
        ):
            raise UsageError(
                f"loss: no optimizer would step {member.name}{path}.\nInherit from nn.Module and "
                "use nn.Parameter or nn.ModuleList, or fix it with requires_grad_(False)."
            )
