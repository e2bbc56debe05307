"""Record a random or trained policy's transitions, as a table that data.path= reads.

rlx collect env=cartpole -o random.csv
rlx collect env=mountain_car env.random_starts=true --steps 20000 -o car.parquet
rlx collect --policy DIR --epsilon 0.1 --episodes 50 -o expert.csv
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from rlx.commands.eval import overridden_env
from rlx.commands.parser import Parser, count
from rlx.data.names import PARQUET_SUFFIXES
from rlx.errors import UsageError
from rlx.overrides import override_key

if TYPE_CHECKING:
    from rlx.interfaces import QFunction, Task

_DEFAULT_STEPS = 10_000
# A trained policy plays ordinary episodes, however those that it learned from began and ended.
_TRAINING_AIDS = {"random_starts": False, "train_max_steps": None}


def main(arguments: list[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)

    from rlx.data.collecting import as_frame, collect, table_bytes
    from rlx.data.coverage import describe
    from rlx.tracking.data_lines import coverage_lines
    from rlx.tracking.files import replace_file

    _check(options)
    value, task = _policy_and_env(options)
    steps = options.steps or (None if options.episodes else _DEFAULT_STEPS)
    budget = {"steps": steps, "episodes": options.episodes}
    batch = collect(task, options.seed, **budget, value=value, epsilon=options.epsilon)
    try:
        options.output.parent.mkdir(parents=True, exist_ok=True)
        content = table_bytes(as_frame(batch, task.spaces), options.output.suffix)
        replace_file(options.output, content)
    except OSError as error:
        raise UsageError(f"Cannot write {options.output}: {error}. Choose another -o.") from None
    print("\n".join(coverage_lines([describe(batch, task.spaces, 1.0, None)])))
    print(f"Wrote: {options.output}")
    return 0


def _check(options: argparse.Namespace) -> None:
    if options.output.suffix.lower() not in (".csv", *PARQUET_SUFFIXES):
        raise UsageError(f"-o {options.output} has no known format. End it in .csv or .parquet.")
    if options.output.exists() and not options.force:
        raise UsageError(f"{options.output} exists. Choose another -o, or add --force.")
    if not 0 <= options.epsilon <= 1 or (options.epsilon and not options.policy):
        raise UsageError("--epsilon takes a number from 0 to 1, and needs --policy DIR.")
    for override in options.overrides:
        if (key := override_key(override)).partition(".")[0] != "env":
            raise UsageError(f"{key} has no effect on rlx collect. Override env settings only.")


def _policy_and_env(options: argparse.Namespace) -> "tuple[QFunction | None, Task]":
    from rlx.experiment.jobs import compose_jobs
    from rlx.experiment.loading import SavedRun
    from rlx.experiment.parts import Parts

    if options.policy:
        run = SavedRun.open(options.policy, options.trust)
        seed = run.summary.seeds[0] if options.policy_seed is None else options.policy_seed
        env = run.env | {key: off for key, off in _TRAINING_AIDS.items() if key in run.env}
        return run.value_and_task([seed], overridden_env(env, options.overrides))
    job, *others = compose_jobs(options.overrides)
    if others or job.choices["env"] == "none":
        raise UsageError("rlx collect plays in one env. Name one from `rlx list env`.")
    job.allow_imports()
    return None, Parts(job.config, [options.seed]).get("env")


def _parser() -> Parser:
    parser = Parser("rlx collect", __doc__)
    parser.add_argument("overrides", nargs="*", metavar="env.key=value")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a .csv or .parquet file")
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--steps", type=count, help=f"rows to record (default: {_DEFAULT_STEPS})")
    budget.add_argument("--episodes", type=count, help="whole episodes to record")
    parser.add_argument("--seed", type=int, default=0, help="of the env and the random actions")
    parser.add_argument("--policy", type=Path, metavar="DIR", help="a run to act as, in its env")
    parser.add_argument("--policy-seed", type=int, help="which of its seeds (default: the first)")
    parser.add_argument("--epsilon", type=float, default=0.0, help="its chance of a random action")
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")
    parser.add_trust()
    return parser
