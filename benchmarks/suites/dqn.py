"""DQN on CartPole beside the peers that step a Gymnasium env from Python."""

from collections.abc import Iterator
from functools import partial

from benchmarks.dqn_work import GYM, Work
from benchmarks.harness import Comparison

# With the ratio to reach beside Stable-Baselines3. Through `env=gym` it is 70% of that.
SIZES = {Work(): 25, Work((120, 84), 128): 10, Work((256, 256), 64): 5}
WIDE = Work((1024, 1024), 256, steps=328)
MANY_ACTIONS = Work(clips=False, env="many_actions:ManyActions-v0")
PEER_STEPS = 3_000


def comparisons() -> Iterator[Comparison]:
    for work, target in SIZES.items():
        yield _beside("Stable-Baselines3", work, target, 0.7 * target)
    peer = partial(WIDE.on_peer, "Stable-Baselines3")
    yield Comparison("update", peer, {str(WIDE): (WIDE.on_rlx, 2)}, "Stable-Baselines3")
    yield _beside("SBX", Work(clips=False), 2, 2)
    yield _beside("SBX", Work((256, 256), 64, clips=False), 2, 2)
    ours = partial(MANY_ACTIONS.on_rlx, "env=gym", f"env.id={MANY_ACTIONS.env}")
    peer = partial(MANY_ACTIONS.shortened(PEER_STEPS).on_peer, "SBX")
    yield Comparison("update", peer, {f"{MANY_ACTIONS}, 500 actions, `env=gym`": (ours, 2)}, "SBX")

    work = Work(clips=False)
    in_torch = partial(work.shortened(PEER_STEPS).on_rlx, *GYM, "value.backend=torch")
    variants = {
        f"{work}, `env=gym`": (partial(work.on_rlx, *GYM), 2),
        "the same on the torch path": (in_torch, 1),
    }
    peer = partial(work.shortened(PEER_STEPS).on_peer, "plain torch")
    yield Comparison("update", peer, variants, "plain torch")


def _beside(peer: str, work: Work, target: float, gym_target: float) -> Comparison:
    variants = {
        str(work): (work.on_rlx, target),
        "the same through `env=gym`": (partial(work.on_rlx, *GYM), gym_target),
    }
    return Comparison("update", partial(work.shortened(PEER_STEPS).on_peer, peer), variants, peer)
