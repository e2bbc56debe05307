"""Continue a run from its last checkpoint, or whatever is unfinished in a grid.

  rlx resume DIR                          the same result as if it had never stopped
  rlx resume DIR trainer.steps=500000     extend it; schedules keep their original lengths
  rlx resume DIR hydra/launcher=slurm     submit the rest of a grid

It also takes trainer.iterations, workers and trainer.checkpoint_every.
"""

from pathlib import Path

from rlx.commands.parser import Parser, exit_code
from rlx.errors import UsageError


def main(arguments: list[str]) -> int:
    parser = Parser("rlx resume", __doc__)
    parser.add_argument("directory", type=Path, metavar="DIR", help="a run's or a grid's folder")
    parser.add_argument("overrides", nargs="*", metavar="key=value", default=[])
    parser.add_config_dir("if it has moved")
    parser.add_trust()
    options = parser.parse_intermixed_args(arguments)

    from rlx.experiment.resuming import resume
    from rlx.tracking.summary import STUDY_FILE

    if (options.directory / STUDY_FILE).exists():
        raise UsageError(f"{options.directory} is a search. Repeat its rlx tune command to go on.")
    outcome = resume(options.directory, options.overrides, options.config_dir, trust=options.trust)
    results = outcome if isinstance(outcome, list) else [outcome]
    return exit_code(result.summary.status for result in results)
