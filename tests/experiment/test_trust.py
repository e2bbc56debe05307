"""A stranger's run directory runs none of their code unless it is trusted."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

import rlx
from rlx.cli import main
from rlx.experiment.catalog import catalog
from rlx.experiment.jobs import compose_jobs
from rlx.experiment.trust import outside_code
from rlx.spaces import Afterstates
from rlx.tracking.policy_file import load_policies, save_policies
from tests.sweeping import process_environment

COMMANDS = [
    ["eval"],
    ["export"],
    ["resume", "trainer.steps=20"],
    ["collect", "-o", "out.csv", "--policy"],
]


@pytest.fixture
def theirs(train, tmp_path, monkeypatch):
    """A run, beside a module that leaves a mark when it is imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("stranger.py").write_text("open('ran', 'w').close()\nThing = None")
    yield lambda *more: train("trainer.steps=10", "trainer.eval_episodes=1", *more).directory
    sys.modules.pop("stranger", None)


def command(words, directory):
    return main(
        [words[0], str(directory), *words[1:]]
        if words[0] != "collect"
        else [*words, str(directory)]
    )


def edit(directory, group, settings):
    summary = json.loads((directory / "summary.json").read_text())
    summary["config"][group] |= settings
    (directory / "summary.json").write_text(json.dumps(summary))


@pytest.mark.parametrize(
    ("group", "settings"),
    [
        ("value", {"_target_": "stranger.Thing"}),
        ("value", {"hidden": {"_target_": "stranger.Thing"}}),
        ("value", {"hidden": {"_target_": "rlx.importing.locate", "key": "", "path": "stranger"}}),
        ("value", {"hidden": {"_target_": "rlx.envs.gym.GymTask", "_args_": ["stranger:A-v0"]}}),
        ("value", {"_target_": "rlx.cli.sys.exit"}),
        ("value", {"_target_": "auto"}),
        ("value", {"hidden": {"_target_": "sklearn.pipeline.Pipeline", "memory": "pickles"}}),
        ("optimizer", {"_target_": "stranger.Thing"}),
        ("optimizer", {"name": "stranger.Thing"}),
        ("env", {"id": "stranger:Thing-v0"}),
        ("env", {"id": None, "factory": "stranger:Thing"}),
        ("env", {"wrappers": ["stranger.Thing"]}),
        ("env", {"wrappers": [{"_target_": "gymnasium.wrappers.RecordVideo"}]}),
    ],
)
def test_outside_code_is_refused_by_every_command(theirs, capsys, group, settings):
    directory = theirs("env=gym", "env.id=CartPole-v1")
    edit(directory, group, settings)
    for words in COMMANDS:
        assert command(words, directory) == 2
        assert "add --trust" in capsys.readouterr().err
    if group == "env":
        assert rlx.load(directory).act([0, 0, 0, 0]) in (0, 1)
    else:
        with pytest.raises(rlx.UsageError, match="trust=True"):
            rlx.load(directory)
    assert not Path("ran").exists()


def test_trust_runs_it(theirs):
    directory = theirs()
    edit(directory, "value", {"_target_": "stranger.Thing"})
    assert main(["eval", str(directory), "--trust"]) == 2  # Thing is no class
    assert Path("ran").exists()


def test_a_policy_file_cannot_name_a_function(theirs):
    directory = theirs("agent=q_learning", "env=tic_tac_toe", "value.actions=afterstates")
    assert rlx.load(directory).act([0] * 9) in range(9)
    spaces, policies = load_policies(directory, [0])
    forged = Afterstates("stranger.Thing", spaces.afterstates.fields)
    save_policies(directory, type(spaces)(spaces.fields, spaces.actions, forged), policies)
    with pytest.raises(rlx.UsageError, match=r"stranger\.Thing"):
        rlx.load(directory)
    assert not Path("ran").exists()


def test_resume_writes_through_no_link_and_to_no_folder_outside(theirs, tmp_path):
    directory = theirs()
    (tmp_path / "mine").write_text("precious")
    (directory / "summary.json.part").symlink_to(tmp_path / "mine")
    with pytest.raises(rlx.UsageError, match="is a link"):
        rlx.resume(directory, "trainer.steps=20")
    assert (tmp_path / "mine").read_text() == "precious"

    grid = rlx.run("-m trainer.steps=10 logger=none workers=1", report=False)[0].directory.parent
    listing = grid / ".hydra/jobs.json"
    [job] = msgspec.json.decode(listing.read_bytes())
    listing.write_bytes(msgspec.json.encode([job | {"folder": "../elsewhere"}]))
    with pytest.raises(rlx.UsageError, match="outside"):
        rlx.resume(grid)

    listing.write_bytes(msgspec.json.encode([job]))
    (grid / ".hydra/jobs.json.part").symlink_to(tmp_path / "mine")
    with pytest.raises(rlx.UsageError, match="is a link"):
        rlx.resume(grid, "trainer.steps=20")
    rlx.resume(grid, "trainer.steps=20", trust=True, report=False)
    assert (tmp_path / "mine").read_text() == "precious"


@pytest.mark.parametrize("words", [["sync"], ["eval", "--pictures"], ["export"]])
def test_no_other_command_sends_or_overwrites_what_a_link_leads_to(theirs, capsys, words):
    directory = theirs()
    (directory / "pictures").symlink_to(Path.cwd())
    assert command(words, directory) == 2
    assert "is a link" in capsys.readouterr().err


@pytest.mark.parametrize("words", [["resume", "trainer.steps=20"], ["eval", "--episodes=2"]])
def test_no_worker_imports_from_a_strangers_working_folder(theirs, words):
    in_processes = ["env=gym", "env.id=CartPole-v1", "env.num_envs=2", "+env.processes=true"]
    directory = theirs(*in_processes)
    Path("stranger.py").rename("loky.py")
    # As for the installed `rlx` program, the first process does not look in that folder.
    program = [sys.executable, "-P", "-m", "rlx", words[0], str(directory), *words[1:]]
    done = subprocess.run(program, env=process_environment(), timeout=300)
    assert not Path("ran").exists() and done.returncode == 0


def test_no_shipped_agent_or_env_needs_trust():
    envs = [name for name in catalog()["env"] if name != "custom"]
    for agent, env in itertools.zip_longest(catalog()["agent"], envs):
        agent, env = agent or "dqn", env or "cartpole"
        config = compose_jobs([f"agent={agent}", f"env={env}"])[0].config
        assert outside_code(config) in ([], ["???"]), (agent, env)
