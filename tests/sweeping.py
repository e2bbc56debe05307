"""An env whose score is set by hand, and other means to test grids and searches."""

import multiprocessing
import os
import signal
import sys
import time
from pathlib import Path

import gymnasium
from gymnasium import spaces

from rlx.tracking.summary import Summary

ROOT = Path(__file__).parents[1]
# Twenty steps, with an evaluation after every second one.
DIAL = [
    "env=gym",
    "env.id=tests.sweeping:Dial-v0",
    "trainer.steps=20",
    "trainer.log_every=2",
    "trainer.eval_episodes=1",
    "logger=none",
]


class Dial(gymnasium.Env):
    """One step, which pays `pay - (x - 0.7)^2` and noise whatever the action.

    `fault` says what goes wrong at that step, and `spoil` names a file to ruin on being built.
    """

    observation_space = spaces.Box(0, 1, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, pay=0.0, x=0.7, noise=0.0, fault="none", spoil=None):
        self.mean, self.noise, self.fault = pay - (x - 0.7) ** 2, noise, fault
        self.is_fatal = str(pay) == os.environ.get("DIAL_FATAL_PAY")
        if spoil:
            Path(spoil).write_text("{{{")

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return [1.0], {}

    def step(self, action):
        if self.fault == "raise":
            raise ZeroDivisionError("the simulator broke")
        if self.fault == "exit":
            sys.exit(0)
        if self.fault == "die" or self.is_fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        warned = Path(f"warned-{multiprocessing.current_process().name}")
        if self.fault == "late" and not warned.exists():  # as Slurm warns each process of its limit
            warned.touch()
            os.kill(os.getpid(), signal.SIGUSR2)
        if self.fault in ("slow", "stuck"):
            Path(f"{self.fault}.pid").write_text(str(os.getpid()))
            time.sleep(0.01 if self.fault == "slow" else 600)
        return [1.0], self.mean + self.noise * self.np_random.normal(), True, False, {}


gymnasium.register("Dial-v0", Dial, disable_env_checker=True)


def summaries(folder):
    """The summary of each run below a folder, by its relative path."""
    directories = [path.parent for path in sorted(Path(folder).rglob("summary.json"))]
    return {path.relative_to(folder).as_posix(): Summary.read(path) for path in directories}


def process_environment(**more):
    """For a process that finds this package, and the programs installed beside this Python."""
    programs = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return os.environ | {"PYTHONPATH": str(ROOT), "PATH": programs} | more


def eventually(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
