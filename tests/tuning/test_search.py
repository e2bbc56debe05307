import shlex
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import yaml

import rlx
from rlx.cli import main
from rlx.experiment.checks import check_jobs
from rlx.experiment.jobs import compose_jobs
from rlx.training.group import Group
from rlx.tuning.search import run_search
from rlx.tuning.study import Study
from rlx.tuning.sweep_file import read_sweep
from rlx.tuning.winner import write_experiment
from tests.sweeping import DIAL, process_environment, summaries

pytestmark = pytest.mark.usefixtures("scratch_folder")
PAY, X = "env.kwargs.pay", "env.kwargs.x"
HYPERBAND = {"type": "hyperband", "min_iter": 1, "eta": 3}


def sweep_file(parameters, *overrides, method="grid", **more):
    command = ["${program}", *DIAL, "workers=1", *overrides, "${args_no_hyphens}"]
    content = {"method": method, "parameters": parameters, "command": command, **more}
    Path("sweep.yaml").write_text(yaml.safe_dump(content))
    return Path("sweep.yaml")


def search(*arguments, top=1, **options):
    return run_search(read_sweep(sweep_file(*arguments, **options)), "test", None, top, 2)


def test_the_score_reported_is_from_fresh_seeds_and_the_winners_file_gives_it_again(capsys):
    parameters = {PAY: {"values": [0, 10, 20]}, "target": {"values": ["max", "double"]}}
    path = sweep_file(parameters, "env.kwargs.noise=1", "seed=1000", "seeds=2")
    options = ["--top", "3", "--fresh-seeds", "4"]
    assert main(["tune", str(path), "workers=2", "hydra.sweep.dir=search", *options]) == 0

    trials, again = summaries("search/trials").values(), summaries("search/confirmation").values()
    assert len({(t.config["env"]["kwargs"]["pay"], t.choices["target"]) for t in trials}) == 6
    assert {tuple(trial.seeds) for trial in trials} == {(1000, 1001)}
    assert [run.seeds for run in again] == [[1002, 1003, 1004, 1005]] * 3
    assert sorted(run.config["env"]["kwargs"]["pay"] for run in again) == [10, 20, 20]

    shown = capsys.readouterr().out
    _, _, config_dir, experiment = shlex.split(shown.split("Run it: ")[1].splitlines()[0])
    rerun = rlx.run([experiment, "logger=none", "workers=1"], config_dir, quiet=True)
    assert rerun.eval_returns == max((run.eval_returns for run in again), key=np.mean)
    assert str(rerun.score) in shown.split("settings\n")[1].splitlines()[0]
    assert rerun.score.value != max(np.mean(trial.eval_returns) for trial in trials)


def test_a_searchs_report_ranks_as_the_search_does(capsys):
    metric = {"name": "final/return_high", "goal": "minimize"}
    path = sweep_file({PAY: {"values": [0, 10]}}, "seeds=2", "hydra.sweep.dir=s", metric=metric)
    assert main(["tune", str(path), "--fresh-seeds", "2"]) == 0
    assert "eval/return</code>, lowest first" in Path("s/report/index.html").read_text()


def test_pruning_saves_steps_and_keeps_the_winner():
    parameters = {PAY: {"values": list(range(12))}}
    found = search(parameters, early_terminate=HYPERBAND)
    assert found.finalists[0].trial.overrides == (f"{PAY}=11",)
    assert sum(trial.steps for trial in found.trials) <= 12 * 20 / 2
    pruned = [run for run in summaries(found.home / "trials").values() if run.error == "pruned"]
    assert pruned and {run.steps for run in pruned} <= {2, 6, 18}  # evaluations 1, 3 and 9
    kept = {path.relative_to(found.home).parts[0] for path in found.home.glob("*/*/checkpoints/*")}
    assert kept == {"confirmation"}


def test_diverged_failed_and_invalid_trials_lose_and_the_search_goes_on():
    parameters = {
        "optimizer.lr": {"values": [1e-3, 1e30]},
        "env.kwargs.fault": {"values": ["none", "raise"]},
    }
    learning = ["optimizer=sgd", "agent.learning_starts=2", "agent.batch_size=2", f"{PAY}=5"]
    found = search(parameters, *learning, top=3)
    assert sorted(t.kind for t in found.trials) == ["diverged", "failed", "failed", "finished"]
    assert [t.steps < 20 for t in found.trials if t.kind == "diverged"] == [True]
    assert [f.trial.overrides for f in found.finalists] == [
        ("env.kwargs.fault=none", "optimizer.lr=0.001")
    ]

    budgets = {"trainer.steps": {"values": [4, None]}, "trainer.episodes": {"values": [None, 4]}}
    assert sorted(t.kind for t in search(budgets).trials) == ["failed"] * 2 + ["finished"] * 2


def test_a_finalist_that_diverges_on_a_fresh_seed_is_shown_and_cannot_win(capsys, monkeypatch):
    retire = Group._retire_diverged

    def on_one_seed(group):
        retire(group)
        pay = group.trainer.envs.episode_return[:, 0]
        group.diverged |= (np.array(group.seeds) == 2) & (pay == 9)

    monkeypatch.setattr(Group, "_retire_diverged", on_one_seed)
    path = sweep_file({PAY: {"values": [1, 9]}}, "hydra.sweep.dir=s")
    assert main(["tune", str(path), "--fresh-seeds", "3"]) == 0
    first, second = capsys.readouterr().out.split("settings\n")[1].splitlines()[:2]
    assert first.endswith("pay=1") and second.endswith("pay=9") and " diverged " in second
    assert "1 seed diverged" in Path("s/report/index.html").read_text()


def test_a_metric_can_be_minimised_and_its_target_ends_the_search():
    metric = {"name": "train/return", "goal": "minimize", "target": 0.5}
    found = search({PAY: {"min": 0.0, "max": 1.0}}, method="random", metric=metric)
    *before, last = [trial.score for trial in found.trials]
    assert before and min(before) > 0.5 >= last == found.finalists[0].trial.score


@pytest.mark.parametrize(
    ("parameters", "overrides", "message"),
    [
        ({"target": {"values": ["max", "double", "treble"]}}, [], "no such option"),
        ({"agent.gamma": {"min": 0.9, "max": 1.1}}, [], "agent.gamma=1.09"),
        ({"agent.tau": {"min": 0.1, "max": 0.2}}, [], "would have no effect"),
        ({PAY: {"values": [1, 2]}}, ["seed=0,1"], "a trial is one job"),
        ({PAY: {"values": [1, 2]}}, ["hydra/launcher=slurm"], "one machine"),
    ],
)
def test_bad_values_are_found_before_any_trial(parameters, overrides, message):
    with pytest.raises(rlx.UsageError, match=message):
        search(parameters, *overrides, method="random")
    assert not Path("outputs").exists()


def test_a_killed_search_continues_without_repeating_a_trial():
    path = sweep_file({PAY: {"values": [1, 2, 3, 4]}}, "hydra.sweep.dir=search")
    command = [sys.executable, "-m", "rlx", "tune", path]
    killed = subprocess.run(command, env=process_environment(DIAL_FATAL_PAY="2"))
    assert killed.returncode == -signal.SIGKILL
    statuses = [run.status for run in summaries("search").values()]
    assert statuses == ["finished", "finished", "running"]
    Path("search/trials/0/mark").touch()

    found = run_search(read_sweep(path), "test", top=1, fresh_seeds=2)
    trials = summaries("search/trials").values()
    assert sorted(run.eval_returns for run in trials) == [[1], [2], [3], [4]]
    assert Path("search/trials/0/mark").exists()

    Path(f"search/confirmation/{found.finalists[0].trial.number}/mark").touch()
    again = run_search(read_sweep(path), "test", top=1, fresh_seeds=2)
    assert again.finalists == found.finalists and len(list(Path("search").rglob("mark"))) == 2
    with pytest.raises(rlx.UsageError, match="overrides have changed"):
        run_search(read_sweep(path, ["agent.gamma=0.5"]), "test")


def explore(folder, sweep, trials, score=lambda overrides: 0.0):
    """The overrides that a study proposes, each of which is told its score."""
    Path(folder).mkdir(exist_ok=True)
    proposed = []
    with closing(Study(Path(folder), sweep, seed=0)) as study:
        while len(proposed) < trials and (proposal := study.propose()):
            study.tell(proposal[0], "finished", score(proposal[1]), 0)
            proposed.append(proposal[1])
    return proposed


@pytest.mark.parametrize("method", ["random", "bayes"])
def test_a_small_space_is_exhausted_with_no_repeat_across_a_restart(method):
    parameters = {"a": {"min": 1, "max": 4}, "b": {"values": ["x", "y", "z"]}}
    sweep = read_sweep(sweep_file(parameters, method=method))
    proposed = explore("a?b %c", sweep, 5) + explore("a?b %c", sweep, 99)
    assert sorted(proposed) == [(f"a={a}", f"b={b}") for a in range(1, 5) for b in "xyz"]
    assert Path("a?b %c/study.db").is_file()


def test_bayesian_search_closes_in_on_the_best_value_and_resumes_where_it_was():
    def distance(overrides):
        return abs(float(overrides[0].removeprefix(f"{X}=")) - 0.7)

    def score(overrides):
        return -distance(overrides)

    sweep = read_sweep(sweep_file({X: {"min": 0.0, "max": 1.0}}, method="bayes"))
    whole = explore("whole", sweep, 40, score)
    assert np.median([distance(point) for point in whole[20:]]) < 0.15  # 0.25 by chance
    assert explore("parts", sweep, 6, score) + explore("parts", sweep, 6, score) == whole[:12]


def test_the_trials_that_a_model_is_first_built_from_are_not_pruned():
    path = sweep_file({X: {"min": 0.0, "max": 1.0}}, method="bayes", early_terminate=HYPERBAND)
    verdicts = []
    with closing(Study(Path(), read_sweep(path), seed=0)) as study:
        for early_score in (*range(0, -11, -1), -1.5):
            number, _ = study.propose()
            verdicts.append(study.should_prune(number, 1, early_score))
            study.tell(number, "pruned" if verdicts[-1] else "finished", early_score, 0)
    assert verdicts == [False] * 10 + [True, False]  # the last is third of twelve


@pytest.mark.parametrize(
    "overrides",
    [
        "agent=per_dqn replay=rank optimizer.lr=0.1 value.hidden=[8] trainer.episodes=3",
        "experiment=base target=double +optimizer.eps=1e-4 ~optimizer.lr.shape",
        "env=gym env.id=FrozenLake-v1 env.kwargs.map_name='8x8' exploration.epsilon.end=0.2",
    ],
)
def test_an_experiment_file_composes_to_the_job_that_it_was_written_from(overrides):
    conf = Path("conf")
    (conf / "experiment").mkdir(parents=True)
    (conf / "experiment/base.yaml").write_text(
        "# @package _global_\ndefaults: [override /env: acrobot]\nseeds: 3\n"
        "hydra: {sweeper: {params: {target: 'max,double'}}}"
    )
    [job] = compose_jobs(overrides.split(), conf)
    _, command = write_experiment(job, conf, "winner", "A note.")
    [original], [copy] = check_jobs([job]), check_jobs(compose_jobs(command[3:], conf))
    assert copy.job.config == original.job.config
