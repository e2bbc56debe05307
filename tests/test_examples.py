"""Each example's README, run in a copy of its folder, with smaller budgets."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from rlx.cli import main
from rlx.tracking.summary import Summary
from tests.support import read_rows
from tests.sweeping import ROOT


@pytest.fixture
def follow(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])

    def run(example, *smaller):
        """`smaller` are added to every command that trains. Returns what each one printed.

        Processes take seconds to start, so only the first such command keeps its workers.
        """
        shutil.copytree(ROOT / "examples" / example, tmp_path, dirs_exist_ok=True)
        commands = re.search(r"```sh\n(.*?)\n```", Path("README.md").read_text(), re.S)[1]
        printed, smaller = [], [*smaller, "logger=none"]
        for program, *arguments in map(shlex.split, commands.splitlines()):
            if program == "python":
                exec(arguments[1] if arguments[0] == "-c" else Path(*arguments).read_text(), {})
            elif arguments[0] == "export":
                assert main([*arguments, "--episodes=20"]) == 0
            else:
                assert main([*arguments, *smaller]) == 0
                smaller += ["workers=1", *["env.processes=false"] * ("env=custom" in arguments)]
            printed.append(capfd.readouterr().out)
        return printed

    return run


def test_a_new_rule(follow, tmp_path):
    checked, *_ = follow("new_rule", "trainer.steps=1100", "seeds=2", "trainer.eval_every=0")
    assert "state round trip" in checked
    assert len((tmp_path / "mellowmax.py").read_text().splitlines()) < 20
    assert (tmp_path / "ablation/report/index.html").is_file()
    results = pd.read_csv(tmp_path / "ablation/report/results.csv")
    assert set(results["target"]) == {"double", "mellowmax"}
    assert read_rows(tmp_path / "auxiliary", "diagnostics", metric="surprise")


def test_a_slow_simulator(follow, tmp_path):
    follow(
        "slow_simulator",
        "env.num_envs=2",
        "env.kwargs.seconds_per_step=0.001",
        "trainer.steps=100",
        "trainer.eval_every=0",
    )
    warmer = Summary.read(tmp_path / "warmer")
    assert warmer.status == "finished" and warmer.config["init_from"].endswith("first")
    assert len(read_rows(tmp_path / "warmer", "episodes")) == 2 * 100 // 25


def test_shipping(follow):
    _, exported, played = follow(
        "shipping", "trainer.steps=10000", "seeds=2", "workers=1", "trainer.eval_every=0"
    )
    scores = re.search(r"Score: +(\S+)", exported)[1], re.search(r"return: (\S+)", played)[1]
    assert float(scores[0]) > 100  # a random policy gets 22
    assert float(scores[1]) == pytest.approx(float(scores[0]), rel=0.25)
    script = Path("play.py").read_text()
    assert not re.search(r"(import|from) rlx", script + Path("sensors.py").read_text())
