"""Sharing a run's seeds among processes. The calling process is the first worker."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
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
    """One process's seeds, in groups small enough to stay in cache."""

    def __init__(
        self, make_group: MakeGroup, seeds: Sequence[int], group_size: int, threads: int
    ) -> None:
        shares = split(seeds, math.ceil(len(seeds) / group_size))
        self.groups = [make_group(share) for share in shares]
        self.cleanup = ExitStack()
        self.cleanup.enter_context(limited_threads(threads))
        for group in self.groups:
            self.cleanup.callback(group.close)

    def report(self, pause: Pause | None) -> tuple[list[Report], float]:
        """Also returns the seconds spent training."""
        started = self._training_clock()
        reports = [g.advance(pause) if pause else g.final_evaluation() for g in self.groups]
        return reports, self._training_clock() - started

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
        self, make_group: MakeGroup, seeds: Sequence[int], count: int, group_size: int, threads: int
    ) -> None:
        own, *others = split(seeds, min(count, len(seeds)))
        self._pools = [_single_process_pool() for _ in others]
        try:
            starting = [
                pool.submit(_start, make_group, share, group_size, threads)
                for pool, share in zip(self._pools, others, strict=True)
            ]
            self._own = _Worker(make_group, own, group_size, threads)
            for future in starting:
                future.result()
        except BaseException:
            self._stop_processes()
            raise

    def advance(self, pause: Pause) -> tuple[Report, float]:
        """Train up to `pause`. Also returns the slowest worker's seconds of training."""
        answers = self._everywhere(_Worker.report, pause)
        report = Report.merge([report for reports, _ in answers for report in reports])
        return report, max(seconds for _, seconds in answers)

    def final_evaluation(self) -> Report:
        answers = self._everywhere(_Worker.report, None)
        return Report.merge([report for reports, _ in answers for report in reports])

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
        return [method(self._own, *arguments), *(future.result() for future in futures)]

    def _stop_processes(self) -> None:
        for pool in self._pools:
            pool.shutdown(kill_workers=True)


def split(seeds: Sequence[int], parts: int) -> list[Sequence[int]]:
    """Consecutive shares whose sizes differ by at most one."""
    return [seeds[len(seeds) * i // parts : len(seeds) * (i + 1) // parts] for i in range(parts)]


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
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)

    def exit_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=exit_when_orphaned, daemon=True).start()


def _start(make_group: MakeGroup, seeds: Sequence[int], group_size: int, threads: int) -> None:
    global _resident
    _resident = _Worker(make_group, seeds, group_size, threads)


def _call(method: Callable[..., Result], *arguments: Any) -> Result:
    return method(_resident, *arguments)
