"""A sweep file's parameters, with the distributions that W&B defines."""

import bisect
import itertools
import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import msgspec

from rlx.errors import UsageError, suggest
from rlx.settings import NonNegative, Positive

_RANGES = (
    "uniform",
    "int_uniform",
    "q_uniform",
    "log_uniform",
    "q_log_uniform",
    "log_uniform_values",
    "q_log_uniform_values",
    "inv_log_uniform",
    "inv_log_uniform_values",
)
_BELLS = ("normal", "q_normal", "log_normal", "q_log_normal")
_DISTRIBUTIONS = ("constant", "categorical", *_RANGES, *_BELLS)
_DIGITS = 6  # so that a command stays readable
_TAIL = 1e-9


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    value: Any = msgspec.UNSET
    values: list[Any] | None = None
    probabilities: list[NonNegative] | None = None
    distribution: str | None = None
    min: float | None = None
    max: float | None = None
    mu: float = 0.0
    sigma: Positive = 1.0
    q: Positive = 1.0


@dataclass(frozen=True)
class Choice:
    """Equally likely values, in no order. They are held as the text of an override."""

    values: tuple[str, ...]


@dataclass(frozen=True)
class Spread:
    """Any other distribution. A search picks a position from 0 to 1, and `at` gives its value."""

    name: str
    entry: _Entry

    def at(self, position: float) -> str:
        position, entry = min(max(position, _TAIL), 1 - _TAIL), self.entry
        if entry.values and entry.probabilities:
            edges = list(itertools.accumulate(entry.probabilities))
            return as_text(entry.values[bisect.bisect(edges, position * edges[-1])])
        number = self._quantile(position)
        if self.name.startswith("q_"):
            number = round(number / entry.q) * entry.q
        if self.name == "int_uniform" or (self.name.startswith("q_") and entry.q.is_integer()):
            return str(int(number))
        return repr(float(f"{number:.{_DIGITS}g}"))

    def _quantile(self, position: float) -> float:
        name, entry = self.name.removeprefix("q_"), self.entry
        if name in _BELLS:
            number = NormalDist(entry.mu, entry.sigma).inv_cdf(position)
            return number if name == "normal" else math.exp(number)
        assert entry.min is not None and entry.max is not None
        low, high = entry.min, entry.max
        if name == "int_uniform":
            return math.floor(low + position * (high + 1 - low))
        if name.endswith("_values"):  # a log-uniform value's inverse is log-uniform too
            return low * (high / low) ** position
        number = low + position * (high - low)
        if name == "uniform":
            return number
        return math.exp(number if name == "log_uniform" else -number)


Parameter = Choice | Spread


def as_text(value: Any) -> str:
    """A value as `wandb agent` writes it in an override, and as rlx then reads it."""
    return "null" if value is None else str(value)


def read_parameter(key: str, content: Any) -> Parameter:
    where = f"parameters.{key}"
    if isinstance(content, dict) and "parameters" in content:
        raise UsageError(f"{where} is nested. Write dotted keys, such as {key}.NAME.")
    entry = convert(content, _Entry, where)
    name = entry.distribution or _implied_distribution(content)
    if name not in _DISTRIBUTIONS:
        raise UsageError(
            f"{where}: there is no distribution {name}.{suggest(name, _DISTRIBUTIONS)}\n"
            f"Choose from: {', '.join(_DISTRIBUTIONS)}."
        )
    if unread := set(content) - _keys_read_by(name) - {"distribution"}:
        raise UsageError(f"{where}.{min(unread)} has no effect on a {name} parameter. Remove it.")
    if name in ("constant", "categorical"):
        return _listed(entry, where)
    if name in _RANGES:
        _check_range(name, entry, where)
    spread = Spread(name, entry)
    try:
        spread.at(0), spread.at(1)
    except OverflowError:
        raise UsageError(
            f"{where}: {name} takes logarithms, and these give values that are too large. "
            "To give the values themselves, use log_uniform_values."
        ) from None
    return spread


def convert(content: Any, kind: Any, where: str) -> Any:
    """Not strict, since YAML reads 1e-3 as text."""
    try:
        return msgspec.convert(content, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).replace("`", "").partition(" - at $")
        place = f"{where}{path}".lstrip(".") or "its top level"
        raise UsageError(f"{place}: {problem}. Follow W&B's sweep format.") from None


def _implied_distribution(content: dict[str, Any]) -> str:
    if "value" in content:
        return "constant"
    if "values" in content:
        return "categorical"
    is_whole = all(isinstance(content.get(end), int) for end in ("min", "max"))
    return "int_uniform" if is_whole else "uniform"


def _keys_read_by(name: str) -> set[str]:
    if name in ("constant", "categorical"):
        return {"value"} if name == "constant" else {"values", "probabilities"}
    shape = {"mu", "sigma"} if name in _BELLS else {"min", "max"}
    return shape | ({"q"} if name.startswith("q_") else set())


def _listed(entry: _Entry, where: str) -> Parameter:
    values = entry.values if entry.value is msgspec.UNSET else [entry.value]
    if not values:
        raise UsageError(f"{where} has no values. List at least one.")
    if entry.probabilities is None:
        return Choice(tuple(dict.fromkeys(map(as_text, values))))
    if len(entry.probabilities) != len(values) or not math.isclose(sum(entry.probabilities), 1):
        raise UsageError(f"{where}.probabilities must hold one for each value, and add up to 1.")
    return Spread("categorical", entry)


def _check_range(name: str, entry: _Entry, where: str) -> None:
    low, high = entry.min, entry.max
    if low is None or high is None or not (math.isfinite(high - low) and low < high):
        raise UsageError(f"{where} needs `values`, or a `min` below a `max`.")
    if name.endswith("_values") and low <= 0:
        raise UsageError(f"{where}.min must be above 0 for {name}.")
    if name == "int_uniform" and not (low.is_integer() and high.is_integer()):
        raise UsageError(f"{where} needs a whole `min` and `max` for int_uniform.")
