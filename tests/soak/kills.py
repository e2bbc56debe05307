"""Runs of every kind, killed at random moments and resumed, equal those that never stopped."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rlx.tracking.summary import Summary
from tests.resuming import assert_same_run

KILLS_EACH = 10
RUNS = [
    "agent=per_dqn seeds=2 trainer.steps=30000 trainer.checkpoint_every=300",
    "agent=dqn env=lunar_lander trainer.steps=15000 trainer.checkpoint_every=170",
    "agent=rainbow value.backend=torch device=cpu trainer.steps=2500 trainer.checkpoint_every=40",
    "agent=dqn env=gym env.id=Acrobot-v1 seeds=2 workers=2 trainer.steps=12000"
    " trainer.checkpoint_every=130",
    "agent=sarsa_lambda env=mountain_car seeds=20 trainer.steps=60000 trainer.checkpoint_every=700",
    "agent=dyna_q env=gym env.id=Taxi-v4 trainer.steps=12000 trainer.checkpoint_every=130",
    "agent=monte_carlo env=blackjack seeds=20 trainer.steps=60000 trainer.checkpoint_every=700",
    "agent=lspi env=gym env.id=MountainCar-v0 agent.fit_every=2000 trainer.steps=12000"
    " trainer.checkpoint_every=130",
    "agent=nfq env=inverted_pendulum trainer.iterations=80 trainer.checkpoint_every=1"
    " trainer.episodes=5",
    "agent=value_iteration env=gym env.id=FrozenLake8x8-v1 trainer.checkpoint_every=3",
]


def rlx(*arguments):
    command = [sys.executable, "-m", "rlx", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def latest(run):
    names = (path.name for path in run.glob("checkpoints/*"))
    return max((int(name) for name in names if name.isdecimal()), default=0)


def check(overrides, folder, choose):
    """Returns how many kills met a run that was still going."""
    whole, killed = folder / "whole", folder / "killed"
    arguments = [*overrides.split(), "logger=none", "trainer.eval_episodes=2"]
    assert rlx(*arguments, f"hydra.run.dir={whole}").wait() == 0
    arguments, kills = [*arguments, f"hydra.run.dir={killed}"], 0
    for _ in range(KILLS_EACH):
        goal = latest(killed) + choose.randint(1, max(1, latest(whole) // (2 * KILLS_EACH)))
        with rlx(*arguments) as process:
            while latest(killed) < goal and process.poll() is None:
                time.sleep(0.002)
            time.sleep(choose.uniform(0, 0.04))
            process.kill()
        kills += Summary.read(killed).status == "running"
        arguments = ["resume", killed]
    assert rlx(*arguments).wait() == 0
    assert_same_run(killed, whole)
    return kills


if __name__ == "__main__":
    for number, overrides in enumerate(RUNS):
        with tempfile.TemporaryDirectory() as folder:
            kills = check(overrides, Path(folder), random.Random(number))
        print(f"Identical after {kills} kills: {overrides}", flush=True)
