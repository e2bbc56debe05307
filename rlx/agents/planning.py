"""Planning: sweeps over a transition table, which is either known or estimated by counting."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rlx.interfaces import Agent, Arrays, Task, Transition
from rlx.kernels import kernel
from rlx.mdp.counts import Counts
from rlx.mdp.model import Model
from rlx.mdp.paths import UnboundedError
from rlx.mdp.solvers import Solver
from rlx.rules.greedy import greedy_actions
from rlx.streams import streams
from rlx.values.features.discrete import state_numbers
from rlx.values.linear import Table

# Values this close, as a share of their size, are stored as ties. Without a discount, a policy
# that let rounding choose among equally good actions could go round in circles.
_TIE = 1e-9


class Planner(Agent):
    """Iterates until the residual is within `tolerance`."""

    interacts, iterates = False, True
    stateful: tuple[str, ...] = ("value", "updates", "residual", "start_value", "converged")
    stateful += ("endless_from", "solvers")

    def __init__(
        self, seeds: Sequence[int], value: Table, gamma: float, tolerance: float, budget: int | None
    ) -> None:
        self.seeds, self._table, self.gamma = np.asarray(seeds), value, gamma
        self.tolerance, self.budget = tolerance, budget
        self.updates = np.zeros(len(seeds), np.int64)
        self.residual, self.start_value, self.converged = np.full((3, len(seeds)), np.nan)
        self.endless_from = np.full(len(seeds), -1)  # a state whose value was found to be infinite
        # Each solver, under the first of the seeds that it serves.
        self.solvers: dict[int, Solver] = {}
        self._unstored: dict[Solver, tuple[np.ndarray, slice]] = {}

    @property
    def value(self) -> Table:  # type: ignore[override]
        """Brought up to date only when asked for, since that costs as much as a sweep."""
        while self._unstored:
            solver, (rows, served) = self._unstored.popitem()
            _store(solver.q, solver.actions, rows, self._table.matrix[served])
        return self._table

    def diagnostics(self, step: int) -> Arrays:
        names = ("residual", "start_value", "converged")
        return {name: getattr(self, name).copy() for name in names}

    def finite(self) -> np.ndarray:
        return ~np.isinf(self.residual)

    def unconverged(self) -> np.ndarray:
        gave_up = (self.converged == 0).tolist()
        return np.array([self._reason(s) if stuck else "" for s, stuck in enumerate(gave_up)])

    def _advance(
        self, solver: Solver, rows: np.ndarray, served: slice, iteration: int, active: np.ndarray
    ) -> None:
        """One iteration for the seeds in `served`. `rows` places each state in the table."""
        try:
            residual = solver.iterate()
        except UnboundedError as error:
            self.endless_from[served] = error.state
            self.converged[served], active[served] = 0, False
            return
        self._unstored[solver] = rows, served
        self.updates[served] += 1
        self.residual[served] = residual
        self.start_value[served] = solver.start_value()
        if solver.within(residual, self.tolerance):
            self.converged[served], active[served] = 1, False
        else:  # it stays active even at the budget, which a resume may raise
            self.converged[served] = 0 if iteration == self.budget else np.nan

    def _reason(self, s: int) -> str:
        if self.endless_from[s] < 0:
            return (
                f"the residual is {self.residual[s]:.3g} after {self.updates[s]:,} iterations. "
                "Raise trainer.iterations or agent.tolerance, or lower agent.gamma."
            )
        cause = UnboundedError(self.endless_from[s])
        if self.interacts:
            return f"by its counts, {cause}. Raise trainer.steps, or set agent.gamma below 1."
        return f"{cause}. Set agent.gamma below 1."


class KnownModelPlanner(Planner):
    """Nothing is random, so one solver serves every seed."""

    def plan_with(self, solver: Solver) -> None:
        self.solvers = {0: solver}
        self.rows = state_numbers(solver.model.observations[None], self.value.categories).ravel()

    def iterate(self, iteration: int, active: np.ndarray) -> None:
        self._advance(self.solvers[0], self.rows, slice(None), iteration, active)


class CountingPlanner(Planner):
    """Acts at random and counts what happens; then each seed plans on its own estimate."""

    interacts = True
    stateful = ("counts", "random", "planning")

    def plan_with(self, env: Task, make_solver: Callable[[Model], Solver]) -> None:
        shape = env.spaces.n_states, env.spaces.n_actions
        self.counts, self.make_solver = Counts(len(self.seeds), env.num_envs, shape), make_solver
        self.random, self.rows = streams(self.seeds.tolist(), "exploration"), np.arange(shape[0])
        self.no_preference = np.zeros((len(self.seeds), env.num_envs, shape[1]))
        self.planning = False

    def act(self, obs: np.ndarray, mask: np.ndarray, step: int) -> np.ndarray:
        return greedy_actions(self.no_preference, mask, self.random)

    def observe(self, transition: Transition, step: int, active: np.ndarray) -> None:
        t, categories = transition, self.value.categories
        state, following = (state_numbers(obs, categories)[:, :, 0] for obs in (t.obs, t.next_obs))
        self.counts.add((state, t.action, following, t.reward, t.terminated, t.ended), active)

    def iterate(self, iteration: int, active: np.ndarray) -> None:
        if not self.planning:
            self._estimate()
        for s in np.flatnonzero(active).tolist():
            if s in self.solvers:
                self._advance(self.solvers[s], self.rows, slice(s, s + 1), iteration, active)
            else:
                self.converged[s], active[s] = 0, False

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.counts.load_state_dict(state["counts"])
        self.solvers = {}
        if state["planning"]:
            self._estimate()
        super().load_state_dict(state)

    def _estimate(self) -> None:
        self.planning = True
        for s, model in enumerate(self.counts.models()):
            try:
                self.solvers[s] = self.make_solver(model)
            except UnboundedError as error:
                self.endless_from[s] = error.state


@kernel
def _store(q: np.ndarray, actions: np.ndarray, rows: np.ndarray, tables: np.ndarray) -> None:
    """Actions without a value are put below the rest, so that they lose even with no mask."""
    for state in range(len(q) - 1, -1, -1):  # of states that look alike, the first is kept
        worst, best = np.inf, -np.inf
        for a in range(q.shape[1]):
            if actions[state, a]:
                worst, best = min(worst, q[state, a]), max(best, q[state, a])
        for a in range(q.shape[1] if worst <= best else 0):
            value = q[state, a] if actions[state, a] else worst - max(1.0, abs(worst))
            for s in range(len(tables)):
                tables[s, rows[state], a] = best if best - value <= _TIE * abs(best) else value
