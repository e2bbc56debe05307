"""Running a user's torch loss on the network itself, with the loss's own parameters."""

import numpy as np
import torch

from rlx.agents.objectives import Bootstrapping
from rlx.errors import UsageError
from rlx.interfaces import Approximator, Arrays, Batch
from rlx.lifting.loss import OwnLoss, TorchBatch
from rlx.rules.targets import TargetRule, bootstrap
from rlx.streams import integer
from rlx.values.torch_network import TorchNetwork


class OwnObjective(Bootstrapping):
    """The network's optimizer steps the loss's parameters too. No policy needs or saves them."""

    stateful = ("loss",)
    network: TorchNetwork
    target: TorchNetwork

    def __init__(
        self, network: Approximator, target: Approximator, rule: TargetRule, loss: OwnLoss
    ) -> None:
        if not isinstance(network, TorchNetwork) or network.noise_size:
            raise UsageError(
                "This loss takes a torch network that gives one Q-value for each action. Use "
                "value=mlp, a CNN or a module, without features, noise, a head or value.actions."
            )
        super().__init__(network, target, rule)
        self.loss, shape = loss, network.inputs.shape
        sizes = {"in_features": int(np.prod(shape)), "in_shape": shape}
        loss.build([sizes | {"network": module} for module in network.modules])
        for member, optimizer in zip(loss.members, network.optimizers, strict=True):
            if isinstance(member.instance, torch.nn.Module):
                known = set(optimizer.param_groups[0]["params"])
                if own := [
                    p for p in member.instance.to(network.device).parameters() if p not in known
                ]:
                    optimizer.add_param_group({"params": own})
        if "target" not in loss.calls[0].wanted:
            self.ignored = {"target": "this loss does not take `target`, and so makes its own"}

    def __call__(self, batch: Batch) -> np.ndarray:
        network, q_next = self.network, self.target.sample(batch.next_obs)
        reward, weights = self.look_ahead(batch, q_next)
        targets = self._tensor(bootstrap(reward, batch.discount, weights, q_next))
        obs, next_obs = network.tensors(batch.obs), network.tensors(batch.next_obs)
        errors = np.zeros(batch.reward.shape)
        for s, module in enumerate(network.modules):
            network.optimizers[s].zero_grad()
            with network.training(s):
                if batch.filled[s]:
                    rows = self._rows(batch, s, obs[s], next_obs[s])
                    errors[s] = self._differentiate(s, module, rows, targets[s])
        return errors

    def diagnostics(self) -> Arrays:
        return self.loss.diagnostics()

    def _differentiate(
        self, s: int, module: torch.nn.Module, rows: TorchBatch, target: torch.Tensor
    ) -> np.ndarray:
        network, frozen, takes_q = (
            self.network,
            self.target.modules[s],
            "q" in self.loss.calls[s].wanted,
        )
        if frozen is not module:
            frozen.requires_grad_(False)
        # For a loss that runs the network itself, this pass serves the diagnostics alone.
        module.train(takes_q)
        with torch.set_grad_enabled(takes_q):
            q = network.run(s, rows.obs).gather(1, rows.action[:, None])[:, 0]
        module.train()
        with network.lent_generators(integer(network.random, s, 2**53)), network.autocast():
            given = {"network": module, "target_network": frozen, "batch": rows}
            loss, errors = self.loss.evaluate(s, q, target, rows.weight, **given)
        loss.backward()
        return errors

    def _rows(self, batch: Batch, s: int, obs: torch.Tensor, next_obs: torch.Tensor) -> TorchBatch:
        names = ("action", "reward", "discount", "next_mask", "weight")
        arrays = {name: self._tensor(getattr(batch, name)[s]) for name in names}
        return TorchBatch(obs=obs, next_obs=next_obs, **arrays)

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        dtype = torch.float32 if array.dtype.kind == "f" else None
        return torch.tensor(array, dtype=dtype, device=self.network.device)
