"""Commands as text that means the same in bash, zsh and PowerShell."""

import shlex
from collections.abc import Sequence
from pathlib import PurePath


def command_line(*words: str | PurePath) -> str:
    """Windows takes forward slashes too, which spare a path the quotes that cmd would not read."""
    return shlex.join(word.as_posix() if isinstance(word, PurePath) else word for word in words)


def as_words(overrides: Sequence[str] | str) -> list[str]:
    """Text is split at spaces outside quotes. Backslashes stay, as a Windows path needs."""
    if not isinstance(overrides, str):
        return list(overrides)
    lexer = shlex.shlex(overrides.replace("\\\n", ""), posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    return list(lexer)
