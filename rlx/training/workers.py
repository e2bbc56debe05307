"""Sharing a run's seeds among processes. The calling process is the first worker."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

from rlx.interfaces import Arrays
from rlx.kernels import compile_seconds
from rlx.training.group import Group
from rlx.training.plan import Pause
from rlx.training.reports import Report
from rlx.training.threads import limited_threads

MakeGroup = Callable[[Sequence[int]], Group]
Result = TypeVar("Result")


class _Worker:
    """One process's groups of seeds."""

    def __init__(self, make_group: MakeGroup, groups: Sequence[range], threads: int) -> None:
        self.groups = [make_group(seeds) for seeds in groups]
        self.cleanup = ExitStack()
        self.cleanup.enter_context(limited_threads(threads))
        for group in self.groups:
            self.cleanup.callback(group.close)
        self._pause: Pause | None = None
        self._behind: list[Group] = []  # those that have yet to reach it

    def work(self, pause: Pause, seconds: float) -> tuple[bool, float]:
        """Whether every group has reached the pause, and the seconds spent training."""
        started, deadline = self._training_clock(), time.monotonic() + seconds
        if pause != self._pause:
            self._pause, self._behind = pause, list(self.groups)
        while self._behind and time.monotonic() < deadline:
            if self._behind[0].work(pause, deadline):
                del self._behind[0]
        return not self._behind, self._training_clock() - started

    def reports(self, pause: Pause | None) -> list[Report]:
        return [g.report(pause) if pause else Report(g.standing(), {}, {}, {}) for g in self.groups]

    def prepare_to_save(self) -> None:
        for group in self.groups:
            group.prepare_to_save()

    def save(self, folder: Path) -> None:
        for group in self.groups:
            group.save(folder)

    def restore(self, folder: Path) -> list[int]:
        return [seed for group in self.groups for seed in group.restore(folder)]

    def policies(self) -> dict[int, Arrays]:
        return {seed: arrays for g in self.groups for seed, arrays in g.policies().items()}

    def close(self) -> None:
        self.cleanup.close()

    def _training_clock(self) -> float:
        evaluating = sum(group.evaluation_seconds for group in self.groups)
        return time.perf_counter() - compile_seconds() - evaluating


class Workers:
    """All of a run's seeds. Each call returns when every worker has done its part."""

    def __init__(
        self, make_group: MakeGroup, groups: Sequence[range], count: int, threads: int
    ) -> None:
        self.groups = groups
        own, *others = split(groups, min(count, len(groups)))
        self._pools = [_single_process_pool() for _ in others]
        try:
            starting = [
                pool.submit(_start, make_group, share, threads)
                for pool, share in zip(self._pools, others, strict=True)
            ]
            self._own = _Worker(make_group, own, threads)
            for future in starting:
                future.result()
        except BaseException:
            self._stop_processes()
            raise

    def work(self, pause: Pause, seconds: float) -> tuple[bool, float]:
        """Train towards `pause` for about that long at most.

        Returns whether every seed is there, and the slowest worker's seconds of training.
        """
        arrived, spent = zip(*self._everywhere(_Worker.work, pause, seconds), strict=True)
        return all(arrived), max(spent)

    def report(self, pause: Pause | None) -> Report:
        """The news at a pause that all have reached; or without one, only where they stand."""
        return Report.merge(
            [r for found in self._everywhere(_Worker.reports, pause) for r in found]
        )

    def prepare_to_save(self) -> None:
        self._everywhere(_Worker.prepare_to_save)

    def save(self, folder: Path) -> None:
        self._everywhere(_Worker.save, folder)

    def restore(self, folder: Path) -> list[int]:
        """Returns the seeds that have lost an episode in progress."""
        return [seed for cut in self._everywhere(_Worker.restore, folder) for seed in cut]

    def policies(self) -> dict[int, Arrays]:
        answers = self._everywhere(_Worker.policies)
        return {seed: arrays for answer in answers for seed, arrays in answer.items()}

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                self._everywhere(_Worker.close)
        finally:
            self._stop_processes()
            self._own.close()

    def _everywhere(self, method: Callable[..., Result], *arguments: Any) -> list[Result]:
        futures = [pool.submit(_call, method, *arguments) for pool in self._pools]
        try:
            own = method(self._own, *arguments)
        except Exception:
            wait(futures)  # so that none is still writing when the error is handled
            raise
        return [own, *(future.result() for future in futures)]

    def _stop_processes(self) -> None:
        for pool in self._pools:
            pool.shutdown(kill_workers=True)


def group_seeds(seeds: range, workers: int, group_size: int) -> list[range]:
    """As many groups for each worker, each small enough to stay in cache."""
    shares = split(seeds, min(workers, len(seeds)))
    each = math.ceil(max(map(len, shares)) / group_size)
    return [group for share in shares for group in split(share, each) if group]


def split(items: Any, parts: int) -> list[Any]:
    """Consecutive slices whose sizes differ by at most one."""
    return [items[len(items) * i // parts : len(items) * (i + 1) // parts] for i in range(parts)]


def _single_process_pool() -> Any:
    # Unlike multiprocessing, loky needs no `if __name__ == "__main__"` in a user's script.
    from loky import ProcessPoolExecutor

    # Loky would otherwise take a filling replay for a leak, and restart the process.
    unlimited = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
    return ProcessPoolExecutor(1, initializer=follow_parent, initargs=(os.getpid(),), env=unlimited)


# The rest runs in the other processes, each of which holds one worker.
_resident: _Worker


def follow_parent(parent: int) -> None:
    """Leave stop signals to the parent, which ends the run in good order, but never outlive it."""
    for name in ("SIGINT", "SIGTERM", "SIGUSR2"):  # Slurm sends its warning to every process
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)

    def exit_when_orphaned() -> None:
        import psutil  # on Windows, os.getppid() goes on naming a parent that has died

        with suppress(psutil.NoSuchProcess):
            watched = psutil.Process(parent)
            while watched.is_running() and watched.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=exit_when_orphaned, daemon=True).start()


def _start(make_group: MakeGroup, groups: Sequence[range], threads: int) -> None:
    global _resident
    _resident = _Worker(make_group, groups, threads)


def _call(method: Callable[..., Result], *arguments: Any) -> Result:
    return method(_resident, *arguments)
