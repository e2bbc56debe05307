"""The task of a run that has a table of logged decisions and no env."""

from collections.abc import Callable, Sequence
from typing import Any

from rlx.data.log import Log
from rlx.errors import UsageError
from rlx.interfaces import Agent, Envs, Task


class NoEnv(Task):
    """Its spaces are the table's own. Nothing can be played in it."""

    num_envs, max_steps, vectorized = 1, 0, False

    def __init__(
        self, remake: Callable[..., Agent], data: Log | None = None, kwargs: Any = None
    ) -> None:
        if data is None:
            raise UsageError("env=none has nothing to learn from. Add data.path=FILE.")
        self.data, self.spaces, self._remake = data, data.spaces, remake
        keys = "trainer.eval_episodes", "trainer.eval_every", "trainer.eval_max_steps", "env.kwargs"
        self.ignored = dict.fromkeys(keys, "env=none has no episodes to play")

    def make(self, seeds: Sequence[int], purpose: str, num_envs: int, max_steps: int) -> Envs:
        raise UsageError(
            "env=none has no episodes to play. Name an env, or learn from the data alone with "
            "agent=fqi, lspi, nfq or dqn."
        )

    def agent_without_held_out(self) -> Agent:
        """A new agent like the run's, which is not shown the held-out episodes."""
        return self._remake("agent", env=self, data=self.data.without_held_out())
