"""Runs written by earlier releases open whole."""

import json
import shutil
from pathlib import Path

import pytest

import rlx
from rlx.cli import main
from rlx.tracking.summary import FORMAT, Summary
from tests.support import read_rows

HERE = Path(__file__).parent
ARCHIVES = sorted(HERE.glob("*/*.zip"))


def test_every_format_has_stored_runs():
    assert {int(path.parent.name) for path in ARCHIVES} == set(range(1, FORMAT + 1))


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_run_loads_plays_reports_and_resumes(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    run, expected = tmp_path / "run", json.loads((tmp_path / "expected.json").read_text())
    assert any(expected["q"])
    q = rlx.load(run, seed=1).q_values(expected["obs"])
    assert q.tolist() == pytest.approx(expected["q"], rel=1e-4, abs=1e-6)
    assert main(["eval", str(run), "--episodes", "1"]) == 0

    before, episodes = Summary.read(run), read_rows(run, "episodes")
    assert rlx.load_runs(run)["final"].tolist() == before.eval_returns

    budget = "iterations" if before.config["trainer"]["iterations"] else "steps"
    longer = f"trainer.{budget}={2 * before.config['trainer'][budget]}"
    after = rlx.resume(run, longer, quiet=True).summary
    assert after.status == "finished" and not after.resumes[0].truncated
    assert after.resumes[0].steps == before.steps and after.updates > before.updates
    assert read_rows(run, "episodes")[: len(episodes)] == episodes
