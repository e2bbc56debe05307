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
from rlx.cli import main
from tests.probes import probe
from tests.resuming import curves, cut_off
from tests.support import read_rows
from tests.wandb_mock import MockWandb

SHORT = ["logger=wandb", "trainer.steps=1000", "trainer.log_every=250", "agent.learning_starts=100"]


def leet(run, *arguments):
    [folder] = Path(run, "wandb").glob("offline-run-*")
    command = [sys.executable, "-m", "wandb", "leet", *arguments, folder]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def rlx_process(directory, environment, *overrides):
    arguments = [*SHORT, f"hydra.run.dir='{directory}/run'", *overrides]
    return rlx_command(directory, environment, *arguments)


def rlx_command(directory, environment, *arguments):
    variables = {key: value for key, value in os.environ.items() if key != "WANDB_MODE"}
    home = {"NETRC": str(directory / "netrc"), "WANDB_CONFIG_DIR": str(directory)}
    return subprocess.run(
        [sys.executable, "-m", "rlx", *arguments],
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


def logged_steps(run):
    rows = leet(run, "history", "--keys", "env_steps,iteration")["rows"]
    return [row["env_steps"] for row in rows if row.get("iteration") is not None]


def test_a_resumed_offline_run_has_one_whole_history_under_the_same_id(train, tmp_path):
    with cut_off(lambda progress: progress.step == 750):
        train(*SHORT, "trainer.checkpoint_every=600")
    first = leet(tmp_path / "run0", "summary")
    run = rlx.resume(tmp_path / "run0")
    resumed = leet(run, "summary")
    assert (resumed["run_id"], resumed["state"]) == (first["run_id"], "finished")
    assert logged_steps(run) == [row["env_steps"] for row in curves(run)]
    assert logged_steps(run) == [*sorted({*range(100, 1001, 100), 250, 750}), 1000]


def test_a_resumed_online_run_sends_only_the_rows_that_the_server_lacks(tmp_path):
    with MockWandb() as server:
        assert rlx_process(tmp_path, server.environment).returncode == 0
        before = len(server.history())
        done = rlx_command(
            tmp_path, server.environment, "resume", tmp_path / "run", "trainer.steps=1500"
        )
    assert done.returncode == 0 and "offline" not in done.stderr, done.stderr
    assert len({v["name"] for name, v in server.operations if v.get("groupName")}) == 1
    added = [row["env_steps"] for row in server.history()[before:] if "iteration" in row]
    assert added == [1050, 1200, 1250, 1350, 1500, 1500]


def test_sync_rebuilds_the_history_of_a_run_that_had_no_logger(train):
    run = train(*SHORT[1:], "seeds=2")
    assert main(["sync", str(run.directory)]) == 0
    assert logged_steps(run) == [row["env_steps"] for row in curves(run)]
    stored = leet(run, "summary")
    assert stored["summary"]["final/return"] == pytest.approx(np.mean(run.eval_returns))
    assert stored["state"] == "finished" and stored["config"]["seeds"] == 2


@pytest.mark.parametrize(("path", "advice"), [("graphql", "wandb sync"), ("files", "rlx sync")])
def test_a_server_that_hangs_does_not_hold_up_the_run(tmp_path, path, advice):
    with MockWandb() as server:
        server.hangs_on = path
        done = rlx_process(tmp_path, server.environment, "logger.timeout=2")
    assert done.returncode == 0 and advice in done.stderr, done.stderr
    assert len(read_rows(tmp_path / "run", "evaluations", final=1)) == 1


@pytest.mark.parametrize("broken", ["wandb.init", "wandb.Run.log", "wandb.Run.finish"])
def test_no_failure_of_wandb_stops_training(train, monkeypatch, capsys, broken):
    monkeypatch.setattr(broken, lambda *_, **__: 1 / 0)
    assert train(*SHORT).summary.status == "finished"
    assert capsys.readouterr().err.count("W&B failed") == 1


def test_credentials_and_the_environment_reach_no_file_and_no_server(tmp_path):
    secrets = {"SIM_TOKEN": "tok-5f1c9a77", "BYSTANDER": "var-0d3e8b21"}
    settings = [
        "env=custom",
        "env.factory=tests.resuming:Remote",
        "env.kwargs.api_key=key-93aa41c6",
    ]
    settings += [
        "env.kwargs.header='Bearer ${oc.env:SIM_TOKEN}'",
        "env.kwargs.url='ws://me:pw-77e0@sim'",
    ]
    with MockWandb() as server:
        environment = server.environment | secrets | {"WANDB_API_KEY": "c0ffee" * 6 + "abcd"}
        done = rlx_process(tmp_path, environment, *settings)
    assert done.returncode == 0, done.stderr
    files = [path.read_bytes() for path in (tmp_path / "run").rglob("*") if path.is_file()]
    everything = b"".join(files) + repr((server.operations, server.streams)).encode()
    for secret in (*secrets.values(), "key-93aa41c6", "pw-77e0", environment["WANDB_API_KEY"]):
        assert secret.encode() not in everything, secret

    longer = ["trainer.steps=1100", "env.kwargs.header=h", "env.kwargs.url=u"]
    with pytest.raises(rlx.UsageError, match=r"api_key is a credential"):
        rlx.resume(tmp_path / "run", longer, trust=True)
    given = [*longer, "env.kwargs.api_key=key-93aa41c6"]
    assert rlx.resume(tmp_path / "run", given, trust=True).summary.steps == 1100
