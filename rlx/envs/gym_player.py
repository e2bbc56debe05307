"""Playing Gymnasium envs, so that an episode depends on its key and its actions alone.

Every env process imports this module, so it leaves out Numba, which is slow to load.
"""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Protocol

import gymnasium
import numpy as np

from rlx.global_random import set_globals

GYMNASIUM_API = (
    "Follow Gymnasium: reset(seed, options) returns (observation, info), and step() returns "
    "(observation, reward, terminated, truncated, info)."
)

Place = tuple[int, int]  # of an env: the index of its seed, and its own among that seed's


class EnvFault(Exception):
    """Holds what the env gave, and the remedy."""


class Player:
    """One env. Its answers hold only what rlx reads, so that they can cross to another process."""

    def __init__(self, make: Callable[[], gymnasium.Env], key: int) -> None:
        self.env = make()
        keepers = (layer for layer in layers(self.env) if isinstance(layer, Scorekeeper))
        self.scorekeeper = next(keepers, None)
        self.action_masks = None  # the method that sb3-contrib asks for
        if self.env.has_wrapper_attr("action_masks"):
            self.action_masks = self.env.get_wrapper_attr("action_masks")

    def reset(self, key: int) -> tuple[Any, Any]:
        """The observation and the action mask."""
        if self.scorekeeper:
            self.scorekeeper.take()
        # Seeding every episode also restarts any generator that the env keeps for itself.
        first = self.env.reset(seed=key % 2**31)  # some envs take only 31 bits
        if not (isinstance(first, tuple) and len(first) == 2 and _is_info(first[1])):
            raise EnvFault("no info from reset()", GYMNASIUM_API)
        return first[0], self._legal(first[1])

    def step(self, action: Any) -> tuple[Any, Any, Any, Any, Any, float | None]:
        """Also the reward, the two ends, and the bare env's reward if it has wrappers."""
        if type(action) is np.ndarray:
            action = action.copy()  # an env may shift or scale it in place
        try:
            observation, reward, terminated, truncated, info = self.env.step(action)
        except ValueError as error:
            if "expected 5, got 4" not in str(error):
                raise
            raise EnvFault("four values from step()", GYMNASIUM_API) from None
        if not _is_info(info):
            raise EnvFault(f"the info {info!r}", "Make it a dict.")
        legal = self._legal(info)
        score = self.scorekeeper.take() if self.scorekeeper else None
        return observation, legal, reward, terminated, truncated, score

    def _legal(self, info: Mapping[str, Any] | None) -> Any:
        legal = info.get("action_mask") if info else None
        if legal is not None or not callable(self.action_masks):
            return legal
        if not isinstance(self.env.action_space, gymnasium.spaces.Discrete):
            remedy = 'Give info["action_mask"], with one flag for each combination of the parts.'
            raise EnvFault("action_masks() for actions that are not Discrete", remedy)
        return self.action_masks()


class SeedingPlayer(Player):
    """For a user's env, which may draw from `random`, `numpy.random`, torch or its spaces.

    All are set for each call. The envs that share a `key` are built from the same draws, so
    that one which lays out its world at random is the same in training and in evaluation.
    """

    def __init__(self, make: Callable[[], gymnasium.Env], key: int) -> None:
        self._numpy = np.random.MT19937(0)
        self._begin(key)
        super().__init__(make, key)
        self._spaces = []
        for name in ("observation_space", "action_space"):
            with suppress(AttributeError):  # a class's own spaces would be shared by all its envs
                space = copy.deepcopy(getattr(self.env.unwrapped, name))
                setattr(self.env.unwrapped, name, space)
                self._spaces.append(space)

    def reset(self, key: int) -> tuple[Any, Any]:
        self._begin(key)
        for number, space in enumerate(self._spaces, 1):
            space.seed((key + number) % 2**31)
        return super().reset(key)

    def step(self, action: Any) -> tuple[Any, Any, Any, Any, Any, float | None]:
        # Seeding is three times as fast as saving and restoring the state.
        self._step_key += 1
        set_globals(self._numpy, self._step_key)
        return super().step(action)

    def _begin(self, key: int) -> None:
        self._step_key = key
        set_globals(self._numpy, key)
        np.random.seed(key % 2**32)


class Players(Protocol):
    """Many envs, wherever they run."""

    def ask(self, method: str, arguments: Mapping[Place, Any]) -> dict[Place, Any]:
        """Call that method of the players named. An exception stands in for its answer."""

    def close(self) -> None: ...


class LocalPlayers:
    """Envs in this process, which take turns."""

    def __init__(self, make_player: Callable[[int], Player], keys: Mapping[Place, int]) -> None:
        self.players = {at: make_player(key) for at, key in keys.items()}

    def ask(self, method: str, arguments: Mapping[Place, Any]) -> dict[Place, Any]:
        answers = {}
        for at, argument in arguments.items():
            try:
                answers[at] = getattr(self.players[at], method)(argument)
            except Exception as error:
                answers[at] = error
        return answers

    def close(self) -> None:
        for player in self.players.values():
            player.env.close()


class Scorekeeper(gymnasium.Wrapper):
    """Adds up the env's own rewards, beneath wrappers that may change them."""

    unread = 0.0

    def step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        self.unread += as_reward(outcome[1])
        return outcome

    def take(self) -> float:
        total, self.unread = self.unread, 0.0
        return total


def as_reward(reward: Any) -> float:
    try:
        number = reward if type(reward) in (float, int) else np.asarray(reward, float).item()
    except (TypeError, ValueError):
        raise EnvFault(f"the reward {reward!r}", "Make every reward one number.") from None
    if not abs(number) < 3e38:
        raise EnvFault(f"the reward {reward}", "Make every reward finite, within float32.")
    return number


def layers(env: gymnasium.Env) -> Iterator[gymnasium.Env]:
    """The wrappers, from the outermost, and then the bare env."""
    yield env
    while isinstance(env, gymnasium.Wrapper):
        yield (env := env.env)


def _is_info(info: Any) -> bool:
    return type(info) is dict or info is None or isinstance(info, Mapping)
