"""`rlx.check`: trying a user's part in a few very short runs."""

import copy
import inspect
import random
import sys
from collections.abc import Callable
from contextlib import closing
from typing import Any, cast

import numpy as np

from rlx.errors import UsageError
from rlx.experiment.checks import CheckedJob, check_jobs
from rlx.experiment.jobs import compose_jobs
from rlx.experiment.parts import Parts
from rlx.experiment.user_code import with_own_parts
from rlx.interfaces import Part
from rlx.lifting.member import is_torch_module
from rlx.overrides import override_key
from rlx.replay.memory import Replay
from rlx.rules.exploration import Exploration
from rlx.rules.targets import TargetRule
from rlx.training.threads import limited_threads
from rlx.values.features.base import Features

_STEPS = 120
_BRIEF = ("agent.learning_starts=20", "agent.target_every=25", "replay.capacity=150")
_BASES = {
    "target": TargetRule,
    "exploration": Exploration,
    "replay": Replay,
    "features": Features,
}
# The first group that takes any of a part's arguments is the part's.
_TELLTALES = {
    "loss": {"target", "network", "batch"},
    "replay": {"batch_size", "size", "newest"},
    "target": {"q_online", "action", "behaviour"},
    "exploration": {"step"},
}


def check(
    part: Callable[..., Any], *overrides: str, group: str | None = None, gradient: bool = True
) -> list[str]:
    """Test your own class or function. Returns what passed; raises `UsageError` at what fails.

    `overrides` give it settings, such as "+target.omega=5", or another env or agent. `group` is
    needed only where its signature does not tell. `gradient=False` allows a stopped gradient.
    """
    takes = _arguments(part)
    group = group or _group_of(part, takes)
    chosen = set(map(override_key, overrides))
    defaults = [
        item for item in _defaults(group, takes, chosen) if override_key(item) not in chosen
    ]
    everything = with_own_parts([*defaults, *overrides, "logger=none"], {group: part})
    [checked] = check_jobs(compose_jobs(everything))
    name = f"{group}: {getattr(part, '__name__', 'the part')}"
    in_autograd = not (isinstance(part, type) and issubclass(part, Part))
    with limited_threads(checked.job.config["threads"]):
        return _try_out(checked, name, group, gradient and in_autograd)


def _try_out(checked: CheckedJob, name: str, group: str, gradient: bool) -> list[str]:
    def new_run() -> _Run:
        return _Run(Parts(checked.job.config, checked.job.seeds[:1], plan=checked.plan))

    before = _global_generators()
    with closing(new_run()) as run:
        first_half, saved = run.advance(), run.save()
        second_half = run.advance()
        if not run.agent.value.finite().all():
            raise UsageError(f"{name} made the weights NaN or infinite within {run.step} steps.")
    for generator, state in before.items():
        if _global_generators()[generator] != state:
            raise UsageError(
                f"{name} draws from the global generator of {generator}, which all seeds share. "
                "In a network use torch's, and in a subclass of rlx's parts use rlx.streams."
            )
    with closing(new_run()) as twin:
        if twin.advance() != first_half:
            raise UsageError(
                f"{name} gave two runs of one seed different results.\nLook for a generator with "
                "no seed (take an argument called rng), or for state in the class or the module."
            )
    with closing(new_run()) as restored:
        if not restored.load(saved) or restored.advance() != second_half:
            raise UsageError(f"{name} did not carry on the same once restored.\n{_remedy(group)}")
    passed = ["shapes", "random stream", "state round trip"]
    if gradient and group in ("value", "loss"):
        from rlx.lifting.gradients import check_gradient

        check_gradient(name, group, run.parts.get(group), run.agent, run.parts.get("spaces"))
        passed.append("gradient")
    return passed


class _Run:
    def __init__(self, parts: Parts) -> None:
        self.parts, self.agent, task, self.step = parts, parts.get("agent"), parts.get("env"), 0
        if not self.agent.interacts or self.agent.iterates:
            raise UsageError("rlx.check needs an agent that learns as it steps. Use agent=dqn.")
        self.envs = task.make(parts.get("seeds"), "train", task.num_envs, task.max_steps)

    def advance(self) -> list[bytes]:
        """What it saw and did, and what it then had learned."""
        agent, envs, active, record = self.agent, self.envs, np.ones(1, bool), []
        for _ in range(_STEPS):
            moved = envs.step(agent.act(envs.obs, envs.mask, self.step), active)
            self.step += moved.action.size
            agent.observe(moved, self.step, active)
            record += [moved.action.tobytes(), moved.next_obs.tobytes(), moved.reward.tobytes()]
        return record + [array.tobytes() for array in agent.value.policy_arrays(0).values()]

    def save(self) -> tuple[Any, Any, int]:
        return copy.deepcopy((self.agent.state_dict(), self.envs.state_dict(), self.step))

    def load(self, saved: tuple[Any, Any, int]) -> bool:
        """Whether the episodes in progress came back."""
        agent, envs, self.step = saved
        self.agent.load_state_dict(agent)
        self.envs.load_state_dict(envs)
        return not self.envs.abandon_lost().any()

    def close(self) -> None:
        self.envs.close()


def _arguments(part: Any) -> set[str]:
    if isinstance(part, type):
        part = cast(Any, part).forward if is_torch_module(part) else part.__call__
    return set(inspect.signature(part).parameters) if callable(part) else set()


def _group_of(part: Any, takes: set[str]) -> str:
    if hasattr(part, "reset") and hasattr(part, "step"):
        return "env"
    for group, base in _BASES.items():
        if isinstance(part, type) and issubclass(part, base):
            return group
    for group, names in _TELLTALES.items():
        if takes & names:
            return group
    if takes & {"q", "mask"}:
        return "exploration" if "obs" in takes else "target"
    if isinstance(part, type) and not any("__call__" in vars(cls) for cls in part.__mro__):
        raise UsageError(f"{part.__name__} cannot be called. Give it a __call__.")
    if is_torch_module(part) and "out_features" in inspect.signature(part).parameters:
        return "value"
    if "obs" in takes:
        return "features"
    raise UsageError(
        "rlx.check cannot tell what kind of part this is. Add group='env', 'value', 'target', "
        "'exploration', 'replay', 'features' or 'loss'."
    )


def _defaults(group: str, takes: set[str], chosen: set[str]) -> list[str]:
    """Tic-tac-toe has illegal actions, and ends in states with no legal one."""
    env = [] if group in ("env", "features", "value") else ["env=tic_tac_toe"]
    if chosen & {"agent", "experiment"}:
        return env
    if group == "features" or takes & {"action", "behaviour"}:
        return [*env, "agent=sarsa"]
    return [*env, *(item for item in _BRIEF if "replay" not in chosen or "replay" not in item)]


def _global_generators() -> dict[str, Any]:
    """A part written for one seed is lent them all, but a network only torch's."""
    _, words, position, *_ = cast(Any, np.random.get_state())
    states: dict[str, Any] = {"random": random.getstate(), "NumPy": (words.tobytes(), position)}
    if torch := sys.modules.get("torch"):
        states["torch"] = torch.get_rng_state().tolist()
    return states


def _remedy(group: str) -> str:
    if group == "env":
        return "Make an episode depend on the seed of its reset and on its actions alone."
    if group == "value":
        return "Keep whatever changes in parameters or registered buffers."
    return "Keep its state in attributes, or all of it in its own state_dict()."
