import pytest

import rlx
from rlx.analysis.comparison import Comparison


def labels(folder):
    return [(variant.env, variant.label) for variant in Comparison([folder]).variants]


def test_labels_leave_out_what_follows_from_a_choice_or_an_env(write_run, tmp_path):
    for env, lr in (("cartpole", 0.1), ("acrobot", 0.3)):
        write_run(f"agent=dqn env={env} replay=uniform", implied={"optimizer.lr": lr})
        implied = {"optimizer.lr": lr / 4, "replay.alpha": 0.6}
        write_run(f"agent=dqn env={env} replay=prioritized", implied=implied)
    assert labels(tmp_path) == [
        (env, f"replay={option}")
        for env in ("cartpole", "acrobot")
        for option in ("uniform", "prioritized")
    ]


def test_a_budget_set_for_each_env_is_no_factor(write_run, tmp_path):
    for env in ("env=cartpole trainer.steps=10", "env=acrobot trainer.steps=99"):
        write_run(f"{env} target=max")
        write_run(f"{env} target=double")
    assert Comparison([tmp_path]).labels == ["target=max", "target=double"]


def test_a_default_shows_its_value_unless_envs_differ_in_it(write_run, tmp_path):
    write_run("")
    write_run("optimizer.lr=0.5")
    assert Comparison([tmp_path]).labels == ["optimizer.lr=0.1", "optimizer.lr=0.5"]
    write_run("env=acrobot", implied={"optimizer.lr": 0.2})
    assert Comparison([tmp_path]).labels == ["optimizer.lr=default", "optimizer.lr=0.5"]


def test_an_edited_default_still_tells_runs_apart(write_run, tmp_path):
    write_run(implied={"agent.gamma": 0.9})
    write_run(implied={"agent.gamma": 0.9000001})
    assert Comparison([tmp_path]).labels == ["agent.gamma=0.9", "agent.gamma=0.9000001"]


def test_values_that_print_alike_stay_apart(write_run, tmp_path):
    write_run(implied={"agent.x": 1})
    write_run(implied={"agent.x": "1"})
    assert len(Comparison([tmp_path]).labels) == 2


def test_env_settings_make_another_env(write_run, tmp_path):
    write_run("env.max_steps=200")
    write_run("env.max_steps=500")
    write_run("env=gym env.id=Taxi-v4")
    envs = ["cartpole env.max_steps=200", "cartpole env.max_steps=500", "Taxi-v4"]
    assert labels(tmp_path) == [(env, "agent=dqn") for env in envs]


def test_seeds_merge_across_jobs_and_count_once(write_run, tmp_path):
    first = write_run("seeds=3", [0, 1, 2])
    write_run("seed=2 workers=2", [2, 3], seed=2, implied={"trainer.eval_every": 7})
    write_run("seed=9 logger=none", [9], seed=9)
    comparison = Comparison([tmp_path, first, tmp_path / "1" / ".." / "0"])
    [entry] = comparison.entries
    assert entry.final.by_seed == {0: 0, 1: 1, 2: 2, 3: 3, 9: 9}
    assert entry.variant.commands == ["rlx seed=0 seeds=4", "rlx seed=9 seeds=1"]
    assert comparison.notices == ["1 repeat of a seed: the first counts."]


def test_a_repeat_with_another_score_is_pointed_out(write_run, tmp_path):
    write_run(scores=[1, 2])
    write_run(scores=[1, 5])
    assert "1 gave another score" in Comparison([tmp_path]).notices[0]


@pytest.mark.parametrize("name", ["rlx", "my_env", "data.csv"])
def test_other_code_or_data_is_never_merged(write_run, tmp_path, name):
    write_run(sources={"rlx": "aaaa", name: "aaaa"})
    write_run(seed=3, sources={"rlx": "aaaa", name: "bbbb"})
    comparison = Comparison([tmp_path])
    assert comparison.labels == [f"source:{name}=aaaa", f"source:{name}=bbbb"]
    assert f"different versions of {name}" in comparison.notices[0]


def test_a_finished_rerun_replaces_a_failure(write_run, tmp_path):
    write_run(status="failed", eval_returns=[], steps=10**6)
    write_run(scores=[7, 8])
    [entry] = Comparison([tmp_path]).entries
    assert entry.final.by_seed == {0: 7, 1: 8}
    assert entry.notes == ["1 seed failed", "too few seeds for an interval"]


def test_a_search_is_judged_by_its_confirmation_runs(write_run, tmp_path):
    write_run(scores=[99], seed=1000, folder="trials")
    write_run(scores=[1], folder="confirmation")
    assert rlx.load_runs(tmp_path)["final"].tolist() == [1]
    assert "trials" in rlx.load_runs(tmp_path).attrs["notices"][0]
    assert rlx.load_runs(tmp_path / "trials")["final"].tolist() == [99]


def test_a_preset_and_its_spelled_out_form_are_one_variant(train, tmp_path):
    short = ("trainer.steps=50", "trainer.eval_episodes=1")
    train("agent=double_dqn", *short)
    train("target=double", "seed=1", *short)
    train("replay=prioritized", *short)
    merged, other = Comparison([tmp_path]).variants
    assert (list(merged.seeds), list(other.seeds)) == ([0, 1], [0])
    again = train(*merged.commands[0].split()[1:])
    assert again.eval_returns == [run.summary.eval_returns[0] for run in merged.runs]
