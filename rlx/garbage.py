"""Keeping Python's collector from walking, again and again, the objects that libraries define."""

import atexit
import gc


def spare_the_collector() -> None:
    """For rlx's own processes, where it saves a quarter of a short run.

    Full collections become rare, and none is made at exit. Young objects go as soon as ever.
    """
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 100)
    atexit.register(gc.freeze)


def collect_at_exit() -> None:
    """A user's code may count on that to close its files."""
    atexit.unregister(gc.freeze)
