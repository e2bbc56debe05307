"""Slow envs in other processes, which a Gymnasium vector env runs.

Process e holds env e of every seed. All the envs that a worker has open share the processes, so an
evaluation starts none. The vector env's own `step` is not used: it cannot leave out a seed that has
stopped, and it would stack observations before they are checked.
"""

import itertools
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from multiprocessing import util
from typing import Any

import cloudpickle
import gymnasium

from rlx.envs.gym_player import EnvFault, LocalPlayers, Place, Player

_SECONDS_TO_CLOSE = 5.0
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGUSR1", "SIGUSR2")


class RemotePlayers:
    """Envs in `count` or more processes, which step at the same time."""

    def __init__(
        self, make_player: Callable[[int], Player], keys: Mapping[Place, int], count: int
    ) -> None:
        self.pool, self.ticket = _Pool.with_room_for(count), next(_tickets)
        self.pool.tickets.add(self.ticket)
        try:
            for error in self.pool.call("open", self.ticket, cloudpickle.dumps(make_player), keys):
                if error is not None:
                    raise error
        except BaseException:
            self.close()
            raise

    def ask(self, method: str, arguments: Mapping[Place, Any]) -> dict[Place, Any]:
        try:
            shares = self.pool.call("ask", self.ticket, method, arguments)
        except EnvFault as fault:
            return dict.fromkeys(arguments, fault)
        answers = {at: answer for share in shares for at, answer in share.items()}
        return {at: answers[at] for at in arguments}

    def close(self) -> None:
        self.pool.release(self.ticket)


class _Pool:
    def __init__(self, count: int) -> None:
        # Importing loky registers its way of starting processes, which needs no `__main__` guard.
        import loky  # noqa: F401

        hosts = [partial(_Host, index, os.getpid()) for index in range(count)]
        # A daemon could not start processes of its own, as some simulators do.
        self.vector = gymnasium.vector.AsyncVectorEnv(
            hosts, shared_memory=False, context="loky", daemon=False
        )
        self.tickets: set[int] = set()
        self.in_order = True  # False from a call's start until all its answers are in
        # This also runs at exit, before Python would wait for the processes.
        self.stop = util.Finalize(self, _kill, (self.vector,), exitpriority=0)

    @staticmethod
    def with_room_for(count: int) -> "_Pool":
        for pool in _pools:
            if pool.in_order and pool.vector.num_envs >= count:
                return pool
        _pools.append(_Pool(count))
        return _pools[-1]

    def call(self, method: str, *arguments: Any) -> tuple[Any, ...]:
        try:
            if not self.in_order:
                raise EOFError
            self.in_order = False
            answers = self.vector.call(method, *arguments)
        except (EOFError, ConnectionError):
            remedy = "Look for a crash or a lack of memory; +env.processes=false may show it."
            raise EnvFault("no answer, since its process has ended", remedy) from None
        self.in_order = True
        return answers

    def release(self, ticket: int) -> None:
        if ticket not in self.tickets:
            return
        self.tickets.remove(ticket)
        with suppress(EnvFault):
            self.call("shut", ticket)
        if not self.tickets:
            _pools.remove(self)
            if self.in_order:
                for pipe in self.vector.parent_pipes:
                    pipe.send(("close", None))
                for process in self.vector.processes:
                    process.join(_SECONDS_TO_CLOSE)
            self.stop()


_pools: list[_Pool] = []
_tickets = itertools.count()


def _kill(vector: Any) -> None:
    vector.closed = True
    for process in vector.processes:
        if process.is_alive():
            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        process.join()
    del vector.error_queue  # frees its semaphores now, since a worker is ended by a kill


class _Host(gymnasium.Env):
    """What the vector env takes for an env: one process's share of the players."""

    observation_space = action_space = gymnasium.spaces.Discrete(1)

    def __init__(self, index: int, parent: int) -> None:
        self.index = index
        self.players: dict[int, LocalPlayers] = {}
        self.is_apart = os.getpid() != parent  # the vector env also makes one, for its spaces
        for name in _STOP_SIGNALS if self.is_apart else ():
            # The parent ends the run in good order. A simulator's own children would inherit
            # SIG_IGN, but do not inherit a handler.
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: None)

    def open(self, ticket: int, make_player: bytes, keys: Mapping[Place, int]) -> Exception | None:
        try:
            self.players[ticket] = LocalPlayers(pickle.loads(make_player), self._own(keys))
        except Exception as error:
            return _portable(error)
        return None

    def ask(self, ticket: int, method: str, arguments: Mapping[Place, Any]) -> dict[Place, Any]:
        answers = self.players[ticket].ask(method, self._own(arguments))
        return {at: _portable(a) if isinstance(a, Exception) else a for at, a in answers.items()}

    def shut(self, ticket: int) -> None:
        if ticket in self.players:
            self.players.pop(ticket).close()

    def close(self) -> None:
        """Called as the process ends, also when that is because the parent has died."""
        if self.is_apart:
            for ticket in list(self.players):
                self.shut(ticket)
            if isinstance(sys.exception(), ConnectionError):
                os._exit(1)  # with nobody left to read a traceback

    def _own(self, by_place: Mapping[Place, Any]) -> dict[Place, Any]:
        return {at: value for at, value in by_place.items() if at[1] == self.index}


def _portable(error: Exception) -> Exception:
    """A copy that can be pickled, and that shows where the error arose."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    try:
        portable = pickle.loads(pickle.dumps(error))
    except Exception:
        portable = RuntimeError(f"{type(error).__name__}: {error}")
    portable.add_note(f"In the env's process:\n{frames.rstrip()}")
    return portable
