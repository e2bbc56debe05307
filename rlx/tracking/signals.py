"""Ending work in good order on Ctrl-C or SIGTERM."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

from rlx.tracking.listener import Listener


class StopOnSignal(Listener):
    """The first signal stops a run within a second or so, with a checkpoint; a second, at once."""

    def handle(self, number: int, frame: FrameType | None) -> None:
        if self.wants_stop:
            raise KeyboardInterrupt
        self.wants_stop = True
        notice = "\nSaving, and then stopping. Press Ctrl-C again to stop now."
        print(notice, file=sys.__stderr__)  # a job may have redirected sys.stderr to its log


@contextmanager
def stop_on_signal() -> Iterator[StopOnSignal]:
    listener = StopOnSignal()
    with handling_stop_signals(listener.handle):
        yield listener


@contextmanager
def handling_stop_signals(handler: Any) -> Iterator[None]:
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():  # no other may set handlers
            for number in (signal.SIGINT, signal.SIGTERM):
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
