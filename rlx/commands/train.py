"""Train value-based agents, with parts chosen by key=value overrides.

  rlx                                              DQN on CartPole
  rlx agent=per_dqn env=acrobot seeds=10           ten seeds, with an interval
  rlx env=gym env.id=Taxi-v4 optimizer.lr=3e-4     any Gymnasium env
  rlx -m target=max,double agent.n_step=1,3        every combination
  rlx -m experiment=NAME                           a named study
  rlx -m hydra/launcher=slurm target=max,double    a grid on a Slurm cluster
  rlx agent=per_dqn --cfg job                      show the settings

other commands, each with its own --help:
  rlx list [GROUP]     the options of each group
  rlx eval DIR         play a trained policy on fresh episodes
  rlx resume DIR       continue or extend a run or a grid
  rlx report DIR...    compare runs: a page, tables and figures
  rlx tune FILE        search for good settings, and confirm them on fresh seeds
  rlx dashboard DIR    save a W&B workspace for a grid or a search
  rlx sync DIR...      rebuild a run's W&B history
  rlx collect ...      record transitions for the fitted agents
  rlx export DIR       write a policy as an ONNX model
"""

import os
import re
import textwrap

import rlx
from rlx.commands.parser import Parser, exit_code
from rlx.errors import UsageError
from rlx.experiment.catalog import catalog
from rlx.overrides import override_key

_COMMON_KEYS = """\
common keys:
  seed, seeds, workers              the first seed, how many, and over how many processes
  trainer.steps, trainer.episodes   the budget of each seed
  optimizer.lr, exploration.epsilon a number, or a schedule's .start, .end and .steps
  value.hidden=[64,64], agent.gamma, agent.n_step, agent.batch_size, replay.capacity
  hydra.run.dir, hydra.sweep.dir    where a run, or a grid, is written; by default under outputs/
"""


def main(arguments: list[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    overrides = options.overrides
    if "WANDB_SWEEP_ID" in os.environ:  # `wandb agent` writes a null as Python does
        overrides = [re.sub("=None$", "=null", override) for override in overrides]
    multirun = options.multirun or "hydra.mode=MULTIRUN" in overrides

    from rlx.experiment.jobs import compose_jobs

    jobs = compose_jobs(overrides, options.config_dir)
    swept = [
        key for key in map(override_key, jobs[0].varied) if key in map(override_key, overrides)
    ]
    if swept and not multirun:
        key = swept[0]
        raise UsageError(f"{key} has several values. Add -m to run each, or write a list as [a,b].")

    from rlx.experiment.api import run_jobs
    from rlx.experiment.checks import check_jobs

    if options.cfg:
        import yaml

        print(yaml.safe_dump_all((c.job.config for c in check_jobs(jobs)), sort_keys=False), end="")
        return 0
    return exit_code(result.summary.status for result in run_jobs(jobs, multirun))


def _parser() -> Parser:
    groups = "\n".join(
        textwrap.fill(
            ", ".join(options), 96, initial_indent=f"  {group:<13}", subsequent_indent=" " * 15
        )
        for group, options in catalog().items()
    )
    parser = Parser("rlx", __doc__, f"groups (group=option):\n{groups}\n\n{_COMMON_KEYS}")
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument("-m", "--multirun", action="store_true", help="run a grid of jobs")
    parser.add_argument("-c", "--cfg", choices=["job"], help="print the settings and stop")
    parser.add_argument("--resolve", action="store_true", help="as in Hydra; --cfg always resolves")
    parser.add_config_dir()
    parser.add_argument("--version", action="version", version=f"rlx {rlx.__version__}")
    return parser
