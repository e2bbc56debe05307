"""Returns over several steps: n-step and Monte Carlo."""

from collections.abc import Iterator

import numpy as np

from rlx.interfaces import Transition
from rlx.kernels import kernel, lean_kernel
from rlx.state import Stateful

_REWARD, _RATIO = range(2)
_RETURN, _DISCOUNT, _WEIGHT = range(3)

# One update for each seed: obs, action, return, discount of the bootstrap, weight, and who has one.
Update = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class Returns(Stateful):
    """Holds up to `length` steps of each seed's episode, until their returns are known.

    When it is full, the oldest step is due, or with `whole` all of them. All are due when the
    episode ends. A step's weight is the product of the importance ratios that its return depends
    on: those after it, and with `state_values` its own too.
    """

    stateful = ("obs", "action", "outcome", "oldest", "held")

    def __init__(
        self,
        n_seeds: int,
        n_columns: int,
        length: int,
        gamma: float,
        *,
        whole: bool,
        first_visits: bool,
        state_values: bool,
    ) -> None:
        self.settings = (float(gamma), whole, first_visits, state_values)
        # Time leads, so that the memory for steps that no episode reaches is never touched.
        self.obs = np.zeros((length, n_seeds, n_columns), np.float32)
        self.action = np.zeros((length, n_seeds), np.int64)
        self.outcome = np.zeros((length, n_seeds, 2))
        self.oldest, self.held = np.zeros(n_seeds, np.int64), np.zeros(n_seeds, np.int64)
        self.due_obs = np.zeros((length, n_seeds, 1, n_columns), np.float32)
        self.due_action = np.zeros((length, n_seeds, 1), np.int64)
        self.due_terms = np.zeros((length, 3, n_seeds, 1))
        self.due = np.zeros((length, n_seeds), bool)
        self.rounds = 0

    def push(self, transition: Transition, ratio: np.ndarray, active: np.ndarray) -> None:
        """Take in a step. `rounds` then says how many updates are due for the busiest seed."""
        self.due[: self.rounds], self.due_terms[: self.rounds] = False, 0.0
        self.rounds = _push(
            self.obs,
            self.action,
            self.outcome,
            self.oldest,
            self.held,
            *self.settings,
            transition.obs,
            transition.action,
            transition.reward,
            transition.terminated,
            transition.ended,
            ratio,
            active,
            self.due_obs,
            self.due_action,
            self.due_terms,
            self.due,
        )

    def updates(self) -> Iterator[Update]:
        """Those that are due, oldest first."""
        for k in range(self.rounds):
            terms = self.due_terms[k]
            yield self.due_obs[k], self.due_action[k], terms[0], terms[1], terms[2], self.due[k]

    def all_updates(self) -> Update:
        """The same in one: a row for each, with the index of its seed in place of who has one."""
        k, s = self.due[: self.rounds].nonzero()
        terms = self.due_terms[k, :, s].transpose(1, 0, 2).copy()
        return self.due_obs[k, s], self.due_action[k, s], terms[0], terms[1], terms[2], s.copy()


@lean_kernel
def _push(
    held_obs: np.ndarray,
    held_action: np.ndarray,
    outcome: np.ndarray,
    oldest: np.ndarray,
    held: np.ndarray,
    gamma: float,
    whole: bool,
    first_visits: bool,
    state_values: bool,
    obs: np.ndarray,
    action: np.ndarray,
    reward: np.ndarray,
    terminated: np.ndarray,
    ended: np.ndarray,
    ratio: np.ndarray,
    active: np.ndarray,
    due_obs: np.ndarray,
    due_action: np.ndarray,
    due_terms: np.ndarray,
    due: np.ndarray,
) -> int:
    length, rounds = len(held_obs), 0
    for s in range(len(active)):
        if not active[s]:
            continue
        at = (oldest[s] + held[s]) % length
        for d in range(obs.shape[2]):
            held_obs[at, s, d] = obs[s, 0, d]
        held_action[at, s] = action[s, 0]
        outcome[at, s, _REWARD], outcome[at, s, _RATIO] = reward[s, 0], ratio[s, 0]
        held[s] += 1
        if held[s] < length and not ended[s, 0]:
            continue

        n_due = held[s] if whole or ended[s, 0] else 1
        total, discount, later = 0.0, 0.0 if terminated[s, 0] else 1.0, 1.0
        for k in range(held[s] - 1, -1, -1):
            at = (oldest[s] + k) % length
            total, discount = outcome[at, s, _REWARD] + gamma * total, gamma * discount
            own = outcome[at, s, _RATIO]
            if k < n_due and not (
                first_visits and _seen(held_obs, held_action, k, s, state_values)
            ):
                for d in range(obs.shape[2]):
                    due_obs[k, s, 0, d] = held_obs[at, s, d]
                due_action[k, s, 0], due[k, s] = held_action[at, s], True
                due_terms[k, _RETURN, s, 0], due_terms[k, _DISCOUNT, s, 0] = total, discount
                due_terms[k, _WEIGHT, s, 0] = later * own if state_values else later
            later *= own
        held[s] -= n_due
        oldest[s] = (oldest[s] + n_due) % length if held[s] else 0
        rounds = max(rounds, n_due)
    return rounds


@kernel
def _seen(obs: np.ndarray, action: np.ndarray, k: int, s: int, any_action: bool) -> bool:
    """Whether step `k` of a whole episode repeats an earlier one."""
    for earlier in range(k):
        same = any_action or action[earlier, s] == action[k, s]
        for d in range(obs.shape[2]):
            same &= obs[earlier, s, d] == obs[k, s, d]
        if same:
            return True
    return False
