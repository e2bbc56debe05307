"""W&B runs, read back from offline files and from a mock server."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import rlx
from tests.probes import probe
from tests.support import read_rows
from tests.wandb_mock import MockWandb

SHORT = ["logger=wandb", "trainer.steps=1000", "trainer.log_every=250", "agent.learning_starts=100"]


def leet(run, *arguments):
    [folder] = Path(run, "wandb").glob("offline-run-*")
    command = [sys.executable, "-m", "wandb", "leet", *arguments, folder]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def rlx_process(directory, environment, *overrides):
    variables = {key: value for key, value in os.environ.items() if key != "WANDB_MODE"}
    home = {"NETRC": str(directory / "netrc"), "WANDB_CONFIG_DIR": str(directory)}
    return subprocess.run(
        [sys.executable, "-m", "rlx", *SHORT, f"hydra.run.dir='{directory}/run'", *overrides],
        env=variables | home | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )


def test_an_offline_run_reads_back_with_the_run_directorys_values(train):
    run = train(*SHORT, "agent=per_dqn", "seeds=3", "trainer.eval_every=500")
    stored = leet(run, "summary")
    assert stored["state"] == "finished"
    expected = {"agent": "per_dqn", "replay": "prioritized", "replay.alpha": 0.6, "seeds": 3}
    assert {key: stored["config"][key] for key in expected} == expected
    interval = stats.ttest_1samp(run.eval_returns, 0).confidence_interval()
    final = [stored["summary"][f"final/return{end}"] for end in ("", "_low", "_high")]
    assert final == pytest.approx([np.mean(run.eval_returns), *interval])

    [table] = Path(run, "wandb").glob("offline-run-*/files/media/table/seeds*.json")
    table = json.loads(table.read_text())
    rows = [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]
    assert [(row["seed"], row["return"]) for row in rows] == list(enumerate(run.eval_returns))

    history = leet(run, "history", "--keys", "env_steps,train/*,eval/*,learner/*,speed/*")
    assert set(history["axes"].values()) == {"env_steps"}
    [logged] = [row for row in history["rows"] if row["env_steps"] == 500]
    halfway = [float(row["return"]) for row in read_rows(run, "evaluations", step=500)]
    assert logged["eval/return"] == pytest.approx(np.mean(halfway))
    for metric in ("loss", "td_error", "q", "epsilon", "beta"):
        values = [
            float(row["value"]) for row in read_rows(run, "diagnostics", step=500, metric=metric)
        ]
        assert logged[f"learner/{metric}"] == pytest.approx(np.mean(values))
    recent = [
        [
            float(r["return"])
            for r in read_rows(run, "episodes", seed=s)
            if 250 < int(r["step"]) <= 500
        ]
        for s in range(3)
    ]
    assert logged["train/return"] == pytest.approx(np.mean([np.mean(r) for r in recent]))
    assert logged["speed/steps_per_second"] > 0


def test_each_job_is_a_run_of_its_own_and_a_crash_is_not_finished(train, tmp_path):
    with pytest.raises(ZeroDivisionError):
        train(*SHORT, *probe("Broken"), "env.kwargs.fault=crash")
    assert leet(tmp_path / "run0", "summary")["state"] == "failed"
    jobs = [leet(job, "summary") for job in train(*SHORT, "target=max,double")]
    assert [job["config"]["target"] for job in jobs] == ["max", "double"]
    assert jobs[0]["run_id"] != jobs[1]["run_id"]


def test_online_runs_upload_their_policy_and_are_grouped_by_all_but_the_seed(tmp_path):
    with MockWandb() as server:
        for number, overrides in enumerate(
            [["seed=0"], ["seed=1", "workers=1"], ["target=double"]]
        ):
            done = rlx_process(tmp_path / str(number), server.environment, *overrides)
            assert done.returncode == 0 and "offline" not in done.stderr, done.stderr
    runs = {v["name"]: v["groupName"] for name, v in server.operations if v.get("groupName")}
    first, second, other = runs.values()
    assert first == second != other
    assert server.exit_codes() == [0, 0, 0]
    created = [v["input"] for name, v in server.operations if name == "CreateArtifact"]
    assert [artifact["artifactTypeName"] for artifact in created].count("policy") == 3
    assert sum("eval/return" in row for row in server.history()) == 3 * 10


@pytest.mark.parametrize("credentials", [False, True])
def test_without_credentials_or_a_server_it_logs_offline(tmp_path, credentials):
    with MockWandb(status=500) as server:
        environment = {"WANDB_BASE_URL": server.url} | (server.environment if credentials else {})
        done = rlx_process(tmp_path, environment, "logger.timeout=2")
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("wandb sync") == 1
    assert leet(tmp_path / "run", "summary")["state"] == "finished"


def test_the_artifacts_two_files_are_enough_to_load(train, tmp_path):
    run = train("trainer.steps=10")
    (tmp_path / "download").mkdir()
    for name in ("policy.safetensors", "summary.json"):
        (run.directory / name).rename(tmp_path / "download" / name)
    assert rlx.load(tmp_path / "download").act([0, 0, 0, 0]) in (0, 1)
    assert not (run.directory / "wandb").exists()
