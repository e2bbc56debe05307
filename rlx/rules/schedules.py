"""Rates that change with the number of environment steps."""

from typing import Literal

import msgspec

from rlx.settings import Natural, NonNegative, Probability


class Schedule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Moves from `start` to `end` over `steps` steps, and stays there."""

    start: NonNegative
    end: NonNegative
    steps: Natural
    shape: Literal["linear", "exponential"] = "linear"

    def __post_init__(self) -> None:
        if self.shape == "exponential" and 0 in (self.start, self.end):
            raise ValueError("an exponential schedule needs a start and an end above zero")

    def __call__(self, step: int) -> float:
        if step >= self.steps:
            return float(self.end)
        if self.shape == "linear":
            return self.start + (self.end - self.start) * step / self.steps
        return self.start * (self.end / self.start) ** (step / self.steps)


class ProbabilitySchedule(Schedule, frozen=True):
    start: Probability
    end: Probability


Rate = NonNegative | Schedule
ProbabilityRate = Probability | ProbabilitySchedule


def as_schedule(rate: float | Schedule) -> Schedule:
    return rate if isinstance(rate, Schedule) else Schedule(rate, rate, 0)
