import copy
import enum
import random
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass

import numpy as np
import pytest
import torch

from rlx import UsageError
from rlx.lifting.attributes import restore, save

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


def leaves(node):
    if not isinstance(node, dict | list):
        return [node]
    assert isinstance(node, list) or all(isinstance(key, str) for key in node)
    return [x for item in (node.values() if isinstance(node, dict) else node) for x in leaves(item)]


def test_whatever_a_part_keeps_is_saved_as_plain_data_and_comes_back():
    original, fresh = Hoarder(), Hoarder()
    for _ in range(5):
        original()
    saved = copy.deepcopy(save(original, "part"))
    plain = (np.ndarray, torch.Tensor, bool, int, float, str, bytes, type(None))
    assert {type(leaf) for leaf in leaves(saved)} <= set(plain)
    assert restore(saved, fresh) is fresh is fresh.owner
    assert not hasattr(fresh, "until_first_call")
    assert [fresh() for _ in range(5)] == [original() for _ in range(5)]


def test_what_cannot_be_saved_is_named_unless_the_class_saves_itself():
    class Reader:
        def __init__(self):
            self.lines = [iter("abc")]

    class Careful(Reader):
        def state_dict(self):
            return {"at": 2}

        def load_state_dict(self, state):
            self.at = state["at"]

    with pytest.raises(UsageError, match=r"Reader.lines\[...\] is a str_ascii_iterator"):
        save(Reader(), "Reader")
    assert restore(save(Careful(), "Careful"), Careful()).at == 2
