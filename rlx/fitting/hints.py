"""Riedmiller's (2005) hint-to-goal: made-up rows that pin the value of a known goal region."""

from typing import Self

import msgspec
import numpy as np

from rlx.data.transitions import Transitions
from rlx.errors import UsageError
from rlx.settings import Finite, Natural
from rlx.spaces import Spaces
from rlx.streams import generator


class Hints(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`count` observations, drawn between the corners `low` and `high`, are worth `value`."""

    count: Natural = 0
    low: tuple[Finite, ...] = ()
    high: tuple[Finite, ...] = ()
    value: Finite = 0.0

    def checked(self, spaces: Spaces) -> Self:
        if self.count and spaces.categories.any():
            raise UsageError("agent.hints needs continuous observations. Set agent.hints.count=0.")
        if self.count and not len(self.low) == len(self.high) == spaces.n_columns:
            raise UsageError(
                f"agent.hints.low and agent.hints.high each need {spaces.n_columns} numbers: "
                "the corners of the goal region."
            )
        if self.count and np.greater(self.low, self.high).any():
            raise UsageError("agent.hints.low is above agent.hints.high. Swap them.")
        return self

    def added_to(self, batch: Transitions, seed: int) -> Transitions:
        """Each hint is a terminal step that pays `value`, under an action that the batch has."""
        if not self.count:
            return batch
        random, count = generator(seed, f"hints/{len(batch)}"), self.count
        obs = random.uniform(self.low, self.high, (count, len(self.low))).astype(np.float32)
        action = random.choice(np.unique(batch.action), count)
        reward, ends = np.full(count, self.value), np.ones(count, bool)
        mask = np.zeros((count, batch.next_mask.shape[1]), bool)
        return batch.followed_by(
            Transitions(obs, action, reward, obs, mask, ends, ends, np.arange(count))
        )
