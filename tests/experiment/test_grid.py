import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import rlx
from rlx.cli import main
from rlx.experiment import pool
from rlx.experiment.checks import check_jobs
from rlx.experiment.cluster import _OnNode
from rlx.experiment.job_process import Assignment
from rlx.experiment.jobs import compose_jobs
from rlx.tracking.run_directory import RunDirectory
from tests.support import read_rows
from tests.sweeping import DIAL, ROOT, eventually, process_environment, summaries


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


def run(*overrides, **options):
    return rlx.run([*DIAL, "workers=1", *overrides], quiet=True, report=False, **options)


def test_a_grid_outlives_failed_jobs_and_ends_with_a_ranking(capsys):
    grid = [*DIAL, "env.kwargs.noise=0.01", "env.kwargs.fault=die,raise,exit,none", "seeds=3"]
    assert main(["-m", *grid, "workers=2", "hydra.sweep.dir=grid"]) == 1
    jobs = summaries("grid")
    assert [job.status for job in jobs.values()] == ["failed", "failed", "failed", "finished"]
    assert "died with code -9" in jobs["0"].error
    assert jobs["1"].error == "ZeroDivisionError: the simulator broke"
    assert "in step" in Path("grid/1/log.txt").read_text()

    shown = capsys.readouterr()
    assert "Ranked by" in shown.out and "Report: grid/report/index.html" in shown.out
    assert Path("grid/report/index.html").is_file()
    assert "fault=raise: failed: ZeroDivisionError" in shown.err
    assert "3 of 4 jobs did not finish" in shown.err and "Traceback" not in shown.err

    alone = run("env.kwargs.noise=0.01", "seeds=3")
    assert read_rows("grid/3", "episodes") == read_rows(alone, "episodes")
    assert jobs["3"].eval_returns == alone.eval_returns


def test_run_returns_a_result_for_each_job_in_order_and_can_be_silent(capsys):
    results = run("env.kwargs.pay=1,2", "seeds=1,2")
    assert [result.eval_returns for result in results] == [[1], [1, 1], [2], [2, 2]]
    assert [result.directory.name for result in results] == ["0", "1", "2", "3"]
    assert not (results[0].directory.parent / "report").exists()
    assert run("env.kwargs.pay=3").eval_returns == [3]
    assert run("-m", "env.kwargs.pay=3")[0].eval_returns == [3]
    shown = capsys.readouterr()
    assert shown.out == "" and "job" not in shown.err and "Training" not in shown.err


def test_no_job_starts_unless_all_are_valid():
    with pytest.raises(rlx.UsageError, match=r"agent\.gamma=2"):
        run("agent.gamma=0.5,2")
    assert not Path("outputs").exists()


def test_an_experiment_brings_its_grid_and_overrides_narrow_or_widen_it():
    Path("conf/experiment").mkdir(parents=True)
    Path("conf/experiment/mine.yaml").write_text(
        "# @package _global_\nhydra: {mode: MULTIRUN, sweeper: {params: "
        "{replay: 'prioritized,rank', env.kwargs.pay: '1,2'}}}"
    )

    def points(*overrides):
        results = run("experiment=mine", *overrides, config_dir="conf")
        return [(r.summary.choices["replay"], *r.eval_returns) for r in results]

    # Only the grid's own options have an alpha.
    assert points("replay.alpha=0.5") == [(r, p) for r in ("prioritized", "rank") for p in (1, 2)]
    assert points("replay=uniform", "env.kwargs.pay=5,6") == [("uniform", 5), ("uniform", 6)]


@pytest.mark.parametrize("launcher", ["basic", "submitit_local"])
def test_queued_jobs_do_not_reread_yaml(launcher, tmp_path):
    option = tmp_path / "conf/env/mine.yaml"
    option.parent.mkdir(parents=True)
    option.write_text(f"{{defaults: [gym], kwargs: {{pay: 4, spoil: '{option}'}}}}")
    overrides = [*DIAL[1:], "env=mine", "env.kwargs.fault=none,raise", "workers=1"]
    overrides += [f"hydra/launcher={launcher}", "hydra.sweep.dir=grid"]
    good, bad = rlx.run(overrides, "conf", quiet=True, report=False)
    assert option.read_text() == "{{{"
    assert good.eval_returns == [4]
    assert (bad.summary.status, bad.summary.error[:4]) == ("failed", "Zero")
    submitted = list(Path("grid").glob(".submitit/*/*_log.out"))
    assert len(submitted) == (2 if launcher == "submitit_local" else 0)
    [command] = rlx.load_runs(good, "results")["command"]
    assert command.startswith("rlx --config-dir conf env.id=") and "hydra" not in command


def test_a_job_that_runs_out_of_time_on_a_cluster_is_requeued_and_goes_on():
    late = [*DIAL, "env.kwargs.fault=late", "env.kwargs.noise=1", "hydra/launcher=submitit_local"]
    [result] = rlx.run(["-m", *late, "seeds=2", "workers=2"], report=False)
    assert (result.summary.status, len(result.summary.resumes)) == ("finished", 1)
    whole = run("env.kwargs.noise=1", "seeds=2")
    assert read_rows(result, "episodes") == read_rows(whole, "episodes")


def test_a_preempted_job_saves_and_leaves_no_result_since_slurm_runs_it_again(monkeypatch):
    [checked] = check_jobs(compose_jobs([*DIAL, "hydra/launcher=slurm"]))
    monkeypatch.setenv("SLURM_JOB_ID", "77")
    monkeypatch.setattr(RunDirectory, "heartbeat", lambda *_: signal.raise_signal(signal.SIGTERM))
    Path("job").mkdir()
    with pytest.raises(SystemExit):
        _OnNode()(Assignment(checked, Path("job")))
    assert Path("job/checkpoints/1").is_dir()


def test_a_resumed_grid_loads_no_pickle_that_was_in_its_folder():
    run("-m", "hydra.sweep.dir=grid")
    Path("grid/.submitit").mkdir()
    rlx.resume("grid", "trainer.steps=30 hydra/launcher=submitit_local", trust=True, report=False)
    assert [path.name[:8] for path in Path("grid/.submitit").iterdir()] == ["resumed-"]


def test_slurm_gets_one_array_with_the_launchers_settings(tmp_path, monkeypatch):
    for name in ("srun", "sbatch"):
        script = "#!/bin/sh\ncp \"$1\" batch.sh\necho 'invalid partition specified' >&2\nexit 1\n"
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    settings = ["hydra.launcher.partition=nowhere", "hydra.launcher.cpus_per_task=3"]
    with pytest.raises(rlx.UsageError, match="Slurm refused"):
        run("-m", "hydra/launcher=slurm", "hydra.launcher.timeout_min=2")
    with pytest.raises(rlx.UsageError, match=r"GiB\. Raise hydra\.launcher\.mem_gb from 1 "):
        run("hydra/launcher=slurm", "hydra.launcher.mem_gb=1", "replay.capacity=50000000")
    assert "#SBATCH --signal=USR2@40\n" in Path("batch.sh").read_text()
    for _ in range(2):  # a refused grid leaves its folder free
        with pytest.raises(rlx.UsageError, match=r"Slurm refused.*invalid partition"):
            run("hydra/launcher=slurm", *settings, "target=max,double", "hydra.sweep.dir=grid")
    asked = {line.removeprefix("#SBATCH ") for line in Path("batch.sh").read_text().splitlines()}
    assert {"--array=0-1%2", "--partition=nowhere", "--cpus-per-task=3", "--time=240"} <= asked


def test_the_sweep_folder_and_its_subfolders_can_be_chosen():
    subdir = "hydra.sweep.subdir='${hydra.runtime.choices.target}/${hydra.job.num}'"
    run("target=max,double", "hydra.sweep.dir=grid", subdir)
    assert list(summaries("grid")) == ["double/1", "max/0"]
    with pytest.raises(rlx.UsageError, match="already holds a run"):
        run("target=max,double", "hydra.sweep.dir=grid")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("hydra.job.chdir=true", "hydra.job.chdir would have no effect"),
        ("hydra/job_logging=disabled", "would have no effect"),
        ("hydra.sweep.subdir=a", "on a single run"),
        ("hydra.sweep.dir=a", "Set hydra.run.dir"),
        ("-m hydra.run.dir=a", "Set hydra.sweep.dir"),
        ("seed=0,1 hydra.sweep.subdir=a", "not a job's own folder"),
        ("-m hydra.sweep.subdir=../a", "not a job's own folder"),
        ("seed=0,1 hydra.sweep.dir=a${seed}", "differs between jobs"),
        ("hydra/launcher=slurm hydra.launcher.nodes=2", "nodes must be 1"),
        ("hydra/launcher=slurn", "Choose slurm"),
        ("seed=range(0)", "has no values"),
    ],
)
def test_a_hydra_setting_that_cannot_be_honoured_is_refused(overrides, message):
    with pytest.raises(rlx.UsageError, match=message):
        run(*overrides.split())
    assert not list(Path().iterdir())


def test_jobs_are_never_merged_into_one_wandb_run(monkeypatch):
    monkeypatch.setenv("WANDB_RUN_ID", "abc")
    with pytest.raises(rlx.UsageError, match="WANDB_RUN_ID"):
        run("seed=0,1")


@pytest.mark.parametrize(
    ("overrides", "shares"),
    [
        (["seed=range(5)"], [1, 1, 1, 1]),
        (["seed=range(5)", "threads=2"], [1, 1]),
        (["seed=0,1", "seeds=2000", "replay.capacity=10"], [2, 2]),
        (["seed=0,1", "seeds=1"], [1, 1]),
        (["seed=0,1", "seeds=3", "workers=3"], [1, 2]),
    ],
)
def test_four_cores_are_filled_but_not_overfilled(overrides, shares, monkeypatch):
    sent = []

    class Recorder:
        def send(self, message):
            sent.append(message[1])

        def end(self):
            pass

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(pool, "available_cores", lambda: 4)
    monkeypatch.setattr(pool, "JobProcess", Recorder)
    monkeypatch.setattr(pool._Pool, "_listen", interrupt)
    with pytest.raises(KeyboardInterrupt):
        rlx.run([*DIAL, *overrides], quiet=True)
    assert sent == shares


def test_ctrl_c_stops_a_grid_and_leaves_no_process():
    grid = [*DIAL, "trainer.steps=1000000", "env.kwargs.fault=slow,stuck,none", "workers=2"]
    command = [sys.executable, "-m", "rlx", "-m", *grid, "hydra.sweep.dir=grid"]
    with subprocess.Popen(
        command, env=process_environment(), stderr=subprocess.PIPE, text=True, process_group=0
    ) as process:
        try:
            eventually(lambda: Path("slow.pid").exists() and Path("stuck.pid").exists())
        finally:
            os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        # The pipe closes only when every process that inherited it has gone.
        _, errors = process.communicate(timeout=120)
    assert process.returncode == 130 and "Traceback" not in errors
    assert {name: job.status for name, job in summaries("grid").items()} == {
        "0": "interrupted",
        "1": "interrupted",
    }
    assert not Path("grid/2").exists() and "rlx resume grid" in errors
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("stuck.pid").read_text()), 0)
