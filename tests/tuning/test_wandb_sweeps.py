"""Shipped sweep files and dashboards, with W&B's own programs and a mock of its server."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import rlx
from rlx.cli import main
from rlx.tuning.candidates import check_sweep
from rlx.tuning.sweep_file import METRICS, read_sweep
from tests.sweeping import ROOT, process_environment, summaries
from tests.wandb_mock import MockWandb

pytestmark = pytest.mark.usefixtures("scratch_folder")


class SweepServer(MockWandb):
    """Keeps one sweep, and gives an agent one run of it."""

    def __init__(self, arguments=None):
        super().__init__()
        self.arguments = arguments

    def on_GetViewer(self, variables):
        return self.on_Viewer(variables)

    on_GetDefaultEntity = on_GetViewer

    def on_UpsertSweep(self, variables):
        self.config = variables["config"]
        project = {"id": "1", "name": "rlx", "entity": {"id": "1", "name": "team"}}
        sweep = {"name": "s1", "project": project}
        return {"upsertSweep": {"sweep": sweep, "configValidationWarnings": []}}

    def on_SweepWithRuns(self, variables):
        return {"project": {"sweep": {"config": self.config, "runs": {"edges": []}}}}

    def on_CreateAgent(self, variables):
        return {"createAgent": {"agent": {"id": "a1"}}}

    def on_Heartbeat(self, variables):
        commands = []
        if self.arguments:
            program = yaml.safe_load(self.config)["program"]
            values = {key: {"value": value} for key, value in self.arguments.items()}
            commands = [{"type": "run", "run_id": "r1", "program": program, "args": values}]
        self.arguments = None
        return {"agentHeartbeat": {"agent": {"id": "a1"}, "commands": json.dumps(commands)}}

    def on_UpsertView2(self, variables):
        self.view = variables
        return {"upsertView": {"view": {"id": "1", "name": variables["name"]}, "inserted": True}}

    def summary(self):
        files = [body.get("files", {}).get("wandb-summary.json") for _, body in self.streams]
        return json.loads([file for file in files if file][-1]["content"][-1])

    def run(self, module, *arguments):
        private = {"NETRC": "netrc", "WANDB_CONFIG_DIR": ".", "WANDB_CACHE_DIR": "."}
        done = subprocess.run(
            [sys.executable, "-m", module, *arguments],
            env=process_environment(**self.environment, **private),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return done


def logged_offline(run):
    """The names in a run's W&B summary, which has the last value of everything that it logged."""
    [folder] = Path(run, "wandb").glob("offline-run-*")
    command = [sys.executable, "-m", "wandb", "leet", "summary", folder]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def test_wandb_agent_runs_a_shipped_sweep_and_gets_its_metric():
    path = ROOT / "sweeps/replay.yaml"
    point = {
        "optimizer.lr": 2e-05,
        "agent.n_step": 5,
        "agent.target_every": 50,
        "target": "double",
        "value.hidden": [32, 32],
    }
    assert set(point) == set(read_sweep(path).parameters)
    short = {"trainer.steps": 600, "trainer.eval_episodes": 1, "optimizer.max_grad_norm": None}
    with SweepServer(point | short | {"workers": 1}) as server:
        server.run("wandb", "sweep", "--entity", "team", "--project", "rlx", str(path))
        server.run("wandb", "agent", "--count", "1", "team/rlx/s1")

    [run] = summaries(Path("outputs")).values()
    assert run.status == "finished" and run.seeds == [1000, 1001, 1002]
    assert run.choices["target"] == "double" and run.config["value"]["hidden"] == [32, 32]
    assert run.config["optimizer"]["lr"] == 2e-05
    assert run.config["optimizer"]["max_grad_norm"] is None
    created = next(v for name, v in server.operations if name == "UpsertBucket")
    assert (created["name"], created["sweep"]) == ("r1", "s1")
    assert server.exit_codes() == [0]

    metric = yaml.safe_load(path.read_text())["metric"]["name"]
    assert sum(metric in row for row in server.history()) == 10
    assert server.summary()[metric] == pytest.approx(sum(run.eval_returns) / 3)
    assert set(METRICS) <= set(server.summary())


@pytest.mark.parametrize("family", ["replay", "online", "planning", "fitted"])
def test_each_family_has_a_valid_sweep_whose_runs_log_its_metric(family):
    sweep = read_sweep(ROOT / f"sweeps/{family}.yaml")
    example = check_sweep(sweep)[0]
    assert example.job.config["agent"]["_target_"].startswith(f"rlx.agents.{family}")
    budget = next(key for key in ("iterations", "episodes", "steps") if getattr(example.plan, key))
    short = [f"trainer.{budget}=2", "trainer.eval_episodes=1", "workers=1", "logger=wandb"]
    run = rlx.run([*example.job.overrides, *short], quiet=True)
    assert sweep.metric.name in logged_offline(run)["summary"]


def test_a_dashboard_shows_just_these_runs_by_variant_with_metrics_that_they_log(capsys):
    grid = ["replay=uniform,prioritized", "optimizer.lr=1e-4,1e-2", "hydra.sweep.dir=grid"]
    short = ["trainer.steps=200", "agent.learning_starts=50", "seeds=2", "workers=1"]
    results = rlx.run([*grid, *short, "logger.project=mine"], quiet=True, report=False)
    with SweepServer() as server:
        done = server.run("rlx", "dashboard", "grid")
    assert "/team/mine?nw=" in done.stdout and "4 of 4 runs were logged offline" in done.stderr
    assert (server.view["entityName"], server.view["projectName"]) == ("team", "mine")

    section = json.loads(server.view["spec"])["section"]
    [runs] = section["runSets"]
    assert [key["name"] for key in runs["grouping"]] == ["replay.value", "optimizer.lr.value"]
    ids = [path.stem.removeprefix("run-") for path in Path("grid").glob("*/wandb/off*/*.wandb")]
    [only] = runs["filters"]["filters"]
    assert (only["key"]["name"], only["op"], sorted(only["value"])) == ("name", "IN", sorted(ids))

    logged, panels = logged_offline(results[-1]), json.dumps(section["panelBankConfig"])
    metrics = set(re.findall(r'"(?:summary:)?(\w+/\w+)"', panels))
    assert {"final/return", "eval/return_low", "train/return", "learner/beta"} <= metrics
    assert metrics | set(re.findall(r'"xAxis": "(\w+)"', panels)) <= set(logged["summary"])
    settings = set(re.findall(r'"config:([\w.]+)\.value"', panels))
    assert {"replay", "optimizer.lr"} == settings <= set(logged["config"])

    rlx.run([*short, "logger=none", "hydra.run.dir=unlogged"], quiet=True)
    assert main(["dashboard", "unlogged"]) == 2
    assert "No run in unlogged was logged" in capsys.readouterr().err
