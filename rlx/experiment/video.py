"""Filming one episode of a run's policy."""

import itertools
import os
from pathlib import Path
from typing import Any

import gymnasium
from PIL import Image

from rlx.envs.gym import GymTask
from rlx.errors import UsageError, missing_extra
from rlx.experiment.illustration import greedy_steps, grid_map, has_map
from rlx.experiment.loading import SavedRun
from rlx.interfaces import QFunction, Task
from rlx.pictures import VIDEOS_FOLDER
from rlx.policy import Policy
from rlx.streams import stream_seed

MOST_VIDEO_STEPS = 1000
_GRID_FRAMES_PER_SECOND, _MOST_FRAMES_PER_SECOND = 5.0, 50.0  # browsers slow faster GIFs down


def record_video(run: SavedRun, seed: int, env: dict[str, Any]) -> Path:
    """Save one greedy episode in the env `env` as a GIF, cut at `MOST_VIDEO_STEPS`."""
    value, task = run.value_and_task([seed], env)
    if has_map(task):
        frames, rate = _grid_frames(value, task, seed), _GRID_FRAMES_PER_SECOND
    else:
        frames, rate = _rendered_frames(Policy(value, task.spaces, seed), task, env)
    path = run.directory / VIDEOS_FOLDER / f"episode-seed{seed}.gif"
    path.parent.mkdir(exist_ok=True)
    duration = 1000 / min(rate, _MOST_FRAMES_PER_SECOND)
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=duration, loop=0)
    return path


def _grid_frames(value: QFunction, task: Task, seed: int) -> list[Image.Image]:
    states: list[int] = []
    for obs, next_obs, ended in itertools.islice(greedy_steps(value, task, seed), MOST_VIDEO_STEPS):
        states += [int(next_obs[0])] if states else [int(obs[0]), int(next_obs[0])]
        if ended:
            break
    frames = grid_map(value, task).walk(f"A greedy episode, seed {seed}", states)
    return [_with_palette(frame) for frame in frames]


def _rendered_frames(
    policy: Policy, task: Any, settings: dict[str, Any]
) -> tuple[list[Image.Image], float]:
    """Gymnasium draws the frames, so a compiled task is played by the env that it copies."""

    if hasattr(task, "film"):
        screens = itertools.islice(task.film(policy.act, policy.seed), MOST_VIDEO_STEPS)
        return [_with_palette(Image.fromarray(screen)) for screen in screens], 15
    name = f"env.id={settings['id']}" if "id" in settings else "This env"
    cannot = UsageError(f"{name} is no grid and has no rgb_array render mode. Leave out --video.")
    if not hasattr(task, "make_one"):
        if settings.get("id") not in gymnasium.registry or settings["id"].startswith("rlx/"):
            raise cannot
        task = GymTask(settings["id"], settings.get("kwargs"), max_steps=task.max_steps)
    for driver in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):  # pygame needs no screen for this
        os.environ.setdefault(driver, "dummy")
    with task.make_one() as env:
        if "rgb_array" not in env.metadata.get("render_modes", ()):
            raise cannot
    with task.make_one(render_mode="rgb_array") as env:
        obs, info = env.reset(seed=stream_seed(policy.seed, "video") % 2**31)
        try:
            frames = [_with_palette(Image.fromarray(env.render()))]
        except gymnasium.error.DependencyNotInstalled:
            raise missing_extra("--video", "video") from None
        for _ in range(MOST_VIDEO_STEPS):
            obs, _, terminated, truncated, info = env.step(policy.act(obs, info.get("action_mask")))
            frames.append(_with_palette(Image.fromarray(env.render())))
            if terminated or truncated:
                break
        return frames, env.metadata.get("render_fps") or 30


def _with_palette(frame: Image.Image) -> Image.Image:
    """A third of the memory, by a method many times quicker than the one that saving would use."""
    return frame.quantize(method=Image.Quantize.FASTOCTREE)
