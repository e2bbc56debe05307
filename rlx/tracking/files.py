"""Writing to a run directory so that neither a crash nor a second process can spoil it."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rlx.errors import UsageError

LOCK_FILE = ".lock"
_SECONDS_FOR_A_DYING_HOLDER = 3.0  # a killed grid's jobs notice within a second or two
_SECONDS_FOR_A_READER = 10.0


class InUse(UsageError):
    pass


def replace_file(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, never a part of either, even after a power cut."""
    draft = path.with_name(f"{path.name}.part")
    draft.unlink(missing_ok=True)  # in a stranger's folder it may be a link
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _move_over(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _move_over(draft: Path, path: Path) -> None:
    """Windows refuses while a reader, such as a report or a virus scanner, has either file open."""
    deadline = time.monotonic() + _SECONDS_FOR_A_READER
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(0.05)
    draft.replace(path)


@contextmanager
def exclusive(directory: Path) -> Iterator[None]:
    """The operating system lets go of the lock when its holder dies."""
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        try:
            held.enter_context(FileLock(directory / LOCK_FILE, _SECONDS_FOR_A_DYING_HOLDER))
        except Timeout:
            raise InUse(
                f"Another process is running {directory}. Wait for it, or stop it."
            ) from None
        yield
