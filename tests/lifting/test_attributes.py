import copy
import enum
import random
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass

import numpy as np
import pytest
import torch

from rlx import UsageError
from rlx.lifting.attributes import Attributes
from rlx.training.state_file import read_state, write_state

Visit = namedtuple("Visit", "state count")
Phase = enum.Enum("Phase", "EARLY LATE")


@dataclass(slots=True)
class Node:
    total: float
    children: list


class Hoarder:
    """Keeps one of everything, and shows it all in what it returns."""

    def __init__(self):
        self.table = np.zeros((2, 2))
        self.row, self.owner, self.squash = self.table[0], self, np.tanh
        self.by_state, self.counts = defaultdict(lambda: np.zeros(2)), Counter()
        self.nested, self.seen, self.recent = {}, set(), deque(maxlen=2)
        self.visits, self.tree, self.phase = [], Node(0.0, []), Phase.EARLY
        self.big, self.scalar, self.tensor = 2**70, np.float32(1), torch.zeros(1)
        self.generators = np.random.default_rng(0), np.random.RandomState(0), random.Random(0)
        self.layer = torch.nn.Linear(1, 1)
        self.optimizer = torch.optim.Adam(self.layer.parameters())
        self.until_first_call = True

    def __call__(self):
        draw = sum(generator.random() for generator in self.generators)
        key = int(draw), np.int64(1)
        vars(self).pop("until_first_call", None)
        self.latest = getattr(self, "latest", "") + str(key[0])
        self.row += draw
        self.by_state[key] += draw
        self.counts[b"key", key] += 1
        self.nested.setdefault(key[0], defaultdict(int))[len(self.latest) % 2] += 1
        self.seen.add(key[0])
        self.recent.append(draw)
        self.visits.append(Visit(key, draw))
        self.tree.children.append(Node(draw, []))
        self.phase, self.big, self.scalar = Phase.LATE, self.big * 3, self.scalar / 2
        self.tensor += draw
        self.optimizer.zero_grad()
        self.layer(self.tensor).square().backward()
        self.optimizer.step()
        hidden = ("generators", "owner", "by_state", "optimizer")
        shown = {name: value for name, value in vars(self).items() if name not in hidden}
        return repr([sorted(shown.items()), dict(self.by_state), self.layer.weight.item()])


def resumed(kind, folder, calls=5):
    """One that has been called, and a new one that is restored from its checkpoint."""
    original, fresh = (Attributes(kind(), "part") for _ in range(2))
    for _ in range(calls):
        original.part()
    write_state(folder / "state.zip", original.save())
    fresh.restore(read_state(folder / "state.zip", fresh.save()))
    return original.part, fresh.part


def test_whatever_a_part_keeps_is_saved_as_plain_data_and_comes_back(tmp_path):
    original, fresh = resumed(Hoarder, tmp_path)
    assert fresh.owner is fresh
    assert not hasattr(fresh, "until_first_call")
    assert [fresh() for _ in range(5)] == [original() for _ in range(5)]


def test_what_cannot_be_saved_is_named_unless_the_class_saves_itself(tmp_path):
    class Reader:
        def __init__(self):
            self.lines = [iter("abc")]

    class Careful(Reader):
        def state_dict(self):
            return {"at": 2}

        def load_state_dict(self, state):
            self.at = state["at"]

    with pytest.raises(UsageError, match=r"Reader.lines\[0\] is a str_ascii_iterator"):
        Attributes(Reader(), "Reader")
    assert resumed(Careful, tmp_path, calls=0)[1].at == 2


PRIOR = np.ones(2)


class StartsAsOne:
    def __init__(self):
        self.fast = self.slow = np.zeros(2**18)  # so large that a checkpoint is read in place

    def __call__(self):
        self.fast, self.slow = self.fast + 1, self.slow + 0.1
        return self.fast[0], self.slow[0]


class StartsFromAConstant:
    def __init__(self):
        self.belief = PRIOR

    def __call__(self):
        self.belief = self.belief / 2 + PRIOR
        return self.belief.tolist(), PRIOR.tolist() == [1, 1] or pytest.fail("PRIOR has changed")


class TakesTurns:
    def __init__(self):
        self.tables, self.rows, self.turn = [np.zeros(1), np.zeros(1)], np.zeros((2, 3)), 0
        self.table, self.row = self.tables[0], self.rows[0]

    def __call__(self):
        self.table += self.turn
        self.row += self.turn
        self.turn += 1
        self.table, self.row = self.tables[self.turn % 2], self.rows[self.turn % 2]
        return repr((self.tables, self.rows))


class ChangesPhase:
    def __init__(self):
        self.calls, self.phase, self.pick = 0, self.warm_up, resumed

    def warm_up(self):
        if self.calls == 3:
            self.phase, self.pick = self.settle, copy.copy
        return "warm"

    def settle(self):
        return "settled"

    def __call__(self):
        self.calls += 1
        return self.phase(), self.pick.__name__


class GrowsATree:
    def __init__(self):
        self.root = self.leaf = Node(0.0, [])

    def __call__(self):
        self.leaf.children.append(child := Node(self.leaf.total + 1, [self.leaf]))
        self.leaf = child
        return repr(self.root), child.children[0].total


class Counts(torch.nn.Module):
    seen = 0

    def forward(self):
        self.seen += 1
        return self.seen, self.training


class KeepsItInALayer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.counter = Counts()

    def forward(self):
        return self.counter(), self.counter.eval().training


@pytest.mark.parametrize(
    "kind",
    [StartsAsOne, StartsFromAConstant, TakesTurns, ChangesPhase, GrowsATree, KeepsItInALayer],
)
def test_a_part_that_rebinds_or_shares_its_objects_carries_on_exactly(kind, tmp_path):
    original, fresh = resumed(kind, tmp_path)
    assert [fresh() for _ in range(5)] == [original() for _ in range(5)]
