"""The record of a search, kept by Optuna: which points to try, and which trials to stop."""

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
import sqlalchemy
from optuna.trial import Trial, TrialState

from rlx.errors import UsageError
from rlx.tracking.summary import STUDY_FILE
from rlx.tuning.parameters import Choice
from rlx.tuning.sweep_file import Point, Sweep

_NAME = "rlx"
_RANDOM_TRIALS = 10  # with which a Bayesian search begins
_MOST_DRAWS = 10_000  # when this many in a row are repeats, no new point is left


@dataclass(frozen=True)
class Outcome:
    """How a trial ended. Only one that finished has a score."""

    number: int
    overrides: tuple[str, ...]
    kind: str  # finished, pruned, diverged or failed
    score: float
    steps: int


class Study:
    """Every change is on disk at once, so a search that is killed loses only its running trials.

    Those start again when it is reopened, and no other point is tried twice.
    """

    def __init__(self, home: Path, sweep: Sweep, seed: int) -> None:
        self.sweep, self.seed = sweep, seed
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        url = sqlalchemy.URL.create("sqlite", database=str(home / STUDY_FILE))
        try:
            self.storage = optuna.storages.RDBStorage(url.render_as_string())
        except sqlalchemy.exc.DatabaseError as error:
            raise UsageError(
                f"{home / STUDY_FILE} cannot be opened: {error.orig}. "
                "Restore it, or set hydra.sweep.dir to a new folder."
            ) from None
        self.study = optuna.create_study(
            storage=self.storage,
            study_name=_NAME,
            direction=sweep.metric.goal,
            pruner=_pruner(sweep),
            load_if_exists=True,
        )
        self.outcomes = [
            Outcome(trial.number, self.sweep.overrides_at(trial.params), **_read(trial))
            for trial in self.study.get_trials(states=(TrialState.COMPLETE, TrialState.PRUNED))
        ]
        self._tried = {outcome.overrides for outcome in self.outcomes}
        self._cut_short = [t.number for t in self.study.get_trials(states=(TrialState.RUNNING,))]
        self._running: dict[int, tuple[Trial, tuple[str, ...]]] = {}
        self._untried = self._untried_points()

    def close(self) -> None:
        self.storage.engine.dispose()

    def recall(self, key: str) -> Any:
        return self.study.user_attrs.get(key)

    def remember(self, key: str, value: Any) -> None:
        self.study.set_user_attr(key, value)

    def propose(self) -> tuple[int, tuple[str, ...]] | None:
        """A trial's number and overrides, or None when every point has been tried."""
        # A repeat gives way to a random new point, or the model would go on proposing it.
        use_model = self.sweep.method == "bayes"
        while trial := self._next_trial(use_model):
            overrides = self.sweep.overrides_at(self._point(trial))
            if overrides not in self._tried:
                self._tried.add(overrides)
                self._running[trial.number] = trial, overrides
                return trial.number, overrides
            self.study.tell(trial, state=TrialState.FAIL)
            use_model = False
        return None

    def should_prune(self, number: int, iteration: int, value: float) -> bool:
        """Asked each time that a trial logs the metric."""
        pruning, (trial, _) = self.sweep.pruning, self._running[number]
        if pruning is None or iteration >= (pruning.max_iter or math.inf):
            return False
        band = pruning.first_band
        while band < iteration:
            band *= pruning.eta
        if band != iteration:
            return False
        if iteration not in self._frozen(number).intermediate_values:  # else it ran before a kill
            trial.report(value, iteration)
        is_behind = trial.should_prune()  # which also enters it among its successors' rivals
        # A model that first saw only early scores would propose nothing but fast starters.
        return is_behind and not (self.sweep.method == "bayes" and number < _RANDOM_TRIALS)

    def tell(self, number: int, kind: str, score: float, steps: int) -> None:
        """A trial that diverged or failed counts as the worst possible, and is learned from."""
        trial, overrides = self._running.pop(number)
        trial.set_user_attr("outcome", {"kind": kind, "steps": steps})
        score = score if kind == "finished" else -self.sweep.metric.sign * math.inf
        if kind == "pruned":
            self.study.tell(trial, state=TrialState.PRUNED)
        else:
            self.study.tell(trial, score)
        self.outcomes.append(Outcome(number, overrides, kind, score, steps))

    def ranking(self) -> list[Outcome]:
        """The finished trials, the best first."""
        finished = [outcome for outcome in self.outcomes if outcome.kind == "finished"]
        return sorted(finished, key=lambda o: (-self.sweep.metric.sign * o.score, o.number))

    def _next_trial(self, use_model: bool) -> Trial | None:
        # Seeded by the trial, so that a reopened study does not draw its first points again.
        number = self._cut_short[0] if self._cut_short else len(self.study.get_trials(False))
        seed = random.Random(f"{self.seed}/{number}").getrandbits(32)
        self.study.sampler = optuna.samplers.TPESampler(
            seed=seed, n_startup_trials=_RANDOM_TRIALS, constant_liar=True
        )
        if self._cut_short:
            return Trial(self.study, self._trial_id(self._cut_short.pop(0)))
        if not use_model:
            if (point := next(self._untried, None)) is None:
                return None
            self.study.enqueue_trial(dict(point), skip_if_exists=True)
        return self.study.ask()

    def _point(self, trial: Trial) -> Point:
        return {
            key: trial.suggest_categorical(key, parameter.values)
            if isinstance(parameter, Choice)
            else trial.suggest_float(key, 0, 1)
            for key, parameter in self.sweep.parameters.items()
        }

    def _untried_points(self) -> Iterator[Point]:
        repeats = 0
        for point in _points(self.sweep, random.Random(self.seed)):
            repeats = repeats + 1 if self.sweep.overrides_at(point) in self._tried else 0
            if not repeats:
                yield point
            elif repeats > _MOST_DRAWS + len(self._tried):
                return

    def _trial_id(self, number: int) -> int:
        study_id = self.storage.get_study_id_from_name(_NAME)
        return self.storage.get_trial_id_from_study_id_trial_number(study_id, number)

    def _frozen(self, number: int) -> optuna.trial.FrozenTrial:
        return self.storage.get_trial(self._trial_id(number))


def _read(trial: optuna.trial.FrozenTrial) -> dict[str, Any]:
    return trial.user_attrs["outcome"] | {"score": trial.value}


def _pruner(sweep: Sweep) -> optuna.pruners.BasePruner:
    """W&B's Hyperband is one bracket of successive halving, and a file means the same here."""
    if sweep.pruning is None:
        return optuna.pruners.NopPruner()
    return optuna.pruners.SuccessiveHalvingPruner(sweep.pruning.first_band, sweep.pruning.eta)


def _points(sweep: Sweep, generator: random.Random) -> Iterator[Point]:
    """A grid's points are shuffled, since pruning judges each by those that came before."""
    parameters = sweep.parameters
    if sweep.method == "grid":
        axes = [p.values for p in parameters.values() if isinstance(p, Choice)]
        grid = list(itertools.product(*axes))
        generator.shuffle(grid)
        yield from (dict(zip(parameters, values, strict=True)) for values in grid)
        return
    while True:
        yield {
            key: generator.choice(p.values) if isinstance(p, Choice) else generator.random()
            for key, p in parameters.items()
        }
