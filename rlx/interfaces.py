"""What the trainer, the agents and their parts expect of each other.

Arrays lead with a seed axis. In shapes, S counts seeds, E envs per seed, B rows (E, or a batch),
D observation columns and A actions. `active` is a bool [S] array: a seed that is not active must
not learn. `step` counts the environment steps that one seed has taken.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any, Protocol

import numpy as np

from rlx.kernels import lean_kernel
from rlx.mdp.layout import Layout
from rlx.mdp.model import Model
from rlx.spaces import Spaces
from rlx.state import Stateful

Arrays = dict[str, np.ndarray]


class Part(Stateful):
    """Anything that a config group builds."""

    # Config keys that have no effect on this part as it was built, each with the reason.
    ignored: Mapping[str, str] = MappingProxyType({})


@dataclass(slots=True)
class Transition:
    """One step of every env. The next step overwrites its arrays."""

    obs: np.ndarray  # [S, E, D] float32
    action: np.ndarray  # [S, E] int64
    reward: np.ndarray  # [S, E] float64
    next_obs: np.ndarray  # [S, E, D], the true successor even when the episode has ended
    next_mask: np.ndarray  # [S, E, A] bool, the actions that are legal in next_obs
    terminated: np.ndarray  # [S, E] bool: nothing follows, so the discount is zero
    ended: np.ndarray  # [S, E] bool: terminated, or cut short by a time limit


@dataclass(slots=True)
class Batch:
    """Transitions to learn from. The target is `reward + discount * value of next_obs`."""

    obs: np.ndarray  # [S, B, D] float32
    action: np.ndarray  # [S, B] int64
    reward: np.ndarray  # [S, B] float64, summed and discounted over n steps
    discount: np.ndarray  # [S, B] float64
    next_obs: np.ndarray  # [S, B, D] float32
    next_mask: np.ndarray  # [S, B, A] bool
    weight: np.ndarray  # [S, B] float64, each row's factor in the mean loss
    filled: np.ndarray  # [S] bool, the seeds that are active and have rows here


class Envs(Protocol):
    """E environments for each seed, which restart themselves when an episode ends."""

    obs: np.ndarray  # [S, E, D], what to act on next
    mask: np.ndarray  # [S, E, A], the actions that are legal there
    any_ended: bool  # whether the last step ended an episode
    episode_return: np.ndarray  # [S, E], up to and including the last step
    episode_length: np.ndarray  # [S, E]
    transition: Transition  # the last step's

    def step(self, action: np.ndarray, active: np.ndarray) -> Transition: ...

    def abandon_lost(self) -> np.ndarray:
        """After `load_state_dict`: cut short, and mark [S, E], the episodes that it lost."""

    def close(self) -> None: ...


class Task(Part, ABC):
    """What the `env` group builds: a description of the problem, and a maker of its envs."""

    spaces: Spaces
    num_envs: int
    max_steps: int  # the time limit; zero for none
    vectorized: bool  # whether more envs per seed are nearly free to make and step
    layout: Layout | None = None  # where the states lie, if they form a grid
    why_no_model = "it has no transition table"

    @cached_property
    def model(self) -> Model | None:
        """The transition table, where one is known."""
        return None

    @abstractmethod
    def make(self, seeds: Sequence[int], purpose: str, num_envs: int, max_steps: int) -> Envs:
        """Fresh envs, drawing from the random streams named `purpose`."""

    def measure(self, agent: "Agent") -> Arrays:
        """Named [S] arrays that compare the agent's values with any that the task knows exactly."""
        return {}


class QFunction(Part, ABC):
    """Action values that can be evaluated and saved."""

    group_size: int  # how many seeds are best advanced together

    @abstractmethod
    def predict(self, obs: np.ndarray) -> np.ndarray:
        """Q-values [S, B, A] for observations [S, B, D], in a new array."""

    @abstractmethod
    def finite(self) -> np.ndarray:
        """For each seed, whether its parameters are all finite."""

    @abstractmethod
    def policy_arrays(self, s: int) -> Arrays:
        """All that `predict` needs for seed `s`. The names are part of the stored format."""

    @abstractmethod
    def load_policy_arrays(self, s: int, arrays: Arrays) -> None: ...


class Approximator(QFunction):
    """Action values that learn by gradient descent."""

    # The weights [S, n] of an approximator that is linear in them: a view, which may be written.
    weights: np.ndarray | None = None
    counts_visits = False  # whether its step sizes rely on `count_visits`

    def feature_matrix(self, obs: np.ndarray, shares: np.ndarray) -> Any:
        """A linear approximator's features, as a SciPy CSR array [B, n].

        Row b is the sum over actions a of `shares[b, a]` times the features of `obs[b]` and a.
        """
        raise NotImplementedError

    def observe(self, obs: np.ndarray, active: np.ndarray) -> None:
        """See training observations, for approximators that adapt to their scale."""

    def sample(self, obs: np.ndarray) -> np.ndarray:
        """Like `predict`, but with a fresh draw of any noise, as acting and targets need."""
        return self.predict(obs)

    @abstractmethod
    def forward(self, obs: np.ndarray) -> np.ndarray:
        """Like `predict`, but remembered for `backward`."""

    @abstractmethod
    def backward(self, q_gradient: np.ndarray) -> None:
        """Turn a gradient [S, B, A] on the last `forward` into one on the parameters."""

    def count_visits(self, visited: np.ndarray) -> None:
        """Hear how many visits [S, B, A] each value of the last `forward` stands for."""

    def flat_gradient(self) -> np.ndarray:
        """The gradient from the last `backward`, as one vector [S, n] for each seed."""
        raise NotImplementedError

    def set_flat_gradient(self, gradient: np.ndarray) -> None:
        """Replace the gradient that `descend` will follow."""
        raise NotImplementedError

    @abstractmethod
    def descend(self, step: int, active: np.ndarray) -> None:
        """Take the optimizer's step along that gradient."""

    @abstractmethod
    def frozen_copy(self) -> "Approximator":
        """A target network: a copy that only predicts and follows."""

    @abstractmethod
    def follow(self, source: "Approximator", share: float) -> None:
        """Move `share` of the way to the parameters of `source`; 1 copies them."""


class Agent(Part):
    """A way to learn. A run lets it interact with envs, then iterate on what it has."""

    interacts = True  # whether it has `act` and `observe`
    iterates = False  # whether it has `iterate`
    predicts = False  # whether it values a fixed policy, rather than seeking the best one
    value: QFunction  # its greedy policy is the one evaluated and saved
    gamma: float
    updates: np.ndarray  # [S] int64, learning updates so far

    def act(self, obs: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        """Action indices [S, E]."""
        raise NotImplementedError

    def observe(self, transition: Transition, step: int, active: np.ndarray) -> None:
        """Learn from the transition that brought the count to `step`."""
        raise NotImplementedError

    def iterate(self, iteration: int, active: np.ndarray) -> None:
        """Do one sweep or fit, counting from 1. Clear `active` for seeds that have converged."""
        raise NotImplementedError

    def finite(self) -> np.ndarray:
        """For each seed, whether its values are still finite."""
        return self.value.finite()

    def unconverged(self) -> np.ndarray:
        """For each seed, why it stopped iterating short of an answer; otherwise empty text."""
        return np.full(len(self.updates), "")

    def diagnostics(self, step: int) -> Arrays:
        """Named [S] arrays about learning since the last call. NaN means nothing to report."""
        return {}

    def measure(self) -> Arrays:
        """Named [S] arrays that stay true of a seed after it has stopped."""
        return {}


@lean_kernel
def count_updates(updates: np.ndarray, learned: np.ndarray) -> None:
    """Add flags [S] to `Agent.updates`, at a third of the cost of `+=`, which converts them."""
    for s in range(len(updates)):
        updates[s] += learned[s]
