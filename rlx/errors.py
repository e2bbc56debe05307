"""The error that users can fix, and the pieces of its messages."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class UsageError(Exception):
    """Bad input. Its one or two lines name the cause and the remedy, and need no traceback."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows."""
        return [f"UsageError: {self}"]


def missing_extra(feature: str, extra: str) -> UsageError:
    return UsageError(
        f'{feature} needs the {extra} extra. In the rlx checkout, run: pip install ".[{extra}]"'
    )


def suggest(typed: str, known: Iterable[str]) -> str:
    """A 'Did you mean' sentence with a leading space, or nothing when no name is close."""
    close = get_close_matches(typed, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def listed(items: Sequence[object], most: int = 12, between: str = ", ") -> str:
    return between.join([*map(str, items[:most]), *["..."] * (len(items) > most)])


def first_line(error: BaseException) -> str:
    """Without its full stop, so that it fits into a sentence."""
    return str(error).strip().partition("\n")[0].rstrip(".")
