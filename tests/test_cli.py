import re
import signal
import subprocess
import sys
import time

import pytest
import yaml

import rlx
from rlx.cli import COMMANDS, main
from rlx.tracking.summary import Summary
from tests.probes import probe

pytestmark = pytest.mark.usefixtures("scratch_folder")
BAD_INPUT = {
    "agent.gama=0.9": "agent.gama is not a setting.*Did you mean agent.gamma",
    "agent.lr=0.1": "Did you mean optimizer.lr",
    "optimizer.lr=0.1 optimizer.lr.end=0": "optimizer.lr= replaced all of it",
    "trainer=3": "trainer holds several settings",
    "~logger": "logger has no _target_",
    "logger.project=team/name": "put a team in logger.entity",
    "replay.capacity=1e15": "does not fit in memory.*replay.capacity",
    "trainer.eval_max_steps=9": "would have no effect.*env.max_steps",
    "agent=dueling_dqn features=tile": "value.dueling needs a network",
    "target=sarsa": "replayed transitions came from older ones",
    "env.id=Acrobot-v1": "Add env=gym",
    "env.kwargs=3": "env.kwargs=3 is not valid.*mapping",
    "agnet=dqn": "Did you mean agent",
    "agent=double_dnq": "Did you mean double_dqn",
    "replay.alpha=0.5": "replay.alpha is not a setting of replay=uniform",
    "+agent.gama=0.9": "agent.gama is not an argument",
    "+colour=red": "colour would have no effect",
    "agent.tau=0.1": "agent.tau would have no effect.*target_network=soft",
    "agent.target_network=none agent.target_every=5": "agent.target_every would have no effect",
    "trainer.iterations=5": "trainer.iterations would have no effect",
    "agent.gamma=1.5": "agent.gamma=1.5 is not valid.*<= 1",
    "agent.gamma=nan": "agent.gamma=nan is not valid",
    "agent.batch_size=3.5": "agent.batch_size=3.5 is not valid",
    "seeds=0": "seeds=0 is not valid",
    "optimizer.lr=-1": "optimizer.lr=-1 is not valid",
    "exploration.epsilon.end=2": "exploration.epsilon.end is not valid.*<= 1",
    "exploration.epsilon.shape=cubic": "epsilon.shape is not valid.*linear",
    "agent=sarsa agent.n_step=all": "agent.n_step=all is not valid.*integer, or one of: episode",
    "value.prefer=[tree]": r"value.prefer\[0\] is not valid. Choose from: linear, mlp, table",
    "value.hidden=[64,0]": r"value.hidden\[1\] is not valid",
    "value.hidden=64,64": "Add -m",
    "replay.eviction=old": "Choose from: age, error",
    "trainer.steps=10 trainer.episodes=10": "Give only one",
    "replay=trajectory replay.eviction=error": "replay.eviction=error would leave holes",
    "target=double agent.target_network=none": "no second network",
    "value.backend=fused precision=bf16": "value.backend=fused runs Adam.*float32",
    "optimizer._target_=torch.optim.Adamm": "cannot build torch.optim.Adamm",
    "+optimizer.momentum=0.9": "cannot build torch.optim.Adam.*momentum",
    "device=abacus": "device=abacus is not available",
    "value=module": "value._target_ needs a value",
    "value=module value._target_=nowhere.Net": "value._target_=nowhere.Net cannot be imported",
    "value=module value._target_=tests.modules.WrongWidth": r"returns shape \(2, 7\)",
    "env=gym": "env.id needs a value",
    "env=gym env.id=CartPol-v1": "Did you mean: `CartPole`",
    "env=gym env.id=MountainCarContinuous-v0": "discrete actions",
    "env.kwargs.gravity=3": "env.kwargs do not fit CartPole-v1.*gravity",
    "env.wrappers=[gymnasium.wrappers.Nothing]": "env.wrappers=.* cannot be imported",
    "agent.gamma": "Write key=value",
    "evl": "Did you mean eval",
    "--fast": "unrecognized arguments: --fast",
    "list agnt": "Did you mean agent",
    "eval nowhere": "nowhere has no summary.json",
}


@pytest.mark.parametrize("arguments", BAD_INPUT)
def test_bad_input_stops_with_its_cause_and_leaves_nothing(arguments, capsys, tmp_path):
    assert main(arguments.split()) == 2
    lines = [line for line in capsys.readouterr().err.splitlines() if "Compiling" not in line]
    assert len(lines) <= 2 and re.search(BAD_INPUT[arguments], " ".join(lines)), lines
    assert list(tmp_path.iterdir()) == []


def test_a_missing_extra_is_named():
    script = "import sys, rlx.cli; sys.modules['Box2D'] = None; sys.exit(rlx.cli.main())"
    command = [sys.executable, "-c", script, "env=lunar_lander"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1 and 'pip install ".[box2d]"' in done.stderr


def test_help_names_every_command_without_loading_the_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "rlx", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"rlx {name}" in done.stdout for name in COMMANDS) and "per_dqn" in done.stdout
    assert not re.search(r"\| +(numpy|hydra|torch|wandb)\n", done.stderr)


@pytest.mark.parametrize(
    ("arguments", "loaded", "spared"),
    [
        ("agent.gama=1", "hydra", "numpy"),
        ("target=sarsa", "numba", "scipy.linalg|wandb"),
        ("agent=q_learning replay=rank", "numba", "scipy.linalg|wandb"),
        ("trainer.steps=1200", "wandb.sdk", "torch|pandas|matplotlib"),
    ],
)
def test_a_command_loads_only_the_libraries_that_it_needs(arguments, loaded, spared):
    script = "import sys, rlx.cli; rlx.cli.main(); print(*sys.modules)"
    command = [sys.executable, "-c", script, *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    modules = set(done.stdout.splitlines()[-1].split())
    assert loaded in modules and not modules.intersection(spared.split("|"))
    assert "failed" not in done.stderr


OPEN_FILE = """
notes = open("notes.txt", "w")

def Sim():
    notes.write("kept")
    raise SystemExit
"""


def test_a_file_that_a_users_module_leaves_open_is_written_at_exit(tmp_path):
    (tmp_path / "sim.py").write_text(OPEN_FILE)
    subprocess.run([sys.executable, "-m", "rlx", "env=custom", "env.factory=sim:Sim"], check=True)
    assert (tmp_path / "notes.txt").read_text() == "kept"


def test_list_and_cfg(capsys):
    assert main(["list", "replay"]) == 0
    listed = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert listed[0] == "replay" and {"none", "prioritized", "rank", "uniform"} < set(listed)
    assert main(["agent=per_dqn", "--cfg", "job", "replay.alpha=0.3"]) == 0
    assert yaml.safe_load(capsys.readouterr().out)["replay"]["alpha"] == 0.3


def test_the_closing_summary_says_what_to_type_next(capsys):
    assert main([*probe("Corridor"), "trainer.steps=2000", "seeds=2", "logger=none"]) == 0
    out, err = capsys.readouterr()
    assert re.search(r"100% 2,000/2,000 steps, return [\d.]+, ETA", err) and "\r" not in err
    assert "Score: 3 [3, 3] (mean and 95% interval over 2 seeds" in out
    assert main(re.search(r"Next: +rlx (.*)", out)[1].split()) == 0
    assert "Score: 3 [3, 3]" in capsys.readouterr().out


def test_the_closing_summary_owns_up_to_a_cut_evaluation_and_to_no_learning(capsys):
    cut = ["trainer.eval_max_steps=20001", "trainer.eval_episodes=1", "trainer.eval_every=0"]
    assert main([*probe("Endless"), *cut, "trainer.steps=10", "logger=none"]) == 0
    out = capsys.readouterr().out
    assert "Score: 20000 (" in out and "100% of those episodes were cut short" in out
    assert "Nothing was learned: agent.learning_starts is 1,000" in out


def test_an_env_that_truncates_itself_is_not_said_to_be_cut_short(capsys):
    settings = ["env.kwargs.truncate_at=5", "trainer.steps=10", "logger=none"]
    assert main([*probe("Endless"), *settings]) == 0
    assert "cut short" not in capsys.readouterr().out


def test_an_option_that_builds_nothing_replaces_a_presets(capsys):
    assert main(["agent=c51", "head=scalar", "--cfg", "job"]) == 0
    assert "head" not in yaml.safe_load(capsys.readouterr().out)


def test_a_users_files_are_not_overwritten(tmp_path, capsys):
    (tmp_path / "episodes.csv").write_text("mine")
    assert main(["hydra.run.dir=."]) == 2
    assert "episodes.csv could be overwritten" in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("episodes.csv", "mine")
    ]


def test_eval_in_the_real_env_keeps_the_runs_env_settings(capsys):
    settings = ["env.kwargs.sutton_barto_reward=true", "env.max_steps=3", "trainer.steps=10"]
    assert main([*settings, "logger=none", "hydra.run.dir=run"]) == 0
    capsys.readouterr()
    assert main(["eval", "run", "env=gym", "--episodes", "2"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split() == ["0", "0", "3.0", "100%"]


SCRIPT = """
import gymnasium, rlx
from gymnasium.envs.classic_control import CartPoleEnv

class Mine(CartPoleEnv):
    pass

class Doubled(gymnasium.RewardWrapper):
    def reward(self, reward):
        return 2 * reward

gymnasium.register("Mine-v0", "__main__:Mine", max_episode_steps=5)
same = "env=gym env.id=Mine-v0 env.wrappers=[__main__.Doubled] trainer.steps=20 logger=none"
alone = rlx.run(f"{same} seeds=2 workers=2", quiet=True)
grid = rlx.run(f"{same} seed=0,1", quiet=True, report=False)
print(alone.eval_returns, [run.eval_returns for run in grid])
"""


def test_what_a_script_defines_reaches_other_processes():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.stdout == "[5.0, 5.0] [[5.0], [5.0]]\n", done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_keeps_its_policy(tmp_path, stop):
    overrides = ["trainer.steps=1e9", "trainer.log_every=500", "seeds=2", "workers=2"]
    command = [sys.executable, "-m", "rlx", *overrides, "logger=none", "hydra.run.dir=run"]
    with subprocess.Popen(command) as process:
        episodes = tmp_path / "run/episodes.csv"
        while process.poll() is None and not (episodes.exists() and episodes.stat().st_size > 100):
            time.sleep(0.1)
        process.send_signal(stop)
        assert process.wait(timeout=120) == 130
    summary = Summary.read(tmp_path / "run")
    assert (summary.status, summary.eval_returns) == ("interrupted", [])
    assert rlx.load(tmp_path / "run", seed=1).act([0, 0, 0, 0]) in (0, 1)
