"""Playing one Gymnasium env, so that its episodes depend on its seed and its actions alone."""

import random
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import gymnasium
import numpy as np

from rlx.streams import stream_seed


class Player:
    """One env, with a record from which its episode in progress can be played again."""

    def __init__(self, make: Callable[[], gymnasium.Env], seed: int, purpose: str) -> None:
        self.seed, self.key = seed, stream_seed(seed, purpose)
        self.env = make()
        self.episode = 0
        self.start_state: dict[str, Any] | None = None
        self.actions = array("q")

    def reset(self) -> Any:
        # Only the first reset is seeded, as Gymnasium intends; some envs take only 31 bits.
        seed = None if self.episode else self.key % 2**31
        self.start_state = self.env.np_random.bit_generator.state if self.episode else None
        self.episode, self.actions = self.episode + 1, array("q")
        return self.env.reset(seed=seed)

    def step(self, index: int, action: Any) -> Any:
        self.actions.append(index)
        return self.env.step(action)

    def record(self) -> list[Any]:
        return [self.episode, self.start_state, self.actions.tolist()]

    def replay(self, record: list[Any], values: Sequence[Any]) -> None:
        episode, start_state, actions = record
        self.episode = episode - 1
        if start_state:
            self.env.np_random.bit_generator.state = start_state
        self.reset()
        for index in actions:
            self.step(index, values[index])


class SeedingPlayer(Player):
    """For a user's env, which may draw from `random` or `numpy.random` in place of its own stream.

    Both are set for each call. All of a seed's envs are built from the same draws, so that one
    which lays out its world at random is the same in training and in evaluation.
    """

    def __init__(self, make: Callable[[], gymnasium.Env], seed: int, purpose: str) -> None:
        self._numpy = np.random.MT19937(0)
        self._begin(stream_seed(seed, "env/construction"))
        super().__init__(make, seed, purpose)

    def reset(self) -> Any:
        self._begin(stream_seed(self.key, f"episode/{self.episode}"))
        return super().reset()

    def step(self, index: int, action: Any) -> Any:
        # Seeding is three times as fast as saving and restoring the state.
        random.seed(self._episode_key + len(self.actions) + 1)
        np.random.set_bit_generator(self._numpy)
        return super().step(index, action)

    def _begin(self, key: int) -> None:
        self._episode_key = key
        random.seed(key)
        np.random.set_bit_generator(self._numpy)
        np.random.seed(key % 2**32)


class Scorekeeper(gymnasium.Wrapper):
    """Adds up the env's own rewards, beneath wrappers that may change them."""

    unread = 0.0

    def step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        self.unread += np.asarray(outcome[1], float).item()
        return outcome


@contextmanager
def keeping_global_randomness() -> Iterator[None]:
    """Give the caller back the global generators as they were."""
    state, generator = random.getstate(), np.random.get_bit_generator()
    try:
        yield
    finally:
        random.setstate(state)
        np.random.set_bit_generator(generator)
