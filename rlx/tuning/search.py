"""A whole search: open its folder, run its trials, and confirm the best."""

import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from rlx.errors import UsageError
from rlx.experiment.checks import CheckedJob
from rlx.experiment.grid import refuse_shared_wandb_run
from rlx.experiment.overview import Overview
from rlx.experiment.pool import run_pool
from rlx.overrides import is_incidental
from rlx.tracking.summary import STUDY_FILE, experiment_settings
from rlx.tuning.candidates import candidate, check_sweep
from rlx.tuning.parameters import Choice
from rlx.tuning.study import Outcome, Study
from rlx.tuning.sweep_file import Sweep
from rlx.tuning.trials import Confirmations, Confirmed, Trials, confirmed
from rlx.tuning.winner import write_experiment

_DEFAULT_TRIALS = 50
_LOCK_FILE = "study.lock"


@dataclass(frozen=True)
class Search:
    """What a search found."""

    home: Path
    trials: list[Outcome]
    finalists: list[Confirmed]  # the best first
    fresh_seeds: range
    experiment: Path | None  # the winner's file, when some finalist held up
    command: list[str]  # which runs that file


def run_search(
    sweep: Sweep,
    name: str,
    trials: int | None = None,
    top: int = 3,
    fresh_seeds: int = 10,
    quiet: bool = False,
) -> Search:
    """Start the search, or continue it if its folder exists. `name` goes into that folder's."""
    refuse_shared_wandb_run()
    examples = check_sweep(sweep)
    first = examples[0].job
    name = f"{name}_{_digest(_definition(sweep))}"
    is_placed = "hydra.sweep.dir" in first.overridden_keys
    home = first.sweep_directory if is_placed else Path("outputs", "tune", name)
    seeds = range(first.seeds.stop, first.seeds.stop + fresh_seeds)

    with _exclusive(home), closing(Study(home, sweep, first.seeds.start)) as study:
        _check_is_same_search(study, examples, home)
        total, done = _total(sweep, trials), len(study.outcomes)
        with closing(Overview(total, quiet, ended_before=done)) as overview:
            doing = f"Continuing after {done} of" if done else "Searching with up to"
            overview.say(f"{doing} {total} trials in {home}")
            run_pool(Trials(study, home, overview), like=examples)

        settled = {
            c.trial for c in confirmed(study) if c.kind != "failed" and c.seeds >= len(seeds)
        }
        if queue := [trial for trial in study.ranking()[:top] if trial not in settled]:
            with closing(Overview(len(queue), quiet)) as overview:
                overview.say(f"Running the best again on seeds {seeds[0]} to {seeds[-1]}")
                run_pool(Confirmations(study, home, overview, queue, seeds), like=examples)
        finalists, outcomes = confirmed(study), study.outcomes

    if not finalists or finalists[0].kind != "finished":
        return Search(home, outcomes, finalists, seeds, None, [])
    seeds = range(seeds.start, seeds.start + finalists[0].seeds)
    winner = candidate(sweep, finalists[0].trial.overrides, seeds).job
    note = f"Found by rlx tune: {sweep.metric.name} {finalists[0].score} on its fresh seeds."
    experiment, command = write_experiment(winner, sweep.config_dir or home / "conf", name, note)
    return Search(home, outcomes, finalists, seeds, experiment, command)


def _total(sweep: Sweep, asked: int | None) -> int:
    parameters = sweep.parameters.values()
    points = math.prod(len(p.values) if isinstance(p, Choice) else math.inf for p in parameters)
    default = points if sweep.method == "grid" else _DEFAULT_TRIALS
    return int(min(points, asked or sweep.run_cap or default))


@contextmanager
def _exclusive(home: Path) -> Iterator[None]:
    is_ours = (home / STUDY_FILE).exists() or (home / _LOCK_FILE).exists()
    if not is_ours and home.is_dir() and any(home.iterdir()):
        raise UsageError(f"{home} holds other files. Set hydra.sweep.dir to a new folder.")
    try:
        home.mkdir(parents=True, exist_ok=True)
        lock = FileLock(home / _LOCK_FILE).acquire(blocking=False)
    except Timeout:
        raise UsageError(
            f"Another rlx tune is at work in {home}. Wait for it; workers=N adds processes."
        ) from None
    except OSError as error:
        raise UsageError(f"Cannot create {home}: {error.strerror}. Set hydra.sweep.dir.") from None
    with lock:
        yield


def _definition(sweep: Sweep) -> list[Any]:
    fixed = [item for item in sweep.fixed if not is_incidental(item)]
    goal = sweep.metric.name, sweep.metric.goal
    return [sweep.method, goal, sweep.pruning, list(sweep.parameters.items()), sorted(fixed)]


def _check_is_same_search(study: Study, examples: Sequence[CheckedJob], home: Path) -> None:
    """Trials can be ranked together only if nothing but their parameters sets them apart."""
    now = {
        "sweep file or overrides": _digest(_definition(study.sweep)),
        "default settings": _digest([experiment_settings(c.job.config) for c in examples]),
        "code or data": _digest([checked.sources for checked in examples]),
    }
    before = study.recall("digests") if study.outcomes else now
    if changed := [what for what in now if now[what] != before[what]]:
        raise UsageError(
            f"{home} holds a search whose {changed[0]} have changed since. "
            "Undo the change to continue it, or set hydra.sweep.dir to a new folder."
        )
    study.remember("digests", now)


def _digest(content: Any) -> str:
    text = json.dumps(msgspec.to_builtins(content, enc_hook=str), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:8]
