"""The `rlx` program: picks a command, and reports bad input without a traceback."""

import sys
from collections.abc import Sequence
from importlib import import_module

from rlx.errors import UsageError, suggest

# Each is a module in rlx.commands, imported only when it runs. With none named, rlx trains.
COMMANDS = ("list", "eval", "report", "tune", "dashboard", "collect", "export")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        command = _take_command(arguments)
        return import_module(f"rlx.commands.{command}").main(arguments)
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
