"""Blackjack from an infinite deck, by the rules and with the observations of Blackjack-v1."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from rlx.envs.finite.problem import Mdp, Problem
from rlx.mdp.model import Model, Outcome
from rlx.spaces import Field, Spaces

_DECK = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
_STICK, _HIT = 0, 1


class _Hand(NamedTuple):
    total: int = 0
    soft: bool = False  # whether an ace counts as 11
    natural: bool = False  # 21 from the first two cards, which the observation does not show

    def plus(self, card: int) -> "_Hand":
        hard = self.total - 10 * self.soft + card
        soft = (self.soft or card == 1) and hard <= 11
        return _Hand(hard + 10 * soft, soft)


def _dealt(first: int, second: int) -> _Hand:
    hand = _Hand().plus(first).plus(second)
    return hand._replace(natural=hand.total == 21)


@cache
def _dealer_finishes(hand: _Hand) -> dict[_Hand, float]:
    if hand.total >= 17:
        return {hand: 1.0}
    finishes: dict[_Hand, float] = {}
    for card, chance in _DECK.items():
        for final, later in _dealer_finishes(hand.plus(card)).items():
            finishes[final] = finishes.get(final, 0.0) + chance * later
    return finishes


class Blackjack(Problem, frozen=True):
    """With `sab`, a natural beats any other 21. Otherwise, with `natural`, its win pays 1.5."""

    sab: bool = True
    natural: bool = False

    def build(self) -> Mdp:
        hands = [_Hand(total) for total in range(4, 32)]
        hands += [_Hand(total, soft=True) for total in range(12, 22)] + [_dealt(1, 10)]
        states = {state: number for number, state in enumerate(product(hands, _DECK))}
        start = np.zeros(len(states))
        for first, second, shown in product(_DECK, repeat=3):
            chance = _DECK[first] * _DECK[second] * _DECK[shown]
            start[states[_dealt(first, second), shown]] += chance
        fields = [Field.between(0, top, True, (place,)) for place, top in enumerate((31, 10, 1))]
        model = Model.from_outcomes(
            (len(states), 2),
            self._outcomes(states),
            start,
            spaces=Spaces(tuple(fields), (_STICK, _HIT)),
            observations=[(hand.total, shown, hand.soft) for hand, shown in states],
        )
        return Mdp(model)

    def _outcomes(self, states: dict[tuple[_Hand, int], int]) -> Iterator[Outcome]:
        for (hand, shown), state in states.items():
            if hand.total > 21:
                continue
            payoffs: dict[float, float] = defaultdict(float)
            for card, chance in _DECK.items():
                bust = hand.plus(card).total > 21
                yield state, _HIT, chance, states[hand.plus(card), shown], -float(bust), bust
                for dealer, later in _dealer_finishes(_dealt(shown, card)).items():
                    payoffs[self._payoff(hand, dealer)] += chance * later
            for payoff, chance in payoffs.items():
                yield state, _STICK, chance, state, payoff, True

    def _payoff(self, player: _Hand, dealer: _Hand) -> float:
        if self.sab and player.natural and not dealer.natural:
            return 1.0
        if dealer.total > 21 or player.total > dealer.total:
            return 1.5 if self.natural and player.natural and not self.sab else 1.0
        return 0.0 if player.total == dealer.total else -1.0
