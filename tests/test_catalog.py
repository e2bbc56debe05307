"""A sample of the pairs that `make soak` goes through."""

import random

from tests.soak.pairs import OPTIONS, outcome


def test_options_drawn_at_random_train_or_are_refused_with_a_reason():
    choose = random.Random(0)
    parts = [group for group in OPTIONS if group not in ("agent", "env")]
    results = []
    for agent in OPTIONS["agent"]:
        env, part = choose.choice(OPTIONS["env"]), choose.choice(OPTIONS[choose.choice(parts)])
        results.append(outcome([agent, env, part]))
    assert None in results and sum(map(bool, results)) >= len(results) / 4  # about half train
