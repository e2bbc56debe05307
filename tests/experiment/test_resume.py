"""A resumed run is the run that never stopped."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import rlx
from rlx.analysis.discovery import find_runs
from rlx.cli import main
from rlx.tracking.summary import Summary
from rlx.training import course
from rlx.training.group import Group
from rlx.training.workers import Workers
from tests.resuming import assert_same_run, cut_off, policies
from tests.support import assert_same_state, read_rows
from tests.sweeping import DIAL, eventually, process_environment, summaries

pytestmark = pytest.mark.usefixtures("scratch_folder")
STEPS = "trainer.steps=400 trainer.log_every=50 trainer.eval_every=100 trainer.checkpoint_every=73"
STEPS += " trainer.eval_episodes=2 seeds=2"
DQN = f"{STEPS} agent.learning_starts=40 agent.train_every=2 agent.target_every=70"
SWEEPS = "trainer.checkpoint_every=2 trainer.eval_episodes=2 seeds=2"


def broken(train, overrides, step=250, iteration=0):
    """The directory of a run that was cut off there."""
    before = set(Path.cwd().glob("run*"))
    with cut_off(lambda progress: progress.step >= step and progress.iteration >= iteration):
        train(*overrides.split(), quiet=True)
    [directory] = set(Path.cwd().glob("run*")) - before
    return directory


@pytest.mark.parametrize(
    "overrides",
    [
        f"{DQN} agent=per_dqn replay.eviction=error replay.capacity=100",
        f"{DQN} agent=rainbow value.hidden=[16]",
        f"{DQN} value.hidden=[16] optimizer=rmsprop",
        f"{DQN} env=lunar_lander replay=rank workers=2",
        f"{DQN} env=lunar_lander env.num_envs=2 +env.processes=true",
        f"{DQN} value.backend=torch value.noisy=true exploration=boltzmann env.num_envs=2",
        f"{DQN} value=module value._target_=tests.modules.Regularised device=cpu",
        f"{DQN} replay=trajectory env=gym env.id=Taxi-v4 env.max_steps=40 value=mlp",
        f"{STEPS} agent=sarsa_lambda env=mountain_car",
        f"{STEPS} agent=q_lambda env=cliff_walking env.max_steps=60",
        f"{STEPS} agent=true_online_sarsa env=gym env.id=CartPole-v1 features=fourier"
        " features.low=[-3,-3,-1,-3] features.high=[3,3,1,3]",
        f"{STEPS} agent=sarsa agent.n_step=4 value=mlp",
        f"{STEPS} agent=double_q_learning env=blackjack",
        f"{STEPS} agent=monte_carlo env=frozen_lake",
        f"{STEPS} agent=dyna_q env=dyna_maze env.max_steps=60",
        f"{STEPS} agent=td_lambda env=baird features=baird",
        f"{STEPS} agent=lspi trainer.iterations=3",
        f"{STEPS} agent=nfq trainer.iterations=2 agent.fit_every=150 value.epochs=3",
        STEPS.replace("steps=400", "episodes=25") + " agent=q_learning",
    ],
)
def test_a_run_cut_off_while_it_interacts(train, overrides):
    directory = broken(train, overrides)
    resumed = rlx.resume(directory, trust=True, quiet=True)
    [resume] = resumed.summary.resumes
    assert resumed.summary.status == "finished" and resume.steps > 0 and not resume.truncated
    assert_same_run(resumed, train(*overrides.split(), "trainer.checkpoint_every=0", quiet=True))


@pytest.mark.parametrize(
    "overrides",
    [
        f"{SWEEPS} agent=value_iteration env=frozen_lake",
        f"{SWEEPS} agent=policy_iteration env=frozen_lake",
        f"{SWEEPS} agent=fqi trainer.steps=20 trainer.iterations=5 value.n_estimators=2",
        f"{SWEEPS} agent=nfq trainer.steps=20 trainer.iterations=5 value.epochs=3",
    ],
)
def test_a_run_cut_off_while_it_iterates(train, overrides):
    resumed = rlx.resume(broken(train, overrides, step=0, iteration=3), quiet=True)
    assert len(resumed.summary.resumes) == 1
    assert_same_run(resumed, train(*overrides.split(), quiet=True))


def test_heartbeats_within_training_and_evaluation_change_nothing(train, monkeypatch):
    overrides = f"{DQN} agent=per_dqn value.hidden=[200,200] workers=1".split()  # two groups
    whole = train(*overrides, quiet=True)
    monkeypatch.setattr(course, "_SECONDS_BETWEEN_HEARTBEATS", 1e-3)
    assert_same_run(train(*overrides, quiet=True), whole)


@pytest.mark.parametrize(
    "overrides",
    [
        f"{DQN} agent=rainbow value.hidden=[16]",
        f"{DQN} agent=per_dqn env=gym env.id=CartPole-v1 env.num_envs=3",
        f"{STEPS} agent=sarsa_lambda env=mountain_car",
        f"{STEPS} agent=sarsa agent.n_step=4 value=mlp",
        f"{STEPS} agent=lspi trainer.iterations=3 agent.fit_every=150",
    ],
)
def test_a_checkpoint_in_the_middle_of_an_evaluation_changes_nothing(train, monkeypatch, overrides):
    whole = train(*overrides.split(), "trainer.checkpoint_every=0", quiet=True)
    play = Group._play

    def play_after_preparing(self, *arguments):
        self.prepare_to_save()
        return play(self, *arguments)

    monkeypatch.setattr(Group, "_play", play_after_preparing)
    assert_same_run(train(*overrides.split(), quiet=True), whole)


def test_a_run_that_is_stopped_again_in_one_evaluation_says_so(train, monkeypatch, capsys):
    work = Workers.work

    def interrupted_at_the_end(self, pause, seconds):
        if pause.unit != "final":
            return work(self, pause, seconds)
        signal.raise_signal(signal.SIGINT)
        return False, 0.0

    monkeypatch.setattr(Workers, "work", interrupted_at_the_end)
    run = train("trainer.steps=10", "trainer.eval_every=0")
    assert run.summary.status == "interrupted" and "No headway" not in capsys.readouterr().err
    rlx.resume(run)
    assert "No headway" in capsys.readouterr().err


def test_an_extended_run_equals_a_longer_one_with_the_same_schedules(train):
    overrides = [*DQN.split(), "exploration.epsilon.steps=300", "env=gym", "env.id=CartPole-v1"]
    short, long = train(*overrides), train(*overrides, "trainer.steps=650")
    extended = rlx.resume(short, "trainer.steps=650")
    assert read_rows(extended, "episodes") == read_rows(long, "episodes")
    assert read_rows(extended, "diagnostics") == read_rows(long, "diagnostics")
    assert_same_state(policies(extended), policies(long))
    assert [row["step"] for row in read_rows(extended, "evaluations", final=1)] == ["650"] * 2
    assert extended.summary.steps == 1300 and "trainer.steps=650" in extended.summary.overrides
    assert len(list(Path(extended, "checkpoints").iterdir())) == 1


@pytest.mark.parametrize(
    ("budget", "change", "message"),
    [
        ("trainer.steps=20", "trainer.steps=10", "can only grow"),
        ("trainer.steps=20", "optimizer.lr=0.1", "optimizer.lr cannot change"),
        ("trainer.steps=20", "trainer.iterations=5", "Extend this run by trainer.steps"),
        ("trainer.episodes=2", "trainer.steps=90", "cannot be extended"),
        ("trainer.steps=20 trainer.checkpoint_every=0", "trainer.steps=90", "no checkpoint"),
    ],
)
def test_a_refused_change_leaves_the_run_as_it_was(train, budget, change, message):
    run = train(*budget.split(), quiet=True)
    with pytest.raises(rlx.UsageError, match=message):
        rlx.resume(run, change)
    assert Summary.read(run.directory) == run.summary
    assert rlx.resume(run, quiet=True).summary == run.summary


def test_an_episode_that_cannot_be_restored_is_a_truncation_and_no_score(train, capsys):
    overrides = f"{STEPS} agent=q_learning env=custom env.factory=tests.resuming:Unseeded"
    overrides += " value=linear features=tile agent.gamma=0.5 optimizer.lr=1"
    resumed = rlx.resume(broken(train, overrides), trust=True)
    assert resumed.summary.resumes[0].truncated == [0, 1]
    assert "could not be restored" in capsys.readouterr().err
    rows = read_rows(resumed, "episodes", seed=0)
    assert {row["length"] for row in rows} == {"50"}
    # The checkpoint at step 219 held step 220 unobserved, and the new episode begins there.
    assert [int(row["step"]) for row in rows] == [50, 100, 150, 200, 270, 320, 370]


def test_an_atari_run_keeps_what_it_has_learned_and_begins_a_new_game(train):
    overrides = "env=atari value=cnn_efficient replay.capacity=40 agent.learning_starts=20"
    overrides += " env.max_steps=25 trainer.steps=90 trainer.checkpoint_every=35 agent.batch_size=2"
    overrides += " trainer.eval_episodes=0 device=cpu"
    resumed = rlx.resume(broken(train, overrides, step=50), quiet=True)
    assert [(r.steps, r.truncated) for r in resumed.summary.resumes] == [(35, [0])]
    assert [int(row["step"]) for row in read_rows(resumed, "episodes")] == [25, 61, 86]
    assert resumed.summary.updates == len(range(20, 91, 4))


@pytest.mark.parametrize("name", ["run.zip", "seed-0.zip"])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(train, name, capsys):
    directory = broken(train, DQN)
    path = directory / "checkpoints/3" / name
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)
    resumed = rlx.resume(directory, quiet=True)
    assert "checkpoints/3 is damaged" in capsys.readouterr().err
    assert resumed.summary.resumes[0].steps == 2 * 146
    assert_same_run(resumed, train(*DQN.split(), quiet=True))


def test_a_run_with_no_checkpoint_starts_again(train, capsys):
    resumed = rlx.resume(broken(train, DQN, step=50), quiet=True)
    assert "starts again" in capsys.readouterr().err
    assert_same_run(resumed, train(*DQN.split(), quiet=True))


def test_a_table_that_was_saved_again_is_not_cut(train):
    directory = broken(train, DQN)
    table = directory / "episodes.csv"
    edited = table.read_bytes().replace(b"\n", b"\r\n")
    table.write_bytes(edited)
    with pytest.raises(rlx.UsageError, match=r"episodes\.csv has changed"):
        rlx.resume(directory)
    assert table.read_bytes() == edited


def test_a_grid_runs_what_is_unfinished_and_leaves_the_rest(train, capsys):
    grid = [*DQN.split(), "target=max,double", "agent.n_step=1,2", "workers=1"]
    seen = []
    with cut_off(lambda progress: seen.append(progress) or len(seen) == 14):
        train(*grid, quiet=True)
    assert [job.status for job in summaries("run0").values()] == ["finished", "failed"]
    untouched = Path("run0/0/summary.json").stat().st_mtime_ns
    assert main(["resume", "run0"]) == 0
    assert Path("run0/0/summary.json").stat().st_mtime_ns == untouched
    assert "Report: run0/report/index.html" in capsys.readouterr().out
    for number, whole in enumerate(train(*grid, quiet=True)):
        assert_same_run(f"run0/{number}", whole)
    assert [len(job.resumes) for job in summaries("run0").values()] == [0, 1, 0, 0]
    longer = rlx.resume("run0", "trainer.steps=450", quiet=True, report=False)
    assert [result.summary.steps for result in longer] == [900] * 4


def test_a_grids_extension_outlives_a_kill_and_a_report_names_jobs_that_never_started(train):
    grid = "agent=q_learning agent.gamma=0.7,0.8,0.9 trainer.steps=20 workers=1"
    with cut_off(lambda progress: progress.step == 10):
        train(*grid.split(), quiet=True)
    [notice] = find_runs(["run0"]).notices
    assert "2 of the 3 jobs of run0 never started" in notice
    assert "(agent.gamma=0.8; agent.gamma=0.9)" in notice
    rlx.resume("run0", quiet=True, report=False)
    assert not find_runs(["run0"]).notices

    with cut_off(lambda progress: progress.step == 30):
        rlx.resume("run0", "trainer.steps=40", quiet=True, report=False)
    assert [run.summary.steps for run in rlx.resume("run0", quiet=True, report=False)] == [40] * 3


def test_one_credential_is_not_given_to_jobs_that_each_had_their_own(train):
    grid = "agent=q_learning env=custom env.factory=tests.resuming:Remote trainer.steps=5 workers=1"
    grid += " env.kwargs.api_key=key-93aa41c6 env.kwargs.header=h trainer.eval_episodes=0"
    train(*grid.split(), "env.kwargs.url='ws://me:pw@north','ws://me:pw@south'", quiet=True)
    given = "trainer.steps=9 env.kwargs.api_key=key-93aa41c6 env.kwargs.url=ws://me:pw@south"
    with pytest.raises(rlx.UsageError, match="differs between the grid's jobs"):
        rlx.resume("run0", given, trust=True)
    assert rlx.resume("run0/1", given, trust=True, quiet=True).summary.steps == 9


def start(*arguments, **options):
    command = [sys.executable, "-m", "rlx", *arguments]
    return subprocess.Popen(command, env=process_environment(), text=True, **options)


def test_a_run_killed_again_and_again(train):
    overrides = "agent=per_dqn seeds=2 workers=2 trainer.steps=12000 trainer.checkpoint_every=250"
    whole = train(*overrides.split(), quiet=True)
    arguments = [*overrides.split(), "logger=none", "hydra.run.dir=killed"]
    for delay, number in ((0.0, 3), (0.013, 15), (0.029, 30)):
        with start(*arguments) as process:
            eventually(lambda n=number: latest_checkpoint("killed") >= n)
            time.sleep(delay)
            process.kill()
        arguments = ["resume", "killed"]
    assert Summary.read(Path("killed")).status == "running"
    assert_same_run(rlx.resume("killed", "workers=1", quiet=True), whole)


def latest_checkpoint(run):
    names = [path.name for path in Path(run).glob("checkpoints/*")]
    return max((int(name) for name in names if name.isdecimal()), default=0)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_between_log_points_and_leaves_no_worker(stop):
    slow = [*DIAL, "env.kwargs.fault=slow", "seeds=2", "workers=2", "hydra.run.dir=run"]
    slow += ["trainer.steps=1000000", "trainer.log_every=1000000"]
    with start(*slow, stdout=subprocess.PIPE) as process:
        try:
            eventually(Path("slow.pid").exists)
            with pytest.raises(rlx.UsageError, match="Another process is running run"):
                rlx.resume("run", trust=True)
        finally:
            process.send_signal(stop)
        # The pipe closes only when every process that inherited it has gone.
        printed, _ = process.communicate(timeout=120)
    assert process.returncode == 130 and "rlx resume run --trust" in printed
    summary = Summary.read(Path("run"))
    assert summary.status == "interrupted" and 0 < summary.steps < 100_000
    assert latest_checkpoint("run") == 1
