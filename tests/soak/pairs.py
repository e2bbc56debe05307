"""Every pair of options that `rlx list` offers either trains or is refused with a reason.

A refusal could hide the other options of a command, so a pair counts only when a command with it
trained, or when it was refused with no other part named.
"""

import contextlib
import io
import itertools
import random
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

import rlx
from rlx.experiment.catalog import catalog
from rlx.experiment.directories import claim
from rlx.experiment.jobs import compose_jobs
from rlx.experiment.running import check_one_of_many, run_job

OPTIONS = {
    group: [f"{group}={name}" for name in names]
    for group, names in catalog().items()
    if group not in ("data", "experiment", "logger")
}
SHORT = {
    "trainer": {"steps": 24, "episodes": None, "iterations": 2, "log_every": 24, "eval_every": 0}
    | {"eval_episodes": 1, "eval_max_steps": 5, "checkpoint_every": 0},
    "env": {"max_steps": 10, "num_envs": 1},
    "agent": {"learning_starts": 20, "batch_size": 4, "train_every": 4, "updates": 1},
    "replay": {"capacity": 100},
    "value": {"epochs": 2, "n_estimators": 2},
}
# What the options that stand for a user's own things need.
SUPPLIED = {
    "env=gym": ["env.id=CartPole-v1"],
    "env=custom": ["env.factory=gymnasium.envs.classic_control:CartPoleEnv"],
    "env=grid": ["env.kwargs.map=S.G"],
    "value=module": ["value._target_=tests.modules.Regularised"],
    "value=sklearn": ["value._target_=sklearn.linear_model.Ridge"],
}


def outcome(options):
    """The groups that a short run used, or None if it was refused. Any other error is raised."""
    supplied = [item for option in options for item in SUPPLIED.get(option, [])]
    folder = Path(tempfile.mkdtemp())
    try:
        [job] = compose_jobs([*options, *supplied, "logger=none", "device=cpu"])
        shortened = {
            group: job.config[group] | {k: v for k, v in short.items() if k in job.config[group]}
            for group, short in SHORT.items()
        }
        checked = check_one_of_many(replace(job, config=job.config | shortened))
        with contextlib.redirect_stderr(io.StringIO()):
            run_job(checked, claim(folder, None))
        return set(checked.job.choices)
    except rlx.UsageError as refusal:
        assert len(str(refusal).splitlines()) <= 2, refusal
        return None
    finally:
        shutil.rmtree(folder)


def group_of(option):
    return option.partition("=")[0]


def pairs_in(options):
    return {frozenset(pair) for pair in itertools.combinations(options, 2)}


def main():
    everything = [option for options in OPTIONS.values() for option in options]
    pairs = [p for p in itertools.combinations(everything, 2) if group_of(p[0]) != group_of(p[1])]
    choose, tally = random.Random(0), Counter()
    choose.shuffle(pairs)
    pairs.sort(key=lambda pair: -sum(group_of(o) in ("agent", "env") for o in pair))
    untried, trained = set(map(frozenset, pairs)), set()

    def attempt(options):
        try:
            used = outcome(options)
        except Exception:
            print(f"\nrlx {' '.join(options)}\n{traceback.format_exc(limit=-3)}", flush=True)
            tally["ended in a traceback"] += 1
            return False
        tally["trained" if used else "refused"] += 1
        if used:
            untried.difference_update(pairs_in(options))
            trained.update(pairs_in([o for o in options if group_of(o) in used]))
        return bool(used)

    for pair in tqdm(pairs, mininterval=10):
        if frozenset(pair) in untried:
            options = list(pair)
            # Complete it with an agent and an env that are known to suit it, and preferably new.
            for group in {"agent", "env"} - set(map(group_of, pair)):
                suited = {o: pairs_in([*options, o]) - pairs_in(options) for o in OPTIONS[group]}
                options.append(
                    max(suited, key=lambda o: (len(suited[o] & trained), choose.random()))
                )
            attempt(options)
            untried.discard(frozenset(pair))
    print(f"{len(pairs):,} pairs in", ", ".join(f"{n:,} runs {how}" for how, n in tally.items()))
    return int("ended in a traceback" in tally)


if __name__ == "__main__":
    sys.exit(main())
