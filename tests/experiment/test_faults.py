"""Whatever goes wrong, what a run has written stays, and the run can go on."""

import errno
import gc
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

import rlx
from rlx.experiment import memory
from rlx.interfaces import Agent
from rlx.tracking import checkpoints
from rlx.tracking.run_directory import RunDirectory
from rlx.tracking.summary import Summary
from rlx.training.group import Group
from tests.resuming import assert_same_run, curves, cut_off
from tests.support import read_rows
from tests.sweeping import ROOT, process_environment

SHORT = ["trainer.steps=300", "trainer.checkpoint_every=70", "trainer.eval_episodes=1", "seeds=2"]
SHORT += ["agent.learning_starts=40"]
FULL = OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


@pytest.mark.parametrize(
    ("doom", "error", "message"),
    [
        ("raise", ZeroDivisionError, "the simulator broke"),
        ("kill", rlx.UsageError, "A worker process died.*rlx resume"),
    ],
)
def test_an_env_that_raises_or_a_worker_that_dies(train, doom, error, message):
    overrides = [*SHORT, "env=gym", "env.id=CartPole-v1", "workers=2", "trainer.eval_every=0"]
    overrides += ["env.wrappers=[tests.resuming.Mortal]"]
    Path("doom").write_text(doom)
    with pytest.raises(error, match=message):
        train(*overrides)
    assert Summary.read(Path("run0")).status == "failed" and read_rows("run0", "episodes")
    Path("doom").unlink()
    resumed = rlx.resume("run0", trust=True)
    assert resumed.summary.resumes[0].steps == 2 * 140
    assert_same_run(resumed, train(*overrides))


def test_a_disk_that_fills_in_the_middle_of_a_row(train, monkeypatch):
    append = RunDirectory._append

    def half_of_it(self, name, content):
        is_full = name == "episodes.csv" and self.summary.steps > 400
        append(self, name, content[: 5 if is_full else None])
        if is_full:
            raise FULL

    with monkeypatch.context() as patch, pytest.raises(rlx.UsageError, match="The disk is full"):
        patch.setattr(RunDirectory, "_append", half_of_it)
        train(*SHORT)
    assert_same_run(rlx.resume("run0"), train(*SHORT))


def test_a_checkpoint_that_does_not_fit_keeps_the_last_and_training_goes_on(
    train, monkeypatch, capsys
):
    write = checkpoints.write_state

    def only_two(path, state):
        if state["course"]["reached"] > 140:
            raise FULL
        write(path, state)

    with monkeypatch.context() as patch, cut_off(lambda progress: progress.step == 300):
        patch.setattr(checkpoints, "write_state", only_two)
        train(*SHORT)
    assert "A checkpoint could not be saved" in capsys.readouterr().err
    assert [path.name for path in Path("run0/checkpoints").iterdir()] == ["2"]
    assert_same_run(rlx.resume("run0"), train(*SHORT))


@pytest.mark.parametrize("grid", [[], ["target=max,double", "workers=1"]])
def test_a_disk_that_is_full_from_the_start_leaves_the_folder_free(monkeypatch, grid):
    overrides = [*SHORT, *grid, "logger=none", f"hydra.{'sweep' if grid else 'run'}.dir=out"]
    with monkeypatch.context() as patch, pytest.raises(rlx.UsageError, match="repeat the command"):
        patch.setattr(os, "fsync", mock.Mock(side_effect=FULL))
        rlx.run(overrides)
    assert not Path("out").exists()


def test_a_grid_goes_on_after_its_jobs_and_its_report_met_a_full_disk(train, monkeypatch, capsys):
    work = Group.work

    def fill_the_disk(self, pause, *deadline):
        if pause.count == 150:
            patch.setattr(os, "fsync", mock.Mock(side_effect=FULL))
        return work(self, pause, *deadline)

    with monkeypatch.context() as patch, pytest.raises(rlx.UsageError, match="No space left"):
        patch.setattr(Group, "work", fill_the_disk)
        train(*SHORT, "target=max,double", "workers=1", report=True)
    printed = "".join(capsys.readouterr())
    assert printed.count(f"continue: rlx resume {Path.cwd() / 'run0'}\n") == 3
    assert not list(Path("run0/report").iterdir())
    assert [run.summary.status for run in rlx.resume("run0", report=False)] == ["finished"] * 2


def test_a_diverged_seed_is_named_and_the_others_train_on(train, monkeypatch, capsys):
    work = Group.work

    def spoil_seed_one(self, pause, *deadline):
        if pause.count == 150:
            self.agent.value.parameters[1] = float("nan")
        return work(self, pause, *deadline)

    healthy = train(*SHORT, quiet=True)
    monkeypatch.setattr(Group, "work", spoil_seed_one)
    run = train(*SHORT)
    assert run.summary.diverged == {1: 150} and len(run.eval_returns) == 2
    assert "Seed 1 diverged by step 150: its weights" in capsys.readouterr().err
    assert read_rows(run, "episodes", seed=0) == read_rows(healthy, "episodes", seed=0)
    last = [float(read_rows(run, "evaluations", seed=s, final=0)[-1]["return"]) for s in (0, 1)]
    [row] = [row for row in curves(run) if row["env_steps"] == 270]
    assert (row["eval/return"], row["diverged_seeds"]) == (sum(last) / 2, 1)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("replay.capacity=20000000", r"replay would take 1\.2 GB.*\nLower replay\.capacity\."),
        ("replay.capacity=1000000 seeds=100", r"6\.0 GB for seeds=100.*\n.*or seeds to 16"),
        ("agent=q_learning env=taxi seeds=50000", "values would take.*\nLower the sizes under"),
        ("env=atari replay.capacity=1000000", r"replay would take 7\.\d GB"),
    ],
)
def test_what_cannot_fit_in_memory_is_refused_at_the_start(train, monkeypatch, overrides, message):
    monkeypatch.setattr(memory, "total_memory", lambda: 10**9)
    with pytest.raises(rlx.UsageError, match=message):
        train("trainer.steps=1", "trainer.eval_episodes=0", *overrides.split())
    assert not list(Path().iterdir())


@pytest.mark.parametrize("agent", ["dqn", "double_q_learning"])
def test_a_jobs_memory_is_free_when_it_ends(train, agent):
    def agents():
        return sum(issubclass(type(item), Agent) for item in gc.get_objects())

    gc.disable()  # a full collection may be many jobs away
    try:
        before = agents()
        train(f"agent={agent}", "trainer.steps=10", "trainer.eval_episodes=0")
        assert agents() <= before
    finally:
        gc.enable()


def test_slurms_grant_counts_as_the_memory(train, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1024")
    with pytest.raises(rlx.UsageError, match=r"would take 1\.2 GB.*has room for 0\.9 GB"):
        train("replay.capacity=20000000", "trainer.steps=1")


def test_a_batch_job_near_its_time_limit_requeues_and_goes_on_in_its_directory(train, tmp_path):
    """Slurm is two scripts here. As Slurm's would, `scontrol requeue` ends the job."""
    scripts = {"squeue": 'echo "1 1 $(($(date +%s) + $LEFT))"'}
    scripts["scontrol"] = 'echo "$@" > requeued; kill -9 $PPID'
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    overrides = ["agent=q_learning", "env=gym", "env.id=FrozenLake-v1", "trainer.steps=3000"]
    overrides += ["env.wrappers=[tests.resuming.Slow]", "trainer.eval_every=0"]
    whole = train(*overrides, quiet=True)

    def batch(**variables):
        environment = process_environment(SLURM_JOB_ID="77", **variables)
        environment["PATH"] = f"{tmp_path}{os.pathsep}{environment['PATH']}"
        command = [sys.executable, "-m", "rlx", *overrides, "logger=none"]
        return subprocess.run(command, env=environment, timeout=300).returncode

    assert batch(LEFT="24", PAUSE="0.05") == -9
    assert Path("requeued").read_text() == "requeue 77\n"
    for _ in range(2):  # a script's finished commands are run again too
        assert batch(LEFT="9999", SLURM_RESTART_COUNT="1") == 0
    [directory] = Path("outputs").glob("2*/*")
    assert len(Summary.read(directory).resumes) == 1
    assert_same_run(directory, whole)
