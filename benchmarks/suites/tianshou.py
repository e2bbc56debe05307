"""Double DQN with prioritized replay, and Rainbow, on Gymnasium's CartPole beside Tianshou."""

from collections.abc import Iterator
from functools import partial

from benchmarks.dqn_work import GYM, Work
from benchmarks.harness import Comparison

PER = ("target=double", "replay=prioritized", "replay.beta=0.4")
RAINBOW = ("agent=rainbow", "replay.alpha=0.6", "replay.beta=0.4", "head.low=0", "head.high=100")


def comparisons() -> Iterator[Comparison]:
    for case, overrides, n_step in (("Double DQN with PER", PER, 1), ("Rainbow", RAINBOW, 3)):
        for hidden, batch in (((64, 64), 32), ((256, 256), 64)):
            work = Work(hidden, batch, steps=3_000, n_step=n_step, clips=False)
            peer = partial(work.shortened(728).on_peer, "Tianshou", rainbow=overrides is RAINBOW)
            ours = partial(work.on_rlx, *GYM, *overrides)
            yield Comparison("update", peer, {f"{case}, {work}": (ours, 2)}, "Tianshou")
