"""A report hides no bad news, and is safe to make from a stranger's runs."""

import importlib
import math

import pandas as pd
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf

import rlx
from rlx.analysis.comparison import Comparison
from rlx.analysis.exhibits import exhibits
from rlx.analysis.report import write_report

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def written(folder, **options):
    """The terminal's table, and the text of each file."""
    report = write_report([folder], folder / "report", figures=False, **options)
    files = {path.name: path.read_text() for path in report.index.parent.iterdir()}
    return files | {"terminal": report.table}


def test_a_real_diverged_seed_is_counted_and_named_everywhere(train, capsys):
    short = ["agent=q_learning", "env=cliff_walking", "trainer.steps=2000", "seeds=3", "workers=1"]
    sound, broken = train(*short, "optimizer.lr=0.5,1e30", "trainer.eval_max_steps=50")
    assert not sound.summary.diverged and set(broken.summary.diverged) == {0, 1, 2}
    assert "3 of 3 seeds diverged" in capsys.readouterr().err

    home = broken.directory.parent
    assert all("3 seeds diverged" in text for text in written(home).values())
    seeds = rlx.load_runs(home).query("diverged")
    assert seeds["final"].tolist() == broken.eval_returns
    assert seeds["capped"].tolist() == [1, 1, 1]
    curves, final, *_ = exhibits(Comparison([home]))
    assert "diverged" in curves.caption  # they ended no episode, and so have no line
    assert final.views[0].charts[0].rows[1].text.endswith(", 3 diverged")


@pytest.mark.parametrize("metric", ["estimate/fqe_return", "learner/v_rmse", "train/return"])
def test_survivors_do_not_win_for_a_variant_whose_other_seed_has_no_score(
    write_run, tmp_path, metric
):
    def write(overrides, score, diverged):
        scored = [seed for seed in range(4) if seed not in diverged]
        write_run(
            overrides,
            [0] * 4,
            diverged=diverged,
            estimates={"fqe_return": [score if seed in scored else None for seed in range(4)]},
            episodes=[(seed, 1, 100, score, 100) for seed in scored],
            diagnostics=[(seed, 10, 0, "v_rmse", 1 / score) for seed in range(4)],
        )

    write("target=risky", 9, {3: 20})
    write("target=steady", 1, {})
    steady, risky = rlx.load_runs(tmp_path, "results", metric).to_dict("records")
    assert (steady["target"], steady["seeds"], risky["seeds"]) == ("steady", 4, 4)
    assert math.isinf(risky["final_mean"]) and math.isfinite(risky["final_iqm"])
    assert steady["improvement"] == 0.25
    [chart] = exhibits(Comparison([tmp_path]))[0].views[0].charts
    assert [line.label for line in chart.series] == ["target=risky (1 diverged)", "target=steady"]


def test_a_diverged_seed_below_the_terminals_rows_is_still_mentioned(write_run, tmp_path):
    for number in range(21):
        write_run(f"target=t{number}", [-number] * 3, diverged={0: 5} if number == 20 else {})
    table = written(tmp_path)["terminal"]
    assert "target=t20" not in table and "1 seed diverged, in 1 variant" in table


def test_the_share_of_capped_episodes_is_that_of_the_final_evaluation(write_run, tmp_path):
    for target, shares in (("a", (0, 0.5, 1, 0)), ("b", (0, 0, 0, 0.01)), ("c", (0, 0, 0, 0))):
        rows = [(seed, 50, 0, 0, 1, 0, 9, 1, 100) for seed in range(4)]
        rows += [(seed, 100, 0, 1, 1, 0, 9, share, 100) for seed, share in enumerate(shares)]
        write_run(f"target={target}", [1] * 4, evaluations=rows)
    files = written(tmp_path)
    rows = [line for line in files["terminal"].splitlines() if " target=" in line]
    assert [row.split()[-1] for row in rows] == ["38%", "<1%", "0%"]
    assert "Capped" in files["index.html"] and ">38% <" in files["index.html"]
    assert r"38\% of episodes capped" in files["results.tex"]
    assert pd.read_csv(tmp_path / "report/results.csv")["capped"].tolist() == [0.375, 0.0025, 0]


def test_nothing_that_a_run_names_is_imported_called_or_resolved(write_run, tmp_path, monkeypatch):
    imported, resolved = tmp_path / "imported", []
    (tmp_path / "planted.py").write_text(f"open({str(imported)!r}, 'w').close()\nPart = dict")
    monkeypatch.syspath_prepend(tmp_path)
    OmegaConf.register_new_resolver("planted", lambda: resolved.append(1), replace=True)
    planted = {"env._target_": "planted.Part", "env.id": "planted:Env-v0", "agent.x": "${planted:}"}
    for target in ("max", "double"):
        overrides = f"env=gym target={target} optimizer.lr=${{planted:}}"
        run = write_run(overrides, implied=planted, config_dir=str(tmp_path))
        (run / ".hydra").mkdir()
        for name in ("config", "overrides"):
            (run / f".hydra/{name}.yaml").write_text("!!python/object/apply:planted.Part []")

    assert "${planted:}" in written(tmp_path)["index.html"]
    assert len(rlx.load_runs(tmp_path)) == 6
    assert not imported.exists() and not resolved

    importlib.invalidate_caches()  # and Hydra would have set off both
    instantiate({"_target_": planted["env._target_"], "x": planted["agent.x"]})
    assert imported.exists() and resolved


def test_a_link_in_the_reports_place_is_replaced_and_not_followed(write_run, tmp_path):
    write_run()
    written(tmp_path)
    (tmp_path / "thesis.tex").write_text("mine")
    (tmp_path / "report/results.tex").unlink()
    (tmp_path / "report/results.tex").symlink_to(tmp_path / "thesis.tex")
    assert "tabular" in written(tmp_path)["results.tex"]
    assert (tmp_path / "thesis.tex").read_text() == "mine"
