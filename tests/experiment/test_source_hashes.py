import importlib
import sys
import types

import pytest

import rlx
from rlx.cli import main
from rlx.experiment.checks import check_jobs
from rlx.experiment.jobs import compose_jobs
from rlx.experiment.user_code import with_own_parts

CELL = """
import functools, gymnasium, numpy as np
from dataclasses import dataclass

PAY = np.array([0.0, 1.0])

@dataclass
class Settings:
    length: int = 3

@functools.cache
def bonus(step):
    return 0.5 * (step in {"a", "b", 2})

class Sim(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.steps = 0
        return 0, {}

    @property
    def is_over(self):
        return self.steps >= Settings().length

    def step(self, action, cost=0.1):
        self.steps += 1
        return 0, PAY[action] + bonus(self.steps) - cost, self.is_over, False, {}

unrelated = 1
"""


@pytest.fixture
def notebook(monkeypatch):
    def run_in_a_new_kernel(cell):
        monkeypatch.setitem(sys.modules, "__main__", kernel := types.ModuleType("__main__"))
        exec(compile(cell, f"<cell {id(kernel)}>", "exec"), vars(kernel))
        return kernel

    return run_in_a_new_kernel


def sources(*overrides, **parts):
    return check_jobs(compose_jobs(with_own_parts(overrides, parts)))[0].sources


def test_a_notebooks_hash_follows_all_that_its_code_uses_and_nothing_else(notebook):
    first = sources(env=notebook(CELL).Sim)["__main__"]
    moved = "# a comment\n" + CELL.replace("unrelated = 1", "unrelated = steps = 2")
    assert sources(env=notebook(moved).Sim)["__main__"] == first
    edits = [("1.0]", "2.0]"), ("int = 3", "int = 4"), ("0.5 *", "0.5 +"), (">=", ">")]
    for edit in [*edits, ("cost=0.1", "cost=0.2")]:
        assert sources(env=notebook(CELL.replace(*edit)).Sim)["__main__"] != first


def test_a_notebooks_run_suggests_only_what_works(notebook, train, capsys):
    run = train("agent=q_learning", "trainer.steps=30", env=notebook(CELL).Sim)
    hint = capsys.readouterr().out.partition("Next:  in Python, ")[2]
    assert eval(hint, {"rlx": rlx, "observation": 0}) in (0, 1)
    notebook("")
    assert main(["eval", str(run.directory), "--trust"]) == 2
    assert "was defined in a script or notebook" in capsys.readouterr().err


def test_imported_modules_are_hashed_and_a_stale_one_is_noticed(tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "hashed_sim.py").write_text(f"from hashed_constants import GRAVITY\n{CELL}")
    (constants := tmp_path / "hashed_constants.py").write_text("GRAVITY = 9.8")
    named = "env=custom", "env.factory=hashed_sim:Sim"
    before = sources(*named)
    assert {"hashed_sim", "hashed_constants"} == before.keys() - {"rlx"}

    constants.write_text("GRAVITY = 1.62")
    stale = sources(*named)["hashed_constants"]
    assert "has changed since Python imported it" in capsys.readouterr().err
    importlib.reload(sys.modules["hashed_constants"])
    assert stale == f"{before['hashed_constants']}+{sources(*named)['hashed_constants']}"
