import csv
import math
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import rlx
from rlx.analysis.comparison import Comparison
from rlx.analysis.exhibits import exhibits
from rlx.cli import main

approx = pytest.approx
NOISE = np.array([-1, 0, 1])


@np.errstate(over="ignore", invalid="ignore")
def charts(folder, name, **options):
    [exhibit] = [e for e in exhibits(Comparison([folder], **options)) if e.name == f"rlx-{name}"]
    return exhibit.views[0].charts


def values(chart):
    return {row.label: row.estimate.value for row in chart.rows}


def report(*arguments):
    return main(["report", *map(str, arguments), "--no-figures"])


@pytest.fixture
def factorial(write_run, tmp_path):
    """double adds 10 and prioritized 2, and together they add 4 more."""
    means = {"max uniform": 0, "max prioritized": 2, "double uniform": 10, "double prioritized": 16}
    for options, mean in means.items():
        write_run("target={} replay={}".format(*options.split()), mean + NOISE)
    return tmp_path


def test_effects_average_over_the_other_factors(factorial):
    [chart] = charts(factorial, "effects")
    assert values(chart) == approx({"target: max → double": 12, "replay: uniform → prioritized": 4})
    [chart] = charts(factorial, "effects", baseline="replay=uniform target=double")
    assert values(chart)["target: double → max"] == approx(-12)


def test_an_ablation_of_one_part_at_a_time(write_run, tmp_path):
    for overrides, mean in (("", 10), ("target=double", 7), ("replay=rank", 11)):
        write_run(overrides, mean + NOISE)
    [chart] = charts(tmp_path, "effects")
    assert values(chart) == approx({"target: max → double": -3, "replay: uniform → rank": 1})


def test_improvement_is_over_the_chosen_baseline_in_the_chosen_direction(factorial):
    [chart] = charts(factorial, "improvement")
    assert list(values(chart).values()) == approx([8.5 / 9, 1, 1])
    [chart] = charts(
        factorial, "improvement", baseline="target=max replay=prioritized", best="lowest"
    )
    assert list(values(chart).values()) == approx([8.5 / 9, 0, 0])


def test_sensitivity_has_a_line_for_each_other_setting(write_run, tmp_path):
    for target, sign in (("max", 1), ("double", -1)):
        for lr in (0.1, 0.001, 0.01):
            write_run(f"target={target} optimizer.lr={lr}", sign * lr + NOISE)
    [chart] = charts(tmp_path, "sensitivity-optimizer.lr")
    lines = {line.label: line for line in chart.series}
    assert chart.log_x
    assert lines["target=max"].x == lines["target=max"].y == [0.001, 0.01, 0.1]
    assert lines["target=double"].y == [-0.001, -0.01, -0.1]


def test_values_that_crowd_towards_their_top_keep_a_linear_axis(write_run, tmp_path):
    for lam in (0.04, 0.8, 0.9):
        write_run(f"traces.lam={lam}")
    write_run("traces.lam=0.5", status="interrupted", error="pruned", eval_returns=[])
    comparison = Comparison([tmp_path])
    [exhibit] = [e for e in exhibits(comparison) if "sensitivity" in e.name]
    assert not exhibit.views[0].charts[0].log_x
    assert exhibit.caption.endswith("want of a score: 1 variant.")
    assert comparison.entries[-1].notes == ["3 seeds pruned"]


def test_envs_count_equally_whatever_their_scale(write_run, tmp_path):
    write_run("env=a target=max", [0, 0, 500])
    write_run("env=a target=double", [1000, 1000, 1000])
    write_run("env=b target=max", [-1, -1, -1])
    write_run("env=b target=double", [-2, -3, -2])
    write_run("env=b target=partial", [-2, -2, -2])
    means, _, improvement = charts(tmp_path, "aggregates")
    assert values(means) == approx(
        {"target=max": (1 / 6 + 1) / 2, "target=double": (1 + 1 / 3) / 2}
    )
    assert values(improvement) == {"target=double": 0.5}
    line = charts(tmp_path, "profiles")[0].series[0]
    assert np.interp([0, 0.25, 0.75], line.x, line.y) == approx([1, 2 / 3, 1 / 2], abs=1e-5)


def test_atari_games_are_scaled_from_random_play_to_a_human(write_run, tmp_path):
    atari = {"env._target_": "rlx.envs.atari.AtariTask"}
    for game, (random, human) in {"pong": (-20.7, 14.6), "breakout": (1.7, 30.5)}.items():
        for lives, level in (("no", 0.5), ("yes", 3 if game == "breakout" else 1)):
            scores = random + (human - random) * (level + NOISE / 10)
            write_run(f"env=atari env.game={game} env.life_loss={lives}", scores, implied=atari)
    means = charts(tmp_path, "aggregates")[0]
    assert values(means) == approx({"env.life_loss=no": 0.5, "env.life_loss=yes": 2})
    assert charts(tmp_path, "profiles")[0].series[0].x[-1] == approx(3.1)
    results = rlx.load_runs(tmp_path, "results")
    assert results["env"].tolist() == ["pong", "pong", "breakout", "breakout"]
    assert results["human_normalised"].tolist() == approx([1, 0.5, 3, 0.5])

    for lives in ("no", "yes"):  # beside an env with no such scale, the report's own seeds give it
        write_run(f"env=cartpole env.life_loss={lives}")
    assert max(values(charts(tmp_path, "aggregates")[0]).values()) < 1


def test_the_command_writes_every_file(factorial, capsys):
    assert main(["report", str(factorial)]) == 0
    first, *_, last = re.findall(r"^\d +(\S+ \S+) +3 +(\S+ \[.*?\])", capsys.readouterr().out, re.M)
    assert first == ("target=double replay=prioritized", "16.00 [13.52, 18.48]")
    assert last[0] == "target=max replay=uniform"

    output = factorial / "report"
    stored, loaded = pd.read_csv(output / "results.csv"), rlx.load_runs(factorial, "results")
    assert stored["final_mean"].tolist() == [16, 10, 2, 0]
    assert stored["final_mean_low"].tolist() == approx(loaded["final_mean_low"].tolist())
    assert stored["command"][0] == "rlx target=double replay=prioritized seed=0 seeds=3"
    latex = (output / "results.tex").read_text()
    assert "& 3 & $16.00$ & $16.00$ \\\\[-2pt]\n &  & {\\scriptsize $[13.52, 18.48]$}" in latex
    for name in ("final", "improvement", "effects"):
        assert (output / "figures" / f"rlx-{name}.pdf").read_bytes().startswith(b"%PDF")
        with Image.open(output / "figures" / f"rlx-{name}.png") as image:
            assert len(image.getcolors(2**20)) > 100

    (output / "figures" / "mine.png").touch()
    assert report(factorial / "0", "-o", output) == 0
    assert [path.name for path in (output / "figures").iterdir()] == ["mine.png"]


def test_trouble_is_shown_and_never_scored(write_run, tmp_path, capsys):
    write_run("target=a", [1, 2, -90], diverged={2: 40})
    write_run("target=b", [5, 5])
    for status in ("failed", "interrupted", "running"):
        write_run(f"target={status}", status=status, eval_returns=[])
    (write_run("target=c") / "summary.json").write_text('{"format": 1, "sta')
    write_run("target=d trainer.steps=many")
    assert report(tmp_path) == 0
    lines = capsys.readouterr().out.splitlines()
    for label, ending in {
        "target=a": "1 seed diverged",
        "target=b": "too few seeds for an interval",
        "target=failed": "3 seeds failed",
        "target=interrupted": "3 seeds interrupted",
        "target=running": "3 seeds running",
    }.items():
        [line] = [line for line in lines if f" {label} " in line]
        assert line.endswith(ending)
        assert ("[" in line) == (label == "target=a")
    assert any("5/summary.json is damaged" in line for line in lines)
    assert any("6/summary.json is damaged in config.trainer" in line for line in lines)

    seeds = rlx.load_runs([tmp_path]).set_index(["target", "seed"])
    assert seeds.loc["a", 2][["diverged", "final"]].tolist() == [True, -90]
    assert math.isnan(seeds.loc["failed", 0]["final"])


@pytest.mark.filterwarnings("error")
def test_values_that_blow_up_are_ranked_last_and_drawn_as_gaps(write_run, tmp_path):
    for lr, last in ((0.1, 0.5), (1, 1e200), (10, math.inf)):
        errors = ((50, 1), (100, last))
        rows = [(s, step, 0, "v_rmse", e * (1 + s)) for step, e in errors for s in range(3)]
        diverged = {0: 100} if lr == 10 else {}
        write_run(f"optimizer.lr={lr}", eval_returns=[], diagnostics=rows, diverged=diverged)
    assert main(["report", str(tmp_path)]) == 0
    results = pd.read_csv(tmp_path / "report" / "results.csv")
    assert results["final_mean"].tolist() == approx([1, 2e200, math.inf])
    assert results["diverged"].tolist() == [0, 0, 1]
    [line] = charts(tmp_path, "sensitivity-optimizer.lr")[0].series
    assert line.y == approx([1, math.nan, math.nan], nan_ok=True)


def test_names_stay_text_in_the_csv_and_latex(write_run, tmp_path):
    for name in ("=1+1", "<script>", r"\input{x}_$5%"):
        write_run(f"env=@sum agent={name}", [-1, -2, -3])
    assert main(["report", str(tmp_path)]) == 0
    with (tmp_path / "report" / "results.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["agent"] for row in rows[:2]] == ["'=1+1", "<script>"]
    assert (rows[0]["env"], rows[0]["final_mean"]) == ("'@sum", "-2.0")
    latex = (tmp_path / "report" / "results.tex").read_text()
    assert r"agent=\textbackslash{}input\{x\}\_\$5\%" in latex


def test_thousands_of_seeds_make_a_small_page(write_run, tmp_path):
    rows = [(seed, n, 25 * n, seed % 7, 25) for n in range(1, 5) for seed in range(3000)]
    write_run(scores=range(3000), episodes=rows)
    assert report(tmp_path) == 0
    assert (tmp_path / "report" / "index.html").stat().st_size < 60_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--baseline", "target=max"], "fits 2 variants"),
        (["--baseline", "target=nope"], "fits no variant"),
        (["--metric", "train/retrun"], "No finished run recorded"),
        (["--x", "iterations"], "No run has curves over iterations"),
        (["missing"], "is not a folder"),
        (["empty"], "holds no summary.json"),
        (["-o", "site"], "index.html is not from rlx report"),
        (["-o", "site/index.html"], "Cannot write"),
    ],
)
def test_bad_input(factorial, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(factorial)
    for folder in ("empty", "site"):
        (factorial / folder).mkdir()
    (factorial / "site" / "index.html").write_text("mine")
    assert report(".", *arguments) == 2
    assert message in capsys.readouterr().err
    assert (factorial / "site" / "index.html").read_text() == "mine"
