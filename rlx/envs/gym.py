"""Any Gymnasium environment, behind the batched interface."""

import copy
import json
import math
from array import array
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np

import rlx.envs.registry  # noqa: F401
from rlx.envs.batched import BatchedEnvs
from rlx.envs.gym_afterstates import declared_by
from rlx.envs.gym_spaces import Candidates, describe
from rlx.envs.gym_table import read_layout, read_model
from rlx.errors import UsageError, missing_extra
from rlx.interfaces import Agent, Arrays, Task
from rlx.kernels import kernel
from rlx.mdp.distance import distance_to_optimal
from rlx.mdp.model import Model, ModelError
from rlx.settings import Count, Natural
from rlx.streams import stream_seed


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
            self.max_steps = _time_limit(env)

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


class _Episodes:
    """One env, with a record from which its episode in progress can be played again."""

    def __init__(self, env: gymnasium.Env, seed: int, first_seed: int) -> None:
        self.env, self.seed = env, seed
        self.reset_seed: int | None = first_seed
        self.start: dict[str, Any] = {}
        self.actions = array("q")

    def reset(self) -> tuple[Any, dict[str, Any]]:
        # Only the first reset is seeded, as Gymnasium intends.
        seed, self.reset_seed = self.reset_seed, None
        random = self.env.np_random.bit_generator.state if seed is None else None
        self.start, self.actions = {"seed": seed, "random": random}, array("q")
        return self.env.reset(seed=seed)

    def replay(self, start: dict[str, Any], actions: Sequence[int], values: list[Any]) -> None:
        self.reset_seed = start["seed"]
        if start["random"]:
            self.env.np_random.bit_generator.state = start["random"]
        self.reset()
        self.actions.extend(actions)
        for action in actions:
            self.env.step(values[action])


class GymEnvs(BatchedEnvs):
    """Steps real envs one after another, and checks what they return before a kernel sees it."""

    def __init__(
        self, task: GymTask, seeds: Sequence[int], purpose: str, num_envs: int, max_steps: int
    ) -> None:
        super().__init__(len(seeds), num_envs, task.spaces, max_steps)
        self.id, self.spaces = task.id, task.spaces
        self.envs = {
            # Some envs hand their seed on to libraries that take only 31 bits.
            (s, e): _Episodes(task.make_one(), seed, stream_seed(seed, f"{purpose}/{e}") % 2**31)
            for s, seed in enumerate(seeds)
            for e in range(num_envs)
        }
        dtype = self.envs[0, 0].env.action_space.dtype
        self.actions = [
            np.array(a, dtype) if isinstance(a, list) else a for a in task.spaces.actions
        ]
        self.restart(np.ones_like(self.ended))

    def advance(self, action: np.ndarray, active: np.ndarray) -> None:
        out = self.transition
        for at, episodes in self.envs.items():
            if not active[at[0]]:
                continue
            index = action.item(at)
            episodes.actions.append(index)
            obs, reward, terminated, truncated, info = episodes.env.step(self.actions[index])
            reward = np.asarray(reward, float).item()
            if not math.isfinite(reward):
                raise self._fault(at, f"the reward {reward}", "Make every reward finite.")
            out.reward[at], out.terminated[at], self.truncated[at] = reward, terminated, truncated
            self._read(at, obs, info, out.next_obs, out.next_mask, not (terminated or truncated))

    def restart(self, which: np.ndarray) -> None:
        for at, episodes in self.envs.items():
            if which[at]:
                obs, info = episodes.reset()
                self._read(at, obs, info, self.obs, self.mask, must_act=True)

    def close(self) -> None:
        for episodes in self.envs.values():
            episodes.env.close()

    def state_dict(self) -> dict[str, Any]:
        """Envs cannot all be copied, so each episode is kept as its start and its actions."""
        records = [(episodes.start, episodes.actions.tolist()) for episodes in self.envs.values()]
        return super().state_dict() | {"episodes": np.array(json.dumps(records))}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        records = json.loads(state["episodes"].item())
        for episodes, (start, actions) in zip(self.envs.values(), records, strict=True):
            episodes.replay(start, actions, self.actions)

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
        legal = info.get("action_mask")
        if legal is not None and np.size(legal) != mask.shape[2]:
            remedy = f"Give one flag for each of the {mask.shape[2]} actions."
            raise self._fault(at, f"an action_mask of shape {np.shape(legal)}", remedy)
        mask[at] = True if legal is None else np.ravel(legal)
        if legal is not None and must_act and not mask[at].any():
            raise self._fault(at, "an action_mask with no legal action", "End the episode there.")

    def _fault(self, at: tuple[int, int], what: str, remedy: str) -> UsageError:
        episodes = self.envs[at]
        where = f"seed {episodes.seed}, step {len(episodes.actions)} of an episode"
        return UsageError(f"env.id={self.id} gave {what} ({where}).\n{remedy}")


def _time_limit(env: gymnasium.Env) -> int:
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, gymnasium.wrappers.TimeLimit):
            return env._max_episode_steps
        env = env.env
    return 0


@kernel
def _all_finite(values: np.ndarray) -> bool:
    finite = True
    for value in values:
        finite &= np.isfinite(value)
    return finite
