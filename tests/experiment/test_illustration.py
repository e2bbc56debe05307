"""Pictures and videos, read back from their pixels."""

import itertools
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import rlx
from rlx.cli import main
from rlx.pictures.canvas import Canvas, shade
from rlx.pictures.plane import Plane
from tests.wandb_mock import MockWandb

CLIFF = ("agent=value_iteration", "env=cliff_walking", "agent.gamma=1")
CELL, LEFT, TOP = 60, 16, 48  # of the cliff's maps, in pixels


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"), int)


@pytest.fixture
def texts(monkeypatch):
    """Everything written on any picture."""
    written, write = [], Canvas.text

    def record(self, at, text, *style, **named):
        written.append(text)
        write(self, at, text, *style, **named)

    monkeypatch.setattr(Canvas, "text", record)
    return written


def test_a_run_on_a_grid_draws_its_values_and_policy(train):
    pictures = train(*CLIFF).directory / "pictures"
    values, policy = (pixels(pictures / f"{name}-seed0.png") for name in ("values", "policy"))
    # Above the cliff, a cell is worth minus its distance from the goal.
    rows, columns = np.indices((3, 12))
    expected = shade(-(3 - rows + 11 - columns), -14, -1)
    np.testing.assert_array_equal(
        values[TOP + CELL * rows + 5, LEFT + CELL * columns + 5], expected
    )

    def head(row, column):
        """Where the arrow's ink leans from the middle of its cell, as (down, right)."""
        cell = policy[TOP + CELL * row :, LEFT + CELL * column :][12:48, 12:48]
        inked = np.argwhere(abs(cell - cell[0, 0]).sum(axis=2) > 60)
        return np.sign(np.trunc((inked.mean(axis=0) - 17.5) / 1.5)).tolist()

    assert [head(3, 0), head(2, 5), head(2, 11)] == [[-1, 0], [0, 1], [1, 0]]


def test_prediction_shows_the_values_of_its_own_policy(train, texts):
    train("experiment=policy_evaluation")
    assert "-14 -20 -22 -14 -18 -20 -20" in " ".join(texts)  # Sutton & Barto, figure 4.1


def test_two_numbers_give_a_surface_over_their_bounds(train, texts):
    run = train("agent=sarsa_lambda", "env=mountain_car", "trainer.episodes=3")
    policy = rlx.load(run)
    states = itertools.product(*np.linspace(policy.spaces.low, policy.spaces.high, 41).T)
    highest = max(-policy.q_values(state).max() for state in states)
    assert {"-1.2", "0.6", "-0.07", "0.07", f"{highest:.3g}"} <= set(texts)
    names = sorted(path.name for path in (run.directory / "pictures").iterdir())
    assert names == ["cost_to_go-seed0.png", "policy-seed0.png"]


def test_the_first_observation_runs_across_and_the_second_up():
    axis = np.linspace(-1, 1, 10)
    x, y = np.meshgrid(axis, axis, indexing="ij")
    plane = Plane(axis, axis, np.stack([0 * x, np.where((x > 0) & (y < 0), 1, -1)], axis=-1))
    picture = np.asarray(plane.policy_map("", "ab"))
    top_left, top_right, bottom_left, bottom_right = (
        tuple(picture[row, column]) for row in (100, 400) for column in (100, 400)
    )
    assert top_left == top_right == bottom_left != bottom_right


def test_a_diverged_seed_is_drawn_and_other_envs_are_not(train, capsys):
    wild = train("agent=sarsa_lambda", "env=mountain_car", "trainer.steps=3000", "optimizer.lr=1e6")
    assert wild.summary.diverged
    assert (wild.directory / "pictures" / "cost_to_go-seed0.png").is_file()

    walk = train("agent=q_learning", "env=gambler", "trainer.episodes=2").directory
    assert not (walk / "pictures").exists()
    for flag, message in (("--pictures", "Only grids"), ("--video", "no rgb_array render mode")):
        assert main(["eval", str(walk), flag]) == 2
        assert message in capsys.readouterr().err


def test_a_wrapped_grid_has_no_map_and_is_filmed_by_gymnasium(train, capsys):
    lake = ["env=gym", "env.id=FrozenLake-v1", "env.wrappers=[tests.resuming.Slow]"]
    run = train("agent=q_learning", *lake, "env.max_steps=3", "trainer.steps=10")
    assert "no pictures" not in capsys.readouterr().err
    assert main(["eval", str(run.directory), "--video", "--episodes", "1", "--trust"]) == 0


def test_a_grids_video_walks_the_shortest_path(train):
    run = train(*CLIFF)
    assert main(["eval", str(run.directory), "--video", "--episodes", "1"]) == 0
    cells = []
    with Image.open(run.directory / "videos" / "episode-seed0.gif") as video:
        for frame in range(video.n_frames):
            video.seek(frame)
            red, green, _ = np.moveaxis(np.asarray(video.convert("RGB"), int), 2, 0)
            marker = np.argwhere(red - green > 120).mean(axis=0)
            cells.append(tuple((marker - (TOP, LEFT)) // CELL))
    assert cells == [(3, 0), *((2, column) for column in range(12)), (3, 11)]


def test_a_compiled_env_is_filmed_by_gymnasium(train):
    run = train("env=mountain_car", "trainer.steps=10", "trainer.eval_episodes=0", "seeds=2")
    assert main(["eval", str(run.directory), "--video", "--seed", "1", "env.max_steps=30"]) == 0
    with Image.open(run.directory / "videos" / "episode-seed1.gif") as video:
        assert video.size == (600, 400)
        assert 1 < video.n_frames <= 31


def test_offline_media_go_to_files_that_wandb_can_sync(train):
    run = train(*CLIFF, "logger=wandb").directory
    [first] = (run / "wandb").glob("offline-run-*")
    assert len(list(first.glob("files/media/images/pictures/*.png"))) == 2
    assert main(["eval", str(run), "--video"]) == 0
    [video] = run.glob("wandb/offline-run-*/files/media/videos/videos/*.gif")
    assert first not in video.parents


def test_online_a_video_joins_the_run_that_trained(train, tmp_path):
    run = train(*CLIFF, "logger=wandb").directory
    stored = json.loads((run / "wandb" / "run.json").read_text()) | {"offline": False}
    (run / "wandb" / "run.json").write_text(json.dumps(stored))
    home = {"NETRC": str(tmp_path / "netrc"), "WANDB_CONFIG_DIR": str(tmp_path)}
    with MockWandb() as mock:
        command = [sys.executable, "-m", "rlx", "eval", run, "--video"]
        subprocess.run(command, env=os.environ | home | mock.environment, check=True, timeout=300)
    assert {v["name"] for name, v in mock.operations if name == "UpsertBucket" and "name" in v} == {
        stored["id"]
    }
    assert mock.history()[0]["videos/episode"]["_type"] == "video-file"
