import math

import numpy as np
import pytest

import rlx
from rlx.analysis.comparison import Comparison
from rlx.analysis.curves import History

approx = pytest.approx

# seed, episode, step, return, length
EPISODES = [
    (0, 1, 20, 1, 20),
    (1, 1, 50, 4, 50),
    (0, 2, 80, 6, 60),
    (1, 2, 90, 8, 40),
    (1, 3, 100, 0, 10),
]
BY_EPISODES = {"trainer.steps": None, "trainer.episodes": 3}
BY_ITERATIONS = {"trainer.steps": None, "trainer.iterations": 1000}


def history(folder):
    return History(Comparison([folder]).variants[0].seeds)


def test_an_episode_counts_for_the_steps_that_it_took(write_run):
    run = write_run(scores=[0, 0], episodes=EPISODES)
    assert history(run).areas("train/return") == approx({0: 0.2 + 4.8, 1: 2 + 3.2})
    grid, values = history(run).curves("train/return", "steps")
    assert values[:, np.searchsorted(grid, [10, 60, 100])] == approx(
        np.array([[1, 6, 6], [4, 8, 0]])
    )


def test_off_the_budgets_axis_a_curve_ends_with_its_shortest_seed(write_run):
    run = write_run(scores=[0, 0], episodes=EPISODES)
    grid, values = history(run).curves("train/return", "episodes")
    assert (grid.tolist(), values.tolist()) == ([1, 2], [[1, 6], [4, 8]])


def test_a_diverged_seed_stays_in_the_curve(write_run):
    run = write_run(scores=[0, 0], episodes=EPISODES, implied=BY_EPISODES, diverged={0: 80})
    assert history(run).curves("train/return", "episodes")[1].tolist() == [[1, 6, 6], [4, 8, 0]]
    assert history(run).areas("train/return") == approx({0: 13 / 3, 1: 4})
    assert history(run).curves("train/return", "steps")[0][-1] == 100


def test_time_is_shared_among_a_runs_seeds(write_run):
    run = write_run(scores=[0, 0], episodes=EPISODES, timing=[(50, 0, 2.0), (100, 0, 10.0)])
    assert history(run).traces("train/return", "time")[1].x == approx([1, 4.2, 5])


def test_with_no_evaluation_the_last_tenth_of_training_is_the_score(write_run):
    rows = [(0, n, 5 * n, n, 5) for n in range(1, 21)]
    comparison = Comparison([write_run(scores=[0], eval_returns=[], episodes=rows)])
    assert comparison.metric == "train/return"
    assert comparison.entries[0].final.by_seed == approx({0: 19.5})


def test_a_run_with_no_env_is_scored_by_what_it_measured(write_run, tmp_path):
    for name, errors in (("slow", [8, 6, 4]), ("fast", [8, 2]), ("unstable", [8, math.inf])):
        write_run(
            f"agent={name}",
            seeds=[0],
            eval_returns=[],
            choices={"agent": name},
            config={"agent": {"name": name}, "trainer": {"iterations": 1000}},
            diagnostics=[(0, 0, n, "q_rmse", error) for n, error in enumerate(errors, 1)],
        )
    results = rlx.load_runs(tmp_path, "results")
    assert results["variant"].tolist() == ["agent=fast", "agent=slow", "agent=unstable"]
    assert results["final_mean"].tolist() == [2, 4, math.inf]
    assert results["area_mean"].tolist() == [5, 6, math.inf]
    assert set(results["env"]) == {"logged data"}


def test_iterations_after_play_have_an_axis_of_their_own(write_run):
    rows = [(0, 50, 0, 0, 9, 0, 1, 0), (0, 100, 1, 0, 2, 0, 1, 0), (0, 100, 3, 1, 4, 0, 1, 0)]
    run = write_run(scores=[4], evaluations=[(*row, 1) for row in rows], implied=BY_ITERATIONS)
    assert history(run).traces("eval/return", "steps")[0].y.tolist() == [9]
    assert Comparison([run]).entries[0].area.by_seed == {0: 3}


def test_a_half_written_line_is_left_out(write_run):
    run = write_run(scores=[0, 0], episodes=EPISODES, status="running", eval_returns=[])
    with (run / "episodes.csv").open("a") as file:
        file.write("0,3,95,7,1")  # of a length of 15
    frame = rlx.load_runs(run, "episodes")
    assert frame["return"].tolist() == [row[3] for row in sorted(EPISODES)]
    assert set(frame["status"]) == {"running"}


@pytest.mark.parametrize(
    "text",
    [
        "seed,episode,step,return,length\n0,1,40,1.5,40\n0,2,100,4,60",
        "\ufeffseed;episode;step;return;length\r\n0;1;40;1,5;40\r\n0;2;100;4;60\r\n;;;;\r\n",
        '"Return","seed","episode","step","length","note"\n4,0,2,100,60,best\n1.5,0,1,40,40,\n',
    ],
    ids=["no last line break", "semicolons", "sorted and annotated"],
)
def test_a_table_that_a_spreadsheet_saved_gives_the_same_area(write_run, text):
    run = write_run(scores=[0])
    (run / "episodes.csv").write_bytes(text.encode())
    assert rlx.load_runs(run)["area"].tolist() == [0.4 * 1.5 + 0.6 * 4]


@pytest.mark.parametrize("step", ["?", "1.000", "1,000"])
def test_a_damaged_table_is_named(write_run, step):
    run = write_run(episodes=[(0, 1, step, 1, 1)])
    with pytest.raises(rlx.UsageError, match=r"episodes.csv is damaged"):
        rlx.load_runs(run)


def test_estimates_stand_in_for_returns_and_are_called_so(write_run):
    run = write_run(eval_returns=[], estimates={"fqe_return": [4.0, None, 6.0]})
    comparison = Comparison([run])
    assert comparison.entries[0].final.by_seed == {0: 4, 2: 6}
    assert "1 seed without estimate/fqe_return" in comparison.entries[0].notes
    assert "No policy was played" in comparison.notices[0]
