"""A user's replay sampler. rlx stores the transitions; the sampler says which to learn from."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rlx.errors import UsageError
from rlx.interfaces import Batch
from rlx.lifting.member import Member, facts_of
from rlx.replay.memory import Replay
from rlx.replay.rows import ACTION, DISCOUNT, REWARD, Rows
from rlx.settings import Count
from rlx.spaces import Spaces


class OwnReplay(Replay):
    """Slots [B], or slots and their weights in the loss. A class may have `add` and `update`."""

    stateful = ("members",)

    def __init__(
        self,
        seeds: Sequence[int],
        spaces: Spaces,
        part: Callable[..., Any],
        capacity: Count = 100_000,
        **settings: Any,
    ) -> None:
        super().__init__(seeds, spaces, capacity)
        facts = facts_of(spaces, capacity=capacity)
        self.members = members = [Member("replay", part, s, facts, settings) for s in seeds]
        self.calls = [member.call("batch_size", "size", "newest", "step") for member in members]
        self.adds = [m.method("add", "slots", "action", "reward", "discount") for m in members]
        self.updates = [member.method("update", "slots", "td_error") for member in members]
        if inspect.isclass(part) and not self.updates[0]:
            for name, method in inspect.getmembers(part, inspect.isfunction):
                if "td_error" in inspect.signature(method).parameters:
                    raise UsageError(f"replay: nothing would call {name}(). Name it update().")

    def add(self, new: Rows) -> np.ndarray:
        slots = super().add(new)
        for s, (add, count) in enumerate(zip(self.adds, new.count.tolist(), strict=True)):
            if add and count:
                rows = new.values[s, :count]
                action, reward, discount = rows[:, ACTION], rows[:, REWARD], rows[:, DISCOUNT]
                add(
                    slots=slots[s, :count],
                    action=action.astype(int),
                    reward=reward,
                    discount=discount,
                )
        return slots

    def draw(self, batch: Batch, step: int) -> np.ndarray:
        slots, capacity = np.zeros(batch.action.shape, np.int64), self.storage.capacity
        for s in np.flatnonzero(batch.filled).tolist():
            member, written, shape = self.members[s], self.storage.written.item(s), slots.shape[1:]
            size, newest = min(written, capacity), (written - 1) % capacity
            answer = self.calls[s](batch_size=len(slots[s]), size=size, newest=newest, step=step)
            chosen, weight = answer if isinstance(answer, tuple) else (answer, np.ones(shape))
            chosen, weight = member.numbers(chosen, shape), member.numbers(weight, shape)
            if chosen.dtype.kind not in "iu" or chosen.min() < 0 or chosen.max() >= size:
                what = f"slots from {chosen.min()} to {chosen.max()}, with {size} filled"
                raise member.fault(what, "Return integers from 0 to size - 1.")
            if not 0 <= weight.min() <= weight.max() < np.inf:
                raise member.fault("a weight that is negative or not finite", "Check their sum.")
            slots[s], batch.weight[s] = chosen, weight
        return slots

    def note_errors(self, slots: np.ndarray, td_error: np.ndarray, filled: np.ndarray) -> None:
        for s, update in enumerate(self.updates):
            # A seed that has diverged is retired; its NaN must not stop the others before then.
            if update and filled[s] and np.isfinite(td_error[s]).all():
                update(slots=slots[s], td_error=td_error[s])
