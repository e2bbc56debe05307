"""A user's target rule or exploration rule.

An agent calls a rule for all the seeds of a group when one of them needs it. A rule with a memory
or a random stream would notice, so each seed trains in a group of its own.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rlx.errors import UsageError
from rlx.kernels import kernel
from rlx.lifting.member import Member, facts_of
from rlx.rules.exploration import Exploration, draw_actions
from rlx.rules.targets import NextState, TargetRule
from rlx.spaces import Spaces

_FINE, _NOT_FINITE, _ILLEGAL, _NOT_CHANCES, _NOT_WEIGHTS = range(5)
_COMPLAINTS = {
    _NOT_FINITE: ("NaN or infinity for finite values", "Look for an overflow, or 0 * inf."),
    _ILLEGAL: ("a weight on an illegal action", "Make it zero wherever mask is False."),
    _NOT_CHANCES: ("a row that is not a distribution", "Make each non-negative, with sum 1."),
    _NOT_WEIGHTS: (
        "a row of weights whose sum is not 1",
        "Divide by the sum over axis=1, or return each row's next value, in shape [B].",
    ),
}


class OwnTarget(TargetRule):
    """Weights [B, A] over the next actions, or the next states' values [B]."""

    stateful = ("members",)
    trains_alone = True

    def __init__(
        self,
        seeds: Sequence[int],
        spaces: Spaces,
        part: Callable[..., Any],
        gamma: float | None = None,
        head: object = None,
        **settings: Any,
    ) -> None:
        facts = facts_of(spaces, gamma=gamma)
        self.members = [Member("target", part, seed, facts, settings) for seed in seeds]
        self.has_head = head is not None
        optional = ("q_online", "action", "behaviour")
        self.calls = [member.call("q", "mask", *optional) for member in self.members]
        self.needs = frozenset(self.calls[0].wanted).intersection(optional)
        takes = set(self.calls[0].wanted)
        self.is_blind_to_masks = "q" in takes and not takes & {"mask", "action", "behaviour"}

    def __call__(self, following: NextState) -> np.ndarray:
        weights, shown = np.empty(following.q.shape), _never_empty(following.mask)
        arrays = {name: getattr(following, name) for name in self.needs}
        arrays |= {"q": following.q, "mask": shown}
        gives_values = False
        for s in range(len(weights)):
            answer = self.calls[s](**{name: array[s] for name, array in arrays.items()})
            answer = self.members[s].numbers(answer, weights.shape[1:], weights.shape[1:2])
            if answer.ndim == 1:
                self._check_values(answer, shown[s])
                answer = self._weights_for(answer, following.q[s], following.mask[s])
                gives_values = True
            weights[s] = answer
        # Either network may be the one that has diverged.
        values = following.q + following.q_online if "q_online" in self.needs else following.q
        _check(self.members[0], weights, values, following.mask, self.has_head, not gives_values)
        return weights

    def _check_values(self, values: np.ndarray, mask: np.ndarray) -> None:
        member = self.members[0]
        if self.has_head:
            raise member.fault("values", "A distributional head needs weights [B, A] on actions.")
        if values.dtype.kind != "f":
            remedy = "Return the next values as floats, or one-hot weights [B, A] for actions."
            raise member.fault("integers, which look like actions", remedy)
        if self.is_blind_to_masks and not mask.all():
            remedy = "This env forbids some actions: take mask, and leave those out."
            raise member.fault("values without looking at mask", remedy)

    def _weights_for(self, values: np.ndarray, q: np.ndarray, mask: np.ndarray) -> np.ndarray:
        member, weights = self.members[0], np.zeros(q.shape)
        if not _weigh_extremes(values.astype(float), q.astype(float), mask, weights):
            what = "a value other than 0 where every Q-value is 0, which no weights on them give"
            raise member.fault(what, "Add value.initial=0.01.")
        return weights


class OwnExploration(Exploration):
    """The chance [B, A] of each action, or the actions [B] themselves."""

    stateful = ("members",)
    trains_alone = True

    def __init__(
        self, seeds: Sequence[int], spaces: Spaces, part: Callable[..., Any], **settings: Any
    ) -> None:
        super().__init__(seeds)
        facts = facts_of(spaces)
        self.members = [Member("exploration", part, seed, facts, settings) for seed in seeds]
        self.calls = [member.call("q", "mask", "obs", "step") for member in self.members]

    def see(self, obs: np.ndarray) -> None:
        self.obs = obs

    def probabilities(self, q: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        return self._chances(q, mask, step, may_choose=False)

    def choose(self, q: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        return draw_actions(self._chances(q, mask, step, may_choose=True), mask, self.random)

    def _chances(self, q: np.ndarray, mask: np.ndarray, step: int, may_choose: bool) -> np.ndarray:
        chance, shown = np.zeros(q.shape), _never_empty(mask)
        for s, (member, call) in enumerate(zip(self.members, self.calls, strict=True)):
            obs = self.obs[s] if "obs" in call.wanted else None
            answer = call(q=q[s], mask=shown[s], obs=obs, step=step)
            answer = member.numbers(answer, q.shape[1:], q.shape[1:2])
            if answer.ndim == 2:
                chance[s] = answer
            elif not may_choose:
                raise UsageError(
                    f"The target rule needs each action's chance, but {member.name} returns "
                    "actions. Return chances [B, A], or use target=sarsa or max."
                )
            else:
                chance[s] = answer[:, None] == np.arange(q.shape[2])
                if not chance[s].any(axis=1).all():
                    remedy = f"Return indices from 0 to {q.shape[2] - 1}."
                    raise member.fault(f"the actions {answer}", remedy)
        _check(self.members[0], chance, q, mask, are_chances=True, sum_to_one=True)
        return chance


def _check(
    member: Member,
    weights: np.ndarray,
    q: np.ndarray,
    mask: np.ndarray,
    are_chances: bool,
    sum_to_one: bool,
) -> None:
    if verdict := _tidy(weights, q, mask, are_chances, sum_to_one):
        raise member.fault(*_COMPLAINTS[verdict])


@kernel
def _weigh_extremes(
    values: np.ndarray, q: np.ndarray, mask: np.ndarray, weights: np.ndarray
) -> bool:
    """Agents bootstrap by weights, so find those on the best and worst action that give a value."""
    for b in range(len(q)):
        best = worst = -1
        for a in range(q.shape[1]):
            if mask[b, a]:
                best = a if best < 0 or q[b, a] > q[b, best] else best
                worst = a if worst < 0 or q[b, a] < q[b, worst] else worst
        if best < 0:
            continue
        high, low = q[b, best], q[b, worst]
        if high - low > 1e-6 * abs(values[b] - high):
            weights[b, worst] = (high - values[b]) / (high - low)
            weights[b, best] = 1.0 - weights[b, worst]
        elif high != 0.0:
            weights[b, best] = values[b] / high
        elif abs(values[b]) <= 1e-9:  # zero, but for rounding
            weights[b, best] = 1.0
        elif np.isfinite(values[b]):
            return False
        else:
            weights[b, best] = np.nan
    return True


@kernel
def _never_empty(mask: np.ndarray) -> np.ndarray:
    """Nothing is legal in some terminal states. A user's rule need not allow for that."""
    shown = mask.copy()
    for s in range(mask.shape[0]):
        for b in range(mask.shape[1]):
            if not mask[s, b].any():
                shown[s, b] = True
    return shown


@kernel
def _tidy(
    weights: np.ndarray, q: np.ndarray, mask: np.ndarray, are_chances: bool, sum_to_one: bool
) -> int:
    """Zero the illegal actions' weights. Rows whose values have diverged are not judged."""
    for s in range(q.shape[0]):
        for b in range(q.shape[1]):
            judged, verdict, total = mask[s, b].any(), _FINE, 0.0
            for a in range(q.shape[2]):
                weight = weights[s, b, a]
                judged &= abs(q[s, b, a]) < 1e30
                total += weight
                if not np.isfinite(weight):
                    verdict = _NOT_FINITE
                elif not mask[s, b, a] and abs(weight) > 1e-9:
                    verdict = _ILLEGAL
                elif are_chances and weight < 0.0:
                    verdict = _NOT_CHANCES
                weights[s, b, a] = weight if mask[s, b, a] else 0.0
            if sum_to_one and verdict == _FINE and abs(total - 1.0) > 1e-4:
                verdict = _NOT_CHANCES if are_chances else _NOT_WEIGHTS
            if judged and verdict != _FINE:
                return verdict
    return _FINE
