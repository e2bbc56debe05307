"""Building a config's parts.

A group's `_target_` is called with the group's settings, checked against its annotations. It also
receives whatever else its signature names:

- another group, such as `loss`: that part, built once and shared;
- `make_` and a group, such as `make_value`: a function that builds a new one, on demand;
- `remake`: a function that builds a group again, sharing only the parts passed to it;
- `seeds`, `spaces`, `plan`, `device`, `precision`, or the agent's `batch_size` or `gamma`.

A target that returns None, as `data` does without a path, counts as unused. A user's class or
function that is written for one seed is handed to an adapter from `rlx.lifting`.
"""

import inspect
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rlx.errors import UsageError, suggest
from rlx.experiment.trust import outside_code
from rlx.experiment.warm_start import WarmStart
from rlx.garbage import collect_at_exit
from rlx.importing import locate
from rlx.interfaces import Approximator
from rlx.lifting.choice import lift_for
from rlx.overrides import flatten
from rlx.settings import converted
from rlx.values.optimizer import Optimizer

_SHARED_SETTINGS = {
    "device": "device",
    "precision": "precision",
    "batch_size": "agent.batch_size",
    "gamma": "agent.gamma",
}


class Parts:
    """The parts for one group of seeds. `ready` holds any that exist already."""

    def __init__(self, config: dict[str, Any], seeds: Sequence[int], **ready: Any) -> None:
        self.config = config
        self.ready: dict[str, Any] = {"seeds": seeds, **ready}
        self.used: set[str] = set(ready) & set(config)  # the top-level keys that were read
        self.ignored: dict[str, str] = {}
        self.files: list[Path] = []  # the data that the parts have read
        self.trains_alone = False  # whether a part needs each seed in a group of its own
        self._warm_start: WarmStart | None = None
        self._in_torch = False
        if outside_code(config):
            collect_at_exit()

    def get(self, name: str) -> Any:
        if name not in self.ready:
            self.ready[name] = self.get("env").spaces if name == "spaces" else self.make(name)
        return self.ready[name]

    def make(self, group: str, **given: Any) -> Any:
        """`given` replaces the collaborators of that name, such as `seeds`."""
        self.used.add(group)
        settings = self.config.get(group)
        if not isinstance(settings, dict) or "_target_" not in settings:
            raise UsageError(f"{group} has no _target_. Choose an option from `rlx list {group}`.")
        for key, value in flatten(settings, f"{group}.").items():
            if value == "???":
                raise UsageError(f"{key} needs a value. Add {key}=... to the command.")
        target, settings = _target(group, settings)
        parameters = inspect.signature(target).parameters
        if group == "replay" and not _takes(parameters, "capacity"):
            settings.pop("capacity", None)
            self.ignored["replay.capacity"] = "this replay has no capacity to set"
        arguments = checked_arguments(target, settings, group)
        if group == "agent":
            self._prepare_value(parameters)
        if group == "value" and self._in_torch and "backend" in arguments:
            arguments["backend"] = _torch_backend(arguments["backend"])
        for name, parameter in parameters.items():
            if name in given:
                arguments[name] = given[name]
            elif name not in arguments and parameter.kind not in _VARIADIC:
                arguments |= self._collaborator(group, name, parameter.default is parameter.empty)
        if group == "agent" and not isinstance(arguments.get("value"), Approximator | None):
            raise UsageError("This value is only fitted to a whole batch. Use agent=fqi or nfq.")
        try:
            part = target(**arguments)
        except MemoryError as error:
            key = "replay.capacity" if group == "replay" else f"the sizes under {group}"
            raise UsageError(f"{group} does not fit in memory: {error}. Lower {key}.") from None
        if part is None:
            self.used.discard(group)
        self.ignored |= getattr(part, "ignored", {})
        self.files += map(Path, getattr(part, "files", ()))
        self.trains_alone |= getattr(part, "trains_alone", False)
        if group == "value" and self._warm_start:
            self._warm_start.load_into(part, self.get("spaces"), self.used)
        if group == "agent" and self._warm_start:
            self._warm_start.keep_reward_scale(part.value)
        return part

    def remake(self, group: str, **ready: Any) -> Any:
        return type(self)(self.config, self.ready["seeds"], **ready).get(group)

    def _prepare_value(self, agent_takes: Collection[str]) -> None:
        """What bears on the value when it is built for an agent, and not when a policy loads."""
        self._in_torch = "loss" in agent_takes and getattr(self.get("loss"), "needs_network", False)
        if self._in_torch and "target_network" not in agent_takes:
            raise UsageError(
                "A loss that takes the network or the batch, or has parameters, needs a replay "
                "agent. Use agent=dqn, or make it a function of q and target."
            )
        if self.config.get("init_from") is None:
            return
        if "value" not in agent_takes:
            raise UsageError(
                "init_from would have no effect: this agent computes its values afresh, from a "
                "model or a batch. Remove the override, or use an online or a replay agent."
            )
        self.used.add("init_from")
        # The value is loaded as it is built, so that a target network is a copy of the policy.
        if not self.ready.get("is_past_init"):  # then the source may well be gone
            self._warm_start = WarmStart(self.config, self.ready["seeds"])

    def _collaborator(self, group: str, name: str, required: bool) -> dict[str, Any]:
        if name in self.ready or name == "spaces" or isinstance(self.config.get(name), dict):
            return {name: self.get(name)}
        if name == "remake":
            return {name: self.remake}
        if name.startswith("make_") and name.removeprefix("make_") in self.config:
            return {name: partial(self.make, name.removeprefix("make_"))}
        if name in _SHARED_SETTINGS and _SHARED_SETTINGS[name] in (flat := flatten(self.config)):
            self.used.add(_SHARED_SETTINGS[name].partition(".")[0])
            return {name: flat[_SHARED_SETTINGS[name]]}
        if required:
            raise UsageError(
                f"{group}.{name} needs a value. Add +{group}.{name}=... to the command."
            )
        return {}


_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def checked_arguments(
    target: Callable[..., Any], settings: Mapping[str, Any], group: str
) -> dict[str, Any]:
    """The settings as arguments for `target`. Those of rlx's own targets are range-checked."""
    parameters = inspect.signature(target).parameters
    is_ours = target.__module__.startswith("rlx.")
    arguments = {}
    for name, value in settings.items():
        key = f"{group}.{name}" if group else name
        if not _takes(parameters, name):
            hint = suggest(name, parameters) or " Remove it."
            raise UsageError(f"{key} is not an argument of {target.__name__}.{hint}")
        if name == "wrappers":
            arguments[name] = _wrappers(key, value)
        elif isinstance(value, dict) and "_target_" in value:
            arguments[name] = _instantiate(key, value)
        elif is_ours and name in parameters and not callable(value):
            arguments[name] = converted(key, value, parameters[name].annotation)
        else:
            arguments[name] = value
    return arguments


def _target(group: str, node: Mapping[str, Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
    """What to call for a group, and with which settings. Torch's own classes get an adapter."""
    settings = {name: value for name, value in node.items() if name != "_target_"}
    if group == "optimizer":
        return Optimizer, {"name": node["_target_"], **settings}
    target = locate(f"{group}._target_", node["_target_"])
    if not callable(target):
        raise UsageError(f"{group}._target_={node['_target_']} is not a class. Write module.Name.")
    torch = sys.modules.get("torch")
    if group == "value" and torch and torch.nn.Module in getattr(target, "__mro__", ()):
        from rlx.values.torch_network import module_network

        return module_network, {"module": target, **settings}
    if group == "value" and hasattr(target, "get_params"):  # a scikit-learn estimator
        from rlx.fitting.estimator import estimator

        return estimator, {"model": target, **settings}
    if lift := lift_for(group, target):
        return lift, {"part": target, **settings}
    return target, settings


def _takes(parameters: Mapping[str, inspect.Parameter], name: str) -> bool:
    return name in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def _torch_backend(chosen: str) -> str:
    if chosen == "fused":
        raise UsageError("This loss needs autograd, which value.backend=fused lacks. Remove that.")
    return "torch"


def _wrappers(key: str, nodes: Any) -> list[Callable[..., Any]]:
    """Each entry is a dotted name, or a `_target_` with arguments. The env is passed later."""
    if not isinstance(nodes, list):
        raise UsageError(f"{key} takes a list. Write '{key}=[module.Wrapper]'.")
    wrappers: list[Callable[..., Any]] = []
    for node in nodes:
        options = dict(node) if isinstance(node, dict) else {"_target_": node}
        wrapper = locate(key, options.pop("_target_", None))
        options = {name: _instantiate(key, value) for name, value in options.items()}
        wrappers.append(partial(wrapper, **options))
    return wrappers


def _instantiate(key: str, node: Any) -> Any:
    """Leave a nested `_target_` to Hydra."""
    if not (isinstance(node, dict) and "_target_" in node):
        return node
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    locate(f"{key}._target_", node["_target_"])
    try:
        return instantiate(node, _convert_="all")
    except InstantiationException as error:
        cause = error.__cause__ or error
        raise UsageError(f"{key}: cannot build {node['_target_']}: {cause}.") from None
