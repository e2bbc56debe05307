"""Exploration that plays every sequence of actions, to fill a memory with all there is to see."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from rlx.errors import UsageError
from rlx.interfaces import Task
from rlx.mdp.model import Model
from rlx.rules.exploration import Exploration
from rlx.streams import generator

_MOST_SEQUENCES = 2**18


class Exhaustive(Exploration):
    """Each sequence as long as there are states is played to its episode's end, in random order.

    Then the order repeats. This is how Schaul et al. (2016) fill the Blind Cliffwalk's memory.
    """

    def __init__(self, seeds: Sequence[int], env: Task) -> None:
        super().__init__(seeds)
        model = env.model
        if model is None or env.max_steps or env.num_envs > 1 or not _is_enumerable(model):
            raise _unsuitable()
        sequences = product(range(model.n_actions), repeat=model.n_states)
        episodes = [_until_the_end(model, sequence) for sequence in sequences]
        orders = (generator(seed, "exploration").permutation(len(episodes)) for seed in seeds)
        self.actions = np.array([[a for i in order for a in episodes[i]] for order in orders])

    def probabilities(self, q: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        return np.eye(q.shape[2])[self.choose(q, mask, step)]

    def choose(self, q: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        return self.actions[:, [step % self.actions.shape[1]]].copy()


def _is_enumerable(model: Model) -> bool:
    deterministic = model.start.max() == 1 and (np.diff(model.first) == 1).all()
    return bool(deterministic and model.n_actions**model.n_states <= _MOST_SEQUENCES)


def _until_the_end(model: Model, sequence: tuple[int, ...]) -> tuple[int, ...]:
    state = int(model.start.argmax())
    for length, action in enumerate(sequence, 1):
        outcome = state * model.n_actions + action
        if model.terminated[outcome]:
            return sequence[:length]
        state = int(model.next_state[outcome])
    raise _unsuitable()


def _unsuitable() -> UsageError:
    return UsageError(
        "exploration=exhaustive needs one deterministic env with no loops, no time limit and at "
        f"most {_MOST_SEQUENCES:,} sequences of actions. Use env=blind_cliffwalk."
    )
