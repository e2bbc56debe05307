"""Ending a run in good order on Ctrl-C or SIGTERM."""

import signal
import sys
import threading
from pathlib import Path
from types import FrameType
from typing import Any

from rlx.tracking.listener import Listener
from rlx.tracking.summary import Summary


class StopOnSignal(Listener):
    """The first signal stops the run at its next pause, with its policy saved; a second, at once."""

    def start(self, directory: Path, summary: Summary) -> None:
        self._previous: dict[int, Any] = {}
        if threading.current_thread() is threading.main_thread():  # no other may set handlers
            for number in (signal.SIGINT, signal.SIGTERM):
                self._previous[number] = signal.signal(number, self._handle)

    def close(self, summary: Summary) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self.wants_stop:
            raise KeyboardInterrupt
        self.wants_stop = True
        print("\nStopping at the next log point. Press Ctrl-C again to stop now.", file=sys.stderr)
