"""Every pair of the replay agent's parts trains together, or is refused with a reason."""

import itertools
import random

import pytest

import rlx
from tests.support import read_rows

AXES = [
    ["target=max", "target=double"],
    [f"agent.target_network={kind}" for kind in ("frozen", "soft", "none")],
    ["agent.n_step=1", "agent.n_step=4"],
    ["loss=huber", "loss=squared"],
    [
        "replay=none",
        "replay=trajectory replay.capacity=50",
        *(f"replay={kind} replay.capacity=50" for kind in ("uniform", "prioritized", "rank")),
        *(
            f"replay={kind} replay.capacity=3 replay.eviction=error"
            for kind in ("prioritized", "rank")
        ),
    ],
    ["exploration=epsilon_greedy", "exploration=boltzmann"],
    ["value.dueling=true", "value.hidden=[]", "value.dueling=true optimizer=rmsprop"],
    ["env=cartpole", "env=acrobot env.num_envs=3", "env=gym env.id=Taxi-v4"],
]
REFUSED = {"target=double", "agent.target_network=none"}


def covering_every_pair():
    choose, allowed = (
        random.Random(0),
        [c for c in itertools.product(*AXES) if not set(c) >= REFUSED],
    )
    missing = {pair for case in allowed for pair in itertools.combinations(case, 2)}
    while missing:
        candidates = choose.sample(allowed, 200)
        case = max(
            candidates, key=lambda c: len(missing.intersection(itertools.combinations(c, 2)))
        )
        missing.difference_update(itertools.combinations(case, 2))
        yield " ".join(case)


@pytest.mark.parametrize("overrides", list(covering_every_pair()))
def test_parts_combine(train, overrides):
    short = ["trainer.steps=120", "agent.learning_starts=0", "trainer.eval_episodes=0"]
    run = train("value=mlp", "env.max_steps=20", "trainer.log_every=60", *short, *overrides.split())
    assert run.summary.updates > 10 and not run.summary.diverged
    losses = [float(row["value"]) for row in read_rows(run, "diagnostics", metric="loss")]
    assert len(losses) == 2 and min(losses) > 0
    assert len(rlx.load(run).actions) in (2, 3, 6)
