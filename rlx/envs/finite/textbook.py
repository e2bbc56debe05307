"""Small problems from the literature. "S&B" is Sutton & Barto (2018)."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from rlx.envs.finite.problem import Mdp, Problem
from rlx.mdp.model import Model, Outcome
from rlx.settings import Count, Finite, NonNegative, Probability

_AtLeastTwo = Annotated[int, Meta(ge=2)]


class Gambler(Problem, frozen=True):
    """S&B's example 4.3. The state is the capital, and action `a` stakes `a + 1`."""

    goal: _AtLeastTwo = 100
    p_heads: Probability = 0.4

    def outcome_count(self) -> tuple[int, str]:
        return self.goal**2 // 2, "goal"

    def build(self) -> Mdp:
        goal = self.goal
        outcomes = (
            (capital, stake - 1, chance, after, float(after == goal), after in (0, goal))
            for capital in range(1, goal)
            for stake in range(1, min(capital, goal - capital) + 1)
            for after, chance in (
                (capital + stake, self.p_heads),
                (capital - stake, 1 - self.p_heads),
            )
        )
        start = np.arange(goal + 1) % goal > 0
        return Mdp(Model.from_outcomes((goal + 1, goal // 2), outcomes, start))


class RandomWalk(Problem, frozen=True):
    """S&B's examples 6.2, 7.1 and 9.1. Its one action moves up to `reach` states either way."""

    states: Count = 19
    reach: Count = 1
    left_reward: Finite = -1.0

    def outcome_count(self) -> tuple[int, str]:
        return 2 * self.states * self.reach, "reach" if self.reach > self.states else "states"

    def build(self) -> Mdp:
        return Mdp(Model.from_outcomes((self.states, 1), self._outcomes(), self.states // 2))

    def _outcomes(self) -> Iterator[Outcome]:
        for state in range(self.states):
            for landing in {*range(state - self.reach, state + self.reach + 1)} - {state}:
                inside = min(max(landing, 0), self.states - 1)
                reward = self.left_reward if landing < 0 else float(landing > inside)
                yield state, 0, 0.5 / self.reach, inside, reward, landing != inside


class MaximizationBias(Problem, frozen=True):
    """S&B's example 6.7. In state 0, action 0 goes left to state 1 and action 1 ends it all."""

    actions: Count = 10
    mean: Finite = -0.1
    std: NonNegative = 1.0

    def outcome_count(self) -> tuple[int, str]:
        return self.actions + 2, "actions"

    def build(self) -> Mdp:
        outcomes = [(0, 0, 1.0, 1, 0.0, False), (0, 1, 1.0, 2, 0.0, True)]
        outcomes += [(1, action, 1.0, 2, self.mean, True) for action in range(self.actions)]
        shape = (3, max(2, self.actions))
        return Mdp(Model.from_outcomes(shape, outcomes, 0, reward_std=[0.0, self.std, 0.0]))


class Baird(Problem, frozen=True):
    """S&B's figure 11.1. Action 0 (dashed) leads to one of six states, 1 (solid) to the seventh."""

    def build(self) -> Mdp:
        outcomes = [(s, 0, 1 / 6, upper, 0.0, False) for s in range(7) for upper in range(6)]
        outcomes += [(s, 1, 1.0, 6, 0.0, False) for s in range(7)]
        return Mdp(Model.from_outcomes((7, 2), outcomes, np.ones(7)))


class BlindCliffwalk(Problem, frozen=True):
    """Schaul et al. (2016). Action `state % 2` goes on and the other falls; only the end pays."""

    states: Count = 8

    def outcome_count(self) -> tuple[int, str]:
        return 2 * self.states, "states"

    def build(self) -> Mdp:
        last = self.states - 1
        onward = [
            (s, s % 2, 1.0, (s + 1) % self.states, float(s == last), s == last)
            for s in range(self.states)
        ]
        falls = [(s, 1 - s % 2, 1.0, 0, 0.0, True) for s in range(self.states)]
        return Mdp(Model.from_outcomes((self.states, 2), onward + falls, 0))


class BoyanChain(Problem, frozen=True):
    """Boyan (2002). Its one action counts down from 12, by one or two."""

    def build(self) -> Mdp:
        outcomes = [(s, 0, 0.5, s - hop, -3.0, s == hop) for s in range(2, 13) for hop in (1, 2)]
        outcomes.append((1, 0, 1.0, 0, -2.0, True))
        return Mdp(Model.from_outcomes((13, 1), outcomes, 12))


class LspiChain(Problem, frozen=True):
    """Lagoudakis & Parr (2003). Action 0 tries left and 1 right; acting at either end pays 1."""

    max_steps = 100
    states: _AtLeastTwo = 20
    success: Probability = 0.9

    def outcome_count(self) -> tuple[int, str]:
        return 4 * self.states, "states"

    def build(self) -> Mdp:
        last = self.states - 1
        outcomes = (
            (s, action, chance, min(max(s + move, 0), last), float(s in (0, last)), False)
            for s in range(self.states)
            for action, aim in enumerate((-1, 1))
            for move, chance in ((aim, self.success), (-aim, 1 - self.success))
        )
        return Mdp(Model.from_outcomes((self.states, 2), outcomes, np.ones(self.states)))
