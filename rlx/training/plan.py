"""How long a run lasts, and where it pauses to report."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from rlx.errors import UsageError
from rlx.settings import Count, Natural, Positive

_LOGS_PER_RUN, _EVALUATIONS_PER_RUN = 100, 10
# With a budget of episodes the number of steps is unknown; these periods assume this many.
_ASSUMED_STEPS = 100_000
_LEAST_FINAL_STEPS, _LEAST_FINAL_EPISODES = 1000, 5


@dataclass(frozen=True)
class Allowance:
    """After `steps` steps, an evaluation begins only what it needs to have `episodes` episodes."""

    steps: int
    episodes: int


@dataclass(frozen=True)
class Pause:
    """A point at which every seed waits for the others. A phase begins at count zero."""

    unit: Literal["step", "iteration", "final"]
    count: int = 0
    log: bool = False
    evaluate: bool = False
    checkpoint: bool = False


@dataclass(frozen=True)
class Plan:
    """The `trainer` settings. A run interacts for its steps or episodes, and then iterates."""

    steps: Count | None = None
    episodes: Count | None = None
    iterations: Count | None = None
    log_every: Count | None = None
    eval_every: Natural | None = None
    eval_episodes: Natural = 20
    eval_max_steps: Count = 10_000
    eval_share: Positive | None = None
    checkpoint_every: Natural | None = None  # None goes by time, and zero saves none

    def __post_init__(self) -> None:
        if self.steps and self.episodes:
            raise UsageError("trainer.steps and trainer.episodes are both set. Give only one.")
        if not (self.steps or self.episodes or self.iterations):
            raise UsageError(
                "The run has no budget that this agent can use. "
                "Set trainer.steps, trainer.episodes or trainer.iterations."
            )

    def interaction_pauses(self, after: int = -1) -> Iterator[Pause]:
        """Endless under a budget of episodes, and empty when there is no interaction."""
        if self.steps or self.episodes:
            expected = self.steps or _ASSUMED_STEPS
            log_every = self.log_every or math.ceil(expected / _LOGS_PER_RUN)
            yield from self._pauses("step", after, self.steps, log_every, self.evaluation_period())

    def evaluation_period(self) -> int:
        """In steps; zero for the final evaluation alone."""
        tenth = math.ceil((self.steps or _ASSUMED_STEPS) / _EVALUATIONS_PER_RUN)
        return tenth if self.eval_every is None else self.eval_every

    def allowance(self, final: bool) -> Allowance | None:
        """Half of `eval_share` goes to the final evaluation, and half to all the others."""
        if self.eval_share is None:
            return None
        if not final:
            return Allowance(int(self.eval_share / 2 * self.evaluation_period()), 1)
        steps = int(self.eval_share / 2 * (self.steps or _ASSUMED_STEPS))
        return Allowance(max(steps, _LEAST_FINAL_STEPS), _LEAST_FINAL_EPISODES)

    def iteration_pauses(self, after: int = -1) -> Iterator[Pause]:
        if self.iterations:
            log_every = None if self.steps or self.episodes else self.log_every
            tenth = math.ceil(self.iterations / _EVALUATIONS_PER_RUN)
            eval_every = 0 if self.eval_every == 0 else tenth
            yield from self._pauses("iteration", after, self.iterations, log_every, eval_every)

    def _pauses(
        self,
        unit: Literal["step", "iteration"],
        after: int,
        end: int | None,
        log_every: int | None,
        eval_every: int,
    ) -> Iterator[Pause]:
        if after < 0:
            yield Pause(unit)
        others = (eval_every if self.eval_episodes else 0, self.checkpoint_every or 0)
        count = max(after, 0)
        while count != end:
            periods = (log_every or _two_digit_period(count), *others)
            count = min(count + period - count % period for period in periods if period)
            if end is not None and count >= end:
                count = end
                yield Pause(unit, end, log=True)  # a checkpoint and the final evaluation follow
            else:
                yield Pause(unit, count, *(bool(p) and count % p == 0 for p in periods))


def _two_digit_period(count: int) -> int:
    """1 up to 100, 10 up to 1,000, and so on: an iteration can cost far less than logging it."""
    return 10 ** max(len(str(count)) - 2, 0)
