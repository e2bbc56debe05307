import io

import pytest
from PIL import Image

import rlx
from rlx.experiment.result import Result, Results
from rlx.tracking.summary import Summary


@pytest.fixture
def results(write_run):
    def result(target, gain):
        evaluations = [
            (seed, step, 0, int(step == 100), gain * step + seed, 0, 1, 0, 1)
            for seed in range(3)
            for step in (50, 100)
        ]
        episodes = [(seed, n, 10 * n, -gain, 10) for seed in range(3) for n in range(1, 11)]
        directory = write_run(f"target={target}", evaluations=evaluations, episodes=episodes)
        return Result(directory, Summary.read(directory))

    return Results([result("max", 1), result("double", 2)])


def heights(figure):
    return [list(line.get_ydata()) for line in figure.axes[0].lines]


def test_a_grid_draws_a_curve_for_each_variant(results):
    figure = results.plot()
    assert [set(line) for line in heights(figure)] == [{-1}, {-2}]
    assert [text.get_text() for text in figure.legends[0].texts] == ["target=max", "target=double"]


def test_a_run_draws_the_metric_asked_for(results):
    assert heights(results[1].plot(metric="eval/return")) == [[101, 201]]


def test_a_job_that_never_began_is_left_out(results, tmp_path):
    results.append(Result(tmp_path / "absent", results[0].summary))
    assert len(heights(results.plot())) == 2


def test_a_notebook_gets_a_picture(results, tmp_path):
    picture, _ = rlx.plot(tmp_path, "final")._repr_png_()
    assert Image.open(io.BytesIO(picture)).format == "PNG"


def test_an_unknown_figure_names_the_known_ones(results):
    with pytest.raises(rlx.UsageError, match=r"Did you mean curves\?\nChoose from: curves, final"):
        results.plot("curve")


def test_a_notebook_shows_bad_input_without_a_traceback():
    assert rlx.UsageError("Set x.")._render_traceback_() == ["UsageError: Set x."]
