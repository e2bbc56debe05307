"""A group of seeds that train together, and what it reports at each pause."""

import time
from collections.abc import Sequence

import numpy as np

from rlx.data.coverage import Coverage, LearnsFromData
from rlx.envs.none import NoEnv
from rlx.interfaces import Agent, Arrays, Task
from rlx.kernels import compile_seconds
from rlx.state import Stateful
from rlx.training.evaluation import evaluate
from rlx.training.offline import estimate
from rlx.training.plan import Pause, Plan
from rlx.training.reports import Report, concatenate
from rlx.training.trainer import Trainer


class Group(Stateful):
    stateful = ("trainer", "diverged", "unlogged")

    def __init__(self, seeds: Sequence[int], agent: Agent, task: Task, plan: Plan) -> None:
        self.seeds, self.agent, self.task, self.plan = seeds, agent, task, plan
        interacts = plan.steps or plan.episodes
        envs = task.make(seeds, "train", task.num_envs, task.max_steps) if interacts else None
        self.trainer = Trainer(agent, envs, plan.episodes)
        self.diverged = np.zeros(len(seeds), bool)
        self.unlogged = np.zeros(len(seeds), bool)  # active at some time since the last log
        self.evaluation_seconds = 0.0
        self._covered_at: int | None = None  # the step of the last report of coverage

    def advance(self, pause: Pause) -> Report:
        trainer = self.trainer
        if pause.count == 0:
            return Report(self._standing(), {}, {}, {}, self._new_coverage())
        if pause.unit == "iteration" and trainer.iteration == 0:
            trainer.active[:] = ~self.diverged  # wakes the seeds that have had their episodes
        self.unlogged |= trainer.active
        if pause.unit == "step":
            trainer.interact(pause.count)
        else:
            trainer.iterate(pause.count)

        diagnostics, evaluations = {}, {}
        # Looking for divergence only when logging keeps results the same for any `eval_every`.
        if self.unlogged.any() and (pause.log or not trainer.active.any()):
            diagnostics = self._diagnostics(pause)
            self._retire_diverged()
        if pause.evaluate and trainer.active.any() and not isinstance(self.task, NoEnv):
            evaluations = self._evaluate(f"eval/{pause.unit}/{pause.count}", trainer.active)
        episodes = trainer.episodes.take(np.asarray(self.seeds))
        return Report(self._standing(), episodes, diagnostics, evaluations)

    def final_evaluation(self) -> Report:
        self._retire_diverged()
        if isinstance(self.task, NoEnv):
            assert self.plan.iterations
            estimates = estimate(self.agent, self.task, self.plan.iterations)
            return Report(
                self._standing(), {}, {}, {}, {}, {"seed": np.array(self.seeds)} | estimates
            )
        everyone = np.ones(len(self.seeds), bool)
        evaluations = self._evaluate("final", everyone) if self.plan.eval_episodes else {}
        return Report(self._standing(), {}, {}, evaluations, self._new_coverage())

    def policies(self) -> dict[int, Arrays]:
        return {seed: self.agent.value.policy_arrays(s) for s, seed in enumerate(self.seeds)}

    def close(self) -> None:
        if self.trainer.envs is not None:
            self.trainer.envs.close()

    def _position(self) -> Arrays:
        steps, iterations = self.trainer.steps.copy(), self.trainer.iterations.copy()
        return {"seed": np.asarray(self.seeds), "step": steps, "iteration": iterations}

    def _standing(self) -> Arrays:
        return self._position() | {
            "episodes": self.trainer.episodes.counts.copy(),
            "updates": self.agent.updates.copy(),
            "active": self.trainer.active.copy(),
            "diverged": self.diverged.copy(),
            "unconverged": self.agent.unconverged(),
        }

    def _new_coverage(self) -> dict[int, Coverage]:
        if not isinstance(self.agent, LearnsFromData) or self._covered_at == self.trainer.step:
            return {}
        self._covered_at = self.trainer.step
        return dict(zip(self.seeds, self.agent.coverage(), strict=False))

    def _retire_diverged(self) -> None:
        self.diverged |= ~self.agent.value.finite()
        self.trainer.active &= ~self.diverged

    def _diagnostics(self, pause: Pause) -> Arrays:
        trainer, position, tables = self.trainer, self._position(), []
        # Losses and schedules run on with the group, so they do not describe a seed that stopped.
        learning = trainer.active if pause.unit == "step" else self.unlogged
        for metrics, which in (
            (self.agent.diagnostics(trainer.step), learning),
            (self.task.measure(self.agent) | self.agent.measure(), self.unlogged),
        ):
            for metric, values in metrics.items():
                table = position | {"metric": np.full(len(values), metric), "value": values}
                tables.append(_select(table, which & ~np.isnan(values)))
        self.unlogged[:] = False
        return concatenate(tables, order=("seed",))

    def _evaluate(self, purpose: str, which: np.ndarray) -> Arrays:
        started, plan = time.perf_counter() - compile_seconds(), self.plan
        result = evaluate(
            self.agent.value,
            self.task,
            self.seeds,
            purpose,
            plan.eval_episodes,
            plan.eval_max_steps,
            plan.allowance(final=purpose == "final"),
        )
        self.evaluation_seconds += time.perf_counter() - compile_seconds() - started
        final = np.full(len(self.seeds), int(purpose == "final"))
        table = self._position() | {"final": final} | result.by_seed()
        return _select(table, which)


def _select(table: Arrays, rows: np.ndarray) -> Arrays:
    return {name: column[rows] for name, column in table.items()}
