"""A group of seeds that train together, and what it reports at each pause."""

import math
import time
from collections.abc import Generator, Sequence
from pathlib import Path

import numpy as np

from rlx.data.coverage import Coverage, LearnsFromData
from rlx.envs.none import NoEnv
from rlx.interfaces import Agent, Arrays, Task
from rlx.kernels import compile_seconds
from rlx.state import Stateful
from rlx.training.evaluation import Evaluation, greedy, playing
from rlx.training.offline import estimate
from rlx.training.plan import Pause, Plan
from rlx.training.reports import Report, concatenate
from rlx.training.state_file import read_state, write_state
from rlx.training.trainer import Trainer


class Group(Stateful):
    stateful = ("trainer", "diverged", "unlogged", "covered_at")

    def __init__(self, seeds: Sequence[int], agent: Agent, task: Task, plan: Plan) -> None:
        self.seeds, self.agent, self.task, self.plan = seeds, agent, task, plan
        interacts = plan.steps or plan.episodes
        envs = task.make(seeds, "train", task.num_envs, task.max_steps) if interacts else None
        self.trainer = Trainer(agent, envs, plan.episodes)
        self.diverged = np.zeros(len(seeds), bool)
        self.unlogged = np.zeros(len(seeds), bool)  # active at some time since the last log
        self.evaluation_seconds = 0.0
        self.covered_at = -1  # the step of the last report of coverage
        self._playing: Generator[Evaluation | None, None, None] | None = None
        self._evaluation: Evaluation | None = None

    def work(self, pause: Pause, deadline: float = math.inf) -> bool:
        """Train up to a pause and evaluate there. False when the deadline came first."""
        trainer = self.trainer
        if pause.count:
            if pause.unit == "iteration" and trainer.iteration == 0:
                trainer.active[:] = ~self.diverged  # wakes the seeds that have had their episodes
            self.unlogged |= trainer.active
            (trainer.interact if pause.unit == "step" else trainer.iterate)(pause.count, deadline)
            if not trainer.active.any():
                return True
            if getattr(trainer, pause.unit) < pause.count:
                return False
        return not pause.evaluate or isinstance(self.task, NoEnv) or self._play(pause, deadline)

    def report(self, pause: Pause) -> Report:
        """What has happened since the last report. The work for this pause must be done."""
        if pause.unit == "final":
            return self._final_report()
        if pause.count == 0:
            return Report(self.standing(), {}, {}, {}, self._new_coverage())
        trainer, diagnostics = self.trainer, {}
        # Looking for divergence only when logging keeps results the same for any `eval_every`.
        if self.unlogged.any() and (pause.log or not trainer.active.any()):
            diagnostics = self._diagnostics(pause)
            self._retire_diverged()
        episodes = trainer.episodes.take(np.asarray(self.seeds))
        return Report(self.standing(), episodes, diagnostics, self._evaluations(final=False))

    def prepare_to_save(self) -> None:
        trainer, plan = self.trainer, self.plan
        # A run that only interacts can be extended, so even its last step has a next one.
        if not plan.iterations or not (trainer.iteration or 0 < (plan.steps or 0) <= trainer.step):
            trainer.begin_step()

    def save(self, folder: Path) -> None:
        write_state(self._state_file(folder), self.state_dict())

    def restore(self, folder: Path) -> list[int]:
        """Returns the seeds that have lost an episode in progress."""
        trainer = self.trainer
        self.load_state_dict(read_state(self._state_file(folder), into=self.state_dict()))
        if trainer.envs is None:
            return []
        cut = trainer.envs.abandon_lost().any(axis=1) & trainer.active & trainer.mid_step
        return np.asarray(self.seeds)[cut].tolist()

    def standing(self) -> Arrays:
        return self._position() | {
            "episodes": self.trainer.episodes.counts.copy(),
            "updates": self.agent.updates.copy(),
            "active": self.trainer.active.copy(),
            "diverged": self.diverged.copy(),
            "unconverged": self.agent.unconverged(),
        }

    def policies(self) -> dict[int, Arrays]:
        return {seed: self.agent.value.policy_arrays(s) for s, seed in enumerate(self.seeds)}

    def close(self) -> None:
        if self._playing:
            self._playing.close()
        if self.trainer.envs is not None:
            self.trainer.envs.close()

    def _state_file(self, folder: Path) -> Path:
        return folder / f"seed-{self.seeds[0]}.zip"

    def _final_report(self) -> Report:
        self._retire_diverged()
        if isinstance(self.task, NoEnv):
            assert self.plan.iterations
            estimates = estimate(self.agent, self.task, self.plan.iterations)
            return Report(
                self.standing(), {}, {}, {}, {}, {"seed": np.array(self.seeds)} | estimates
            )
        return Report(self.standing(), {}, {}, self._evaluations(final=True), self._new_coverage())

    def _position(self) -> Arrays:
        steps, iterations = self.trainer.steps.copy(), self.trainer.iterations.copy()
        return {"seed": np.asarray(self.seeds), "step": steps, "iteration": iterations}

    def _new_coverage(self) -> dict[int, Coverage]:
        if not isinstance(self.agent, LearnsFromData) or self.covered_at == self.trainer.step:
            return {}
        self.covered_at = self.trainer.step
        return dict(zip(self.seeds, self.agent.coverage(), strict=False))

    def _retire_diverged(self) -> None:
        self.diverged |= ~self.agent.finite()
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

    def _play(self, pause: Pause, deadline: float) -> bool:
        """Go on with the evaluation at this pause, and return whether it is complete."""
        started, plan = time.perf_counter() - compile_seconds(), self.plan
        if self._playing is None:
            final = pause.unit == "final"
            purpose = "final" if final else f"eval/{pause.unit}/{pause.count}"
            act = greedy(self.agent.value, self.seeds, purpose)
            limits = plan.eval_episodes, plan.eval_max_steps, plan.allowance(final)
            self._playing = playing(act, self.task, self.seeds, purpose, *limits)
        for result in self._playing:
            self._evaluation = result
            if time.monotonic() > deadline:
                break
        self.evaluation_seconds += time.perf_counter() - compile_seconds() - started
        return self._evaluation is not None

    def _evaluations(self, final: bool) -> Arrays:
        result, self._evaluation, self._playing = self._evaluation, None, None
        if result is None:
            return {}
        table = (
            self._position() | {"final": np.full(len(self.seeds), int(final))} | result.by_seed()
        )
        return _select(table, self.trainer.active | final)


def _select(table: Arrays, rows: np.ndarray) -> Arrays:
    return {name: column[rows] for name, column in table.items()}
