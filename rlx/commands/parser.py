"""The argument parser that all commands use."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from rlx.errors import UsageError


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None, epilog: str | None = None) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, description=description, epilog=epilog, formatter_class=formatter)

    def add_config_dir(self, help: str = "more config groups") -> None:
        self.add_argument("-cd", "--config-dir", type=Path, metavar="DIR", help=help)

    def add_trust(self) -> None:
        self.add_argument("--trust", action="store_true", help="run code that the directory names")

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See {self.prog} --help.")


def count(text: str) -> int:
    """An argument type: a whole number from one up."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1 up")
    return int(text)


def exit_code(statuses: Iterable[str]) -> int:
    found = set(statuses)
    return 1 if "failed" in found else 130 if "interrupted" in found else 0
