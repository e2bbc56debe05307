"""Any Gymnasium environment, behind the batched interface."""

import copy
import inspect
import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np

import rlx.envs.registry  # noqa: F401
from rlx.envs.batched import BatchedEnvs
from rlx.envs.gym_afterstates import declared_by
from rlx.envs.gym_player import Player, Scorekeeper, SeedingPlayer, keeping_global_randomness
from rlx.envs.gym_spaces import Candidates, describe
from rlx.envs.gym_table import read_layout, read_model
from rlx.errors import UsageError, missing_extra
from rlx.interfaces import Agent, Arrays, Task
from rlx.kernels import kernel
from rlx.mdp.distance import distance_to_optimal
from rlx.mdp.model import Model, ModelError
from rlx.settings import Count, Natural

_GYMNASIUM_API = (
    "Follow Gymnasium: reset(seed, options) returns (observation, info), and step() returns "
    "(observation, reward, terminated, truncated, info)."
)


class GymTask(Task):
    """`max_steps` replaces the registered time limit; zero removes it.

    `candidates` turns a continuous action into a grid, with that many values along each dimension.
    """

    vectorized = False

    def __init__(
        self,
        id: str,
        kwargs: Mapping[str, Any] | None = None,
        wrappers: Sequence[Callable[..., Any]] = (),
        max_steps: Natural | None = None,
        num_envs: Count = 1,
        candidates: Candidates | None = None,
    ) -> None:
        self.id, self.kwargs, self.wrappers = id, dict(kwargs or {}), wrappers
        self.num_envs = num_envs
        registered_limit = self.kwargs.pop("max_episode_steps", None)
        self._limit = registered_limit if max_steps is None else max_steps or -1
        with self.make_one() as env:
            # A wrapper may change the observations, so it has to declare afterstates of its own.
            afterstates = getattr(env, "afterstates", None)
            if not wrappers:
                afterstates = declared_by(env.unwrapped, id, self.kwargs)
            self.layout = read_layout(env)
            self.spaces = describe(env.observation_space, env.action_space, candidates, afterstates)
            # The limit counts the bare env's steps, inside the wrappers, so Gymnasium applies it.
            limit = _layer(env, gymnasium.wrappers.TimeLimit)
            self.max_steps = limit._max_episode_steps if limit else 0
            home = type(env.unwrapped).__module__
            self.is_users = bool(wrappers) or not home.startswith(("gymnasium.", "rlx."))

    @cached_property
    def model(self) -> Model | None:
        with self.make_one() as env:
            try:
                return read_model(env)
            except ModelError as error:
                self.why_no_model = str(error)
                return None

    def measure(self, agent: Agent) -> Arrays:
        return distance_to_optimal(agent, self)

    def make_one(self, **extra_kwargs: Any) -> gymnasium.Env:
        """One Gymnasium env, with its wrappers."""
        kwargs = copy.deepcopy(self.kwargs) | extra_kwargs
        try:
            # Gymnasium's checker only warns; GymEnvs stops at the faults that would do harm.
            env = gymnasium.make(self.id, self._limit, disable_env_checker=True, **kwargs)
        except gymnasium.error.DependencyNotInstalled as error:
            if "Box2D" in str(error):
                raise missing_extra(f"env.id={self.id}", "box2d") from None
            raise UsageError(f"env.id={self.id} needs a missing package: {error}") from None
        except (gymnasium.error.Error, ModuleNotFoundError) as error:
            raise UsageError(
                f"env.id={self.id}: {error}\nGive a registered id, or module:Name-v0 to import "
                "the module that registers it."
            ) from None
        except TypeError as error:
            if not self.kwargs and "argument" not in str(error):
                raise
            cause = str(error).partition(" was raised from")[0]
            raise UsageError(f"env.kwargs do not fit {self.id}: {cause}.") from None
        except (LookupError, ValueError) as error:
            if not self.kwargs:
                raise
            raise UsageError(
                f"env.kwargs do not fit {self.id}: {error!r}. Check their values."
            ) from None
        try:
            inspect.signature(env.unwrapped.reset).bind(seed=0, options=None)
        except TypeError as error:
            raise UsageError(f"env.id={self.id}: reset() {error}.\n{_GYMNASIUM_API}") from None
        if self.wrappers:
            env = Scorekeeper(env)
        for wrapper in self.wrappers:
            try:
                env = wrapper(env)
            except (TypeError, ValueError, AssertionError) as error:
                raise UsageError(
                    f"env.wrappers: cannot wrap {self.id}: {error}. Check the wrapper's arguments."
                ) from None
        return env

    def make(self, seeds: Sequence[int], purpose: str, num_envs: int, max_steps: int) -> "GymEnvs":
        return GymEnvs(self, seeds, purpose, num_envs, 0 if self.max_steps else max_steps)


class GymEnvs(BatchedEnvs):
    """Steps real envs one after another, and checks what they return before a kernel sees it."""

    def __init__(
        self, task: GymTask, seeds: Sequence[int], purpose: str, num_envs: int, max_steps: int
    ) -> None:
        super().__init__(len(seeds), num_envs, task.spaces, max_steps)
        self.id, self.spaces = task.id, task.spaces
        self.cleanup = ExitStack()
        if task.is_users:
            self.cleanup.enter_context(keeping_global_randomness())
        kind = SeedingPlayer if task.is_users else Player
        self.players = {
            (s, e): kind(task.make_one, seed, f"{purpose}/{e}")
            for s, seed in enumerate(seeds)
            for e in range(num_envs)
        }
        self.scorekeepers = {}
        for at, player in self.players.items():
            self.cleanup.callback(player.env.close)
            if scorekeeper := _layer(player.env, Scorekeeper):
                self.scorekeepers[at], self.raw_reward = scorekeeper, np.zeros(self.ended.shape)
        dtype = self.players[0, 0].env.action_space.dtype
        self.actions = [
            np.array(a, dtype) if isinstance(a, list) else a for a in task.spaces.actions
        ]
        self.restart(np.ones_like(self.ended))

    def advance(self, action: np.ndarray, active: np.ndarray) -> None:
        out = self.transition
        for at, player in self.players.items():
            if not active[at[0]]:
                continue
            index = action.item(at)
            try:
                obs, reward, terminated, truncated, info = player.step(index, self.actions[index])
            except ValueError as error:
                if "expected 5, got 4" not in str(error):
                    raise
                raise self._fault(at, "four values from step()", _GYMNASIUM_API) from None
            reward = np.asarray(reward, float).item()
            if not math.isfinite(reward):
                raise self._fault(at, f"the reward {reward}", "Make every reward finite.")
            out.reward[at], out.terminated[at], self.truncated[at] = reward, terminated, truncated
            self._read(at, obs, info, out.next_obs, out.next_mask, not (terminated or truncated))
        for at, scorekeeper in self.scorekeepers.items():
            self.raw_reward[at], scorekeeper.unread = scorekeeper.unread, 0.0

    def restart(self, which: np.ndarray) -> None:
        for at, player in self.players.items():
            if which[at]:
                first = player.reset()
                if not (isinstance(first, tuple) and len(first) == 2):
                    raise self._fault(at, "no info from reset()", _GYMNASIUM_API)
                self._read(at, first[0], first[1], self.obs, self.mask, must_act=True)

    def close(self) -> None:
        self.cleanup.close()

    def state_dict(self) -> dict[str, Any]:
        """Envs cannot all be copied, so each episode is kept as its start and its actions."""
        records = [player.record() for player in self.players.values()]
        return super().state_dict() | {"episodes": np.array(json.dumps(records))}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        records = json.loads(state["episodes"].item())
        for player, record in zip(self.players.values(), records, strict=True):
            player.replay(record, self.actions)
        for scorekeeper in self.scorekeepers.values():
            scorekeeper.unread = 0.0

    def _read(
        self,
        at: tuple[int, int],
        observation: Any,
        info: dict[str, Any],
        obs: np.ndarray,
        mask: np.ndarray,
        must_act: bool,
    ) -> None:
        row = obs[at]
        try:
            self.spaces.flatten(observation, row)
        except (ValueError, TypeError) as error:
            remedy = "Make it match observation_space."
            raise self._fault(at, f"an observation outside its space: {error}", remedy) from None
        if not _all_finite(row):
            raise self._fault(at, f"the observation {row}", "Make every value finite.")
        legal = info.get("action_mask") if info else None
        if legal is not None and np.size(legal) != mask.shape[2]:
            remedy = f"Give one flag for each of the {mask.shape[2]} actions."
            raise self._fault(at, f"an action_mask of shape {np.shape(legal)}", remedy)
        mask[at] = True if legal is None else np.ravel(legal)
        if legal is not None and must_act and not mask[at].any():
            raise self._fault(at, "an action_mask with no legal action", "End the episode there.")

    def _fault(self, at: tuple[int, int], what: str, remedy: str) -> UsageError:
        player = self.players[at]
        where = f"seed {player.seed}, step {len(player.actions)} of an episode"
        return UsageError(f"env.id={self.id} gave {what} ({where}).\n{remedy}")


def _layer(env: gymnasium.Env, kind: type) -> Any:
    """The outermost wrapper of that kind, or None."""
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, kind):
            return env
        env = env.env
    return None


@kernel
def _all_finite(values: np.ndarray) -> bool:
    finite = True
    for value in values:
        finite &= np.isfinite(value)
    return finite
