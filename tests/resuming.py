"""Breaking runs off, and comparing what they leave with an unbroken run's."""

import json
import multiprocessing
import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
import pytest
import safetensors.numpy

from rlx.tracking.run_directory import RunDirectory
from tests.support import assert_same_state


class Unseeded(gymnasium.Env):
    """Episodes of 50 steps whose observations no seed governs."""

    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return np.random.default_rng().random(1, np.float32), {}

    def step(self, action):
        self.steps += 1
        return np.random.default_rng().random(1, np.float32), 1.0, self.steps == 50, False, {}


class Remote(Unseeded):
    def __init__(self, api_key, header, url):
        assert api_key == "key-93aa41c6"


class Mortal(gymnasium.Wrapper):
    """While the file `doom` exists, step 180 raises, or kills a worker, as that file says."""

    steps = 0

    def step(self, action):
        self.steps += 1
        if self.steps == 180 and Path("doom").exists():
            if Path("doom").read_text() == "raise":
                raise ZeroDivisionError("the simulator broke")
            if multiprocessing.current_process().name.startswith("Loky"):
                os.kill(os.getpid(), signal.SIGKILL)
        return self.env.step(action)


class PowerCut(BaseException):
    """Nothing is saved on its way out."""


@contextmanager
def cut_off(when):
    """End the run at the first pause whose progress satisfies `when`, once its rows are written."""
    update = RunDirectory.update

    def update_and_fail(self, progress):
        update(self, progress)
        if when(progress):
            raise PowerCut

    with mock.patch.object(RunDirectory, "update", update_and_fail), pytest.raises(PowerCut):
        yield


def policies(run):
    return safetensors.numpy.load_file(Path(run, "policy.safetensors"))


def curves(run):
    rows = map(json.loads, Path(run, "curves.jsonl").read_text().splitlines())
    return [{key: row[key] for key in row if not key.startswith("speed/")} for row in rows]


def assert_same_run(first, second):
    for table in ("episodes", "evaluations", "diagnostics", "seeds"):
        texts = [Path(run, f"{table}.csv").read_text().splitlines() for run in (first, second)]
        assert texts[0] == texts[1], table
    assert curves(first) == curves(second)
    assert_same_state(policies(first), policies(second))


class Slow(gymnasium.Wrapper):
    def step(self, action):
        time.sleep(float(os.environ.get("PAUSE", 0)))
        return self.env.step(action)
