"""The `rlx` program: picks a command, and reports bad input without a traceback."""

import io
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module

from rlx.errors import UsageError, suggest
from rlx.garbage import spare_the_collector

# Each is a module in rlx.commands, imported only when it runs. With none named, rlx trains.
COMMANDS = ("list", "eval", "resume", "sync", "report", "tune", "dashboard", "collect", "export")
_CAN_CONTINUE = ("train", "resume", "tune")  # when they are run again


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # the process is rlx's own
        spare_the_collector()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every character
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command = _take_command(arguments)
        run = partial(import_module(f"rlx.commands.{command}").main, arguments)
        if "SLURM_JOB_ID" in os.environ and command in _CAN_CONTINUE:
            from rlx.experiment.requeue import within_the_time_limit

            return within_the_time_limit(run)
        return run()
    except UsageError as error:
        print(f"rlx: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("rlx: interrupted", file=sys.stderr)
        return 130


def _take_command(arguments: list[str]) -> str:
    if not arguments or not arguments[0].isalpha():
        return "train"
    command = arguments.pop(0)
    if command not in (*COMMANDS, "train"):
        raise UsageError(
            f"{command} is not a command.{suggest(command, COMMANDS)}\n"
            f"Use one of {', '.join(COMMANDS)}, or train with key=value overrides: see rlx --help."
        )
    return command
