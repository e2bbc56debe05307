"""One seed's iterations: the target rule weighs the next actions, and a fit does the rest."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rlx.data.transitions import Transitions
from rlx.errors import UsageError
from rlx.fitting.fit import Fit
from rlx.fitting.per_seed import PerSeed, predict_rows
from rlx.interfaces import QFunction
from rlx.rules.targets import NextState, TargetRule
from rlx.state import Stateful
from rlx.streams import generator, stream_seed


class Learner(Stateful):
    """Under `target=double` two more values each learn from half of the rows.

    In its own rows a half evaluates the action that the other half picks, so that the errors in
    choosing and in evaluating come from different data. `value` is regressed on their targets.
    """

    stateful = ("halves",)

    def __init__(
        self,
        seed: int,
        value: QFunction,
        make_value: Callable[..., QFunction],
        make_fit: Callable[..., Fit],
        make_regression: Callable[..., Fit],
        rule: TargetRule,
    ) -> None:
        if rule.needs - {"q_online", "action"}:
            raise UsageError(
                "This target rule needs the chances of the policy that acted, which a batch does "
                "not keep. Use target=max, double or sarsa."
            )
        self.seed, self.value, self.make_fit, self.rule = seed, value, make_fit, rule
        self.make_regression = make_regression
        self.halves, self.half_fits = None, list[Fit]()
        if "q_online" in rule.needs:
            self.halves = PerSeed([make_value(seeds=[stream_seed(seed, h)]) for h in "ab"])

    def bind(self, rows: Transitions, by_state: bool) -> None:
        """Learn from these rows from now on. `by_state` values learn nothing across states."""
        self.next_action = np.roll(rows.action, -1)
        if "action" in self.rule.needs:
            rows = self._with_next_action(rows)
        self.fit = (self.make_regression if self.halves else self.make_fit)(self.value, rows)
        self.weights = np.zeros(rows.next_mask.shape)
        if self.halves is not None:
            self.sides = _halve(rows, self.seed, by_state)
            pairs = zip(self.halves.members, self.sides, strict=True)
            self.half_fits = [self.make_fit(half, rows.take(side)) for half, side in pairs]

    def iterate(self) -> tuple[float, float, float]:
        """Returns the mean next value, its largest change, and the share of changed choices."""
        q_next = q_choosing = self.fit.q_next
        if self.halves is not None:
            q_next, q_choosing = self._crossed_values()
        mask = self.fit.rows.next_mask
        following = NextState(q_next[None], mask[None], q_choosing[None], self.next_action[None])
        before, self.weights = self.weights, self.rule(following)[0]

        change = self.fit.iterate(self.weights, q_next)
        if self.halves is not None:
            for fit, side in zip(self.half_fits, self.sides, strict=True):
                change = max(change, fit.iterate(self.weights[side], q_next[side]))
        mean = (self.weights * self.fit.q_next).sum() / len(q_next)
        return mean, change, (self.weights != before).any(axis=1).mean()

    def progress(self) -> dict[str, Any]:
        """What the iterations on the bound rows have built up, beyond the values."""
        fits = {str(i): fit.state_dict() for i, fit in enumerate((self.fit, *self.half_fits))}
        return fits | {"weights": self.weights}

    def load_progress(self, state: Mapping[str, Any]) -> None:
        self.weights = state["weights"].copy()
        for i, fit in enumerate((self.fit, *self.half_fits)):
            fit.load_state_dict(state.get(str(i), {}))

    def _crossed_values(self) -> tuple[np.ndarray, np.ndarray]:
        own, other = np.empty_like(self.weights), np.empty_like(self.weights)
        for fit, rival, side in zip(self.half_fits, self.half_fits[::-1], self.sides, strict=True):
            own[side], other[side] = fit.q_next, predict_rows(rival.value, fit.rows.next_obs)[0]
        return own, other

    def _with_next_action(self, rows: Transitions) -> Transitions:
        """A row at which an episode was cut short has no next action, unless only one is open."""
        forced = rows.ended & (rows.next_mask.sum(axis=1) == 1)
        known = ~rows.ended | rows.terminated | forced
        if not known.any():
            raise UsageError(
                "target=sarsa needs each row's next action, but no row carries on from another. "
                "Order the rows by episode and step, or use agent=lspi."
            )
        self.next_action = np.where(forced, rows.next_mask.argmax(axis=1), self.next_action)[known]
        return rows.take(known)


def _halve(rows: Transitions, seed: int, by_state: bool) -> tuple[np.ndarray, np.ndarray]:
    """Like rows pair up and split at random, so that neither half lacks an action that `rows` has.

    A row with no like is in both. Otherwise its side stays the same as the batch grows.
    """
    kind = rows.pair_numbers() if by_state else rows.action
    order, sizes = np.argsort(kind, kind="stable"), np.bincount(kind)
    is_second = (np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[kind[order]]) % 2 == 1
    side = generator(seed, "halves").random(len(rows)) < 0.5
    side[order[is_second]] = ~side[np.roll(order, 1)[is_second]]
    alone = sizes[kind] == 1
    return side | alone, ~side | alone
