"""Making one Gymnasium env from its id or its factory, and explaining why that fails."""

import copy
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.wrappers import NormalizeObservation, NormalizeReward, TimeLimit
from gymnasium.wrappers.utils import RunningMeanStd

from rlx.envs.gym_player import GYMNASIUM_API, Scorekeeper, layers
from rlx.errors import UsageError, missing_extra
from rlx.importing import locate

NO_LIMIT = -1  # as `gymnasium.make` spells it


@dataclass(frozen=True)
class EnvMaker:
    """`limit` replaces the env's own time limit, unless it is None."""

    label: str  # the setting that names the env, for messages
    source: str | EnvSpec | Callable[..., Any]
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    wrappers: Sequence[Callable[..., Any]] = ()
    limit: int | None = None

    @classmethod
    def named(cls, id: str | None, factory: str | None, *settings: Any) -> "EnvMaker":
        """`factory` is `module:Name`. `settings` are the fields that follow the source."""
        if (id is None) == (factory is None):
            raise UsageError("Name one env: env=gym env.id=ID, or env=custom env.factory=sim:Sim.")
        if id is not None:
            return cls(f"env.id={id}", id, *settings)
        source = locate("env.factory", factory)
        if not callable(source):
            raise UsageError(
                f"env.factory={factory} is not a class or a function. Name one that makes the env, "
                "as module:Name, since each seed needs its own."
            )
        return cls(f"env.factory={factory}", source, *settings)

    def __call__(self, **extra_kwargs: Any) -> gymnasium.Env:
        env = self._bare(copy.deepcopy(dict(self.kwargs)) | extra_kwargs)
        try:
            inspect.signature(env.unwrapped.reset).bind(seed=0, options=None)
        except TypeError as error:
            raise UsageError(f"{self.label}: reset() {error}.\n{GYMNASIUM_API}") from None
        if self.wrappers:
            env = Scorekeeper(env)
        for wrapper in self.wrappers:
            try:
                env = wrapper(env)
            except (TypeError, ValueError, AssertionError) as error:
                raise UsageError(
                    f"env.wrappers: cannot wrap {self.label}: {error}. "
                    "Check the wrapper's arguments."
                ) from None
        for name in ("observation_space", "action_space"):
            if not isinstance(getattr(env, name, None), gymnasium.Space):
                raise UsageError(f"{self.label} has no {name}. Set it to a Gymnasium space.")
        _refuse_running_statistics(env)
        return env

    def for_other_processes(self, made: gymnasium.Env) -> "EnvMaker":
        """One that does not rely on what this process has registered. `made` is its own env."""
        if not isinstance(self.source, str) or made.unwrapped.spec is None:
            return self
        spec: Any = gymnasium.spec(made.unwrapped.spec.id)
        if isinstance(spec.entry_point, str):
            spec = replace(spec, entry_point=load_env_creator(spec.entry_point))
        return replace(self, source=spec)

    def _bare(self, kwargs: dict[str, Any]) -> gymnasium.Env:
        name = self.label.partition("=")[2]
        try:
            if callable(self.source):
                return self._limited(self.source(**kwargs))
            # Gymnasium's checker only warns; GymEnvs stops at the faults that would do harm.
            return gymnasium.make(self.source, self.limit, disable_env_checker=True, **kwargs)
        except gymnasium.error.DependencyNotInstalled as error:
            if "Box2D" in str(error):
                raise missing_extra(self.label, "box2d") from None
            raise UsageError(f"{self.label} needs a missing package: {error}") from None
        except (gymnasium.error.Error, ModuleNotFoundError) as error:
            if callable(self.source):
                raise
            raise UsageError(
                f"{self.label}: {error}\nGive a registered id, or module:Name-v0 to import the "
                "module that registers it. For a class, use env=custom env.factory=module:Name."
            ) from None
        except TypeError as error:
            if not self.kwargs and "argument" not in str(error):
                raise
            cause = str(error).partition(" was raised from")[0]
            raise UsageError(f"env.kwargs do not fit {name}: {cause}.") from None
        except (LookupError, ValueError) as error:
            if not self.kwargs:
                raise
            raise UsageError(
                f"env.kwargs do not fit {name}: {error!r}. Check their values."
            ) from None

    def _limited(self, env: Any) -> gymnasium.Env:
        if not isinstance(env, gymnasium.Env):
            raise UsageError(
                f"{self.label} gave a {type(env).__name__}, which is not a gymnasium.Env. "
                "Inherit from that class, and make one env, not a vector of them."
            )
        if self.limit is None:
            return env
        for layer in layers(env):
            if isinstance(layer, TimeLimit):
                layer._max_episode_steps = sys.maxsize
        return env if self.limit == NO_LIMIT else TimeLimit(env, self.limit)


def time_limit(env: gymnasium.Env) -> int:
    """The limit that a wrapper applies; zero for none."""
    limits = [layer._max_episode_steps for layer in layers(env) if isinstance(layer, TimeLimit)]
    return min((limit for limit in limits if limit < sys.maxsize), default=0)


def _refuse_running_statistics(env: gymnasium.Env) -> None:
    for layer in layers(env):
        keeps_them = isinstance(layer, NormalizeObservation | NormalizeReward) or any(
            type(value).__name__ == RunningMeanStd.__name__ for value in vars(layer).values()
        )
        if keeps_them:
            raise UsageError(
                f"env: {type(layer).__name__} keeps running statistics, which evaluation and a "
                "saved policy would lose.\nRemove it: a network standardises its own inputs "
                "(value.scaling=running, the default), and agent.reward_scale scales rewards."
            )
