"""Play a run's final greedy policies on fresh episodes, and print their returns.

Overrides of env settings, such as env.max_steps=1000 or env=gym, change where they play.
A video or pictures show the first seed, or --seed. They also go to the run's W&B run.
"""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rlx.commands.parser import Parser, count
from rlx.errors import UsageError
from rlx.overrides import override_key

if TYPE_CHECKING:
    from rlx.experiment.loading import SavedRun

_MOST_SEEDS_LISTED = 20
_TASK_KEYS = ("id", "kwargs", "wrappers", "max_steps", "candidates")


def main(arguments: list[str]) -> int:
    parser = Parser("rlx eval", __doc__)
    parser.add_argument("directory", type=Path, metavar="DIR", help="a run directory")
    parser.add_argument("overrides", nargs="*", metavar="env.key=value")
    parser.add_argument("--episodes", type=count, default=100, help="per seed (default: 100)")
    parser.add_argument("--seed", type=int, help="only this seed's policy")
    parser.add_argument("--video", action="store_true", help="save an episode as a GIF")
    parser.add_argument("--pictures", action="store_true", help="for a grid or a 2-D state")
    parser.add_config_dir("as in training")
    parser.add_trust()
    options = parser.parse_intermixed_args(arguments)

    from rlx.experiment.loading import SavedRun

    run = SavedRun.open(options.directory, options.trust, options.config_dir)
    env = overridden_env(run.env, options.overrides, options.config_dir)
    with run.guarded(env, writes=options.video or options.pictures):
        _evaluate(options, run, env)
    return 0


def _evaluate(options: Namespace, run: "SavedRun", env: dict[str, Any]) -> None:
    from rlx.intervals import rounded
    from rlx.tracking.closing import score_line

    summary = run.summary
    seeds = summary.seeds if options.seed is None else [options.seed]
    result = run.evaluate(seeds, options.episodes, env)
    if summary.status != "finished":
        print(f"The run's status is {summary.status}: these are the last policies that it saved.")
    if len(seeds) <= _MOST_SEEDS_LISTED:
        print(f"{'seed':>6} {'return':>10} {'length':>8} {'timed out':>10}")
        for s, seed in enumerate(seeds):
            print(
                f"{seed:>6} {rounded(result.returns[s].mean()):>10} "
                f"{result.lengths[s].mean():>8.1f} {result.capped[s].mean():>10.0%}"
                + "  diverged"
                * (seed in summary.diverged)
            )
    deviation = result.returns[0].std(ddof=min(1, options.episodes - 1))
    print("Score:", score_line(result.returns.mean(axis=1), deviation, options.episodes))
    if options.video or options.pictures:
        _illustrate(options, run, seeds[0], env)


def _illustrate(options: Namespace, run: "SavedRun", seed: int, env: dict[str, Any]) -> None:
    from rlx.experiment.illustration import draw_pictures
    from rlx.experiment.video import record_video
    from rlx.tracking.wandb_later import send_later

    paths = []
    if options.pictures and not (paths := draw_pictures(run, seed)):
        raise UsageError("Only grids and observations of two numbers have pictures. Try --video.")
    if options.video:
        paths.append(record_video(run, seed, env))
    for path in paths:
        print("Saved:", path)
    send_later(run.directory, run.summary, paths)


def overridden_env(
    env: dict[str, Any], overrides: list[str], config_dir: Path | None = None
) -> dict[str, Any]:
    """The run's env with the overrides applied. `env=gym` keeps the task; others replace it."""
    if not overrides:
        return env
    from omegaconf import OmegaConf

    from rlx.experiment.jobs import compose_jobs

    for key in map(override_key, overrides):
        if key.partition(".")[0] != "env":
            raise UsageError(f"{key} cannot change in rlx eval. Override env settings only.")
    if choice := [item for item in overrides if override_key(item) == "env"]:
        fresh = compose_jobs(choice, config_dir)[0].config["env"]
        same_task = {key: env[key] for key in _TASK_KEYS if key in env}
        env = fresh | same_task if fresh.get("id") == "???" else fresh
    changes = [item.lstrip("+").removeprefix("env.") for item in overrides if item not in choice]
    merged: Any = OmegaConf.to_container(OmegaConf.merge(env, OmegaConf.from_dotlist(changes)))
    return merged
