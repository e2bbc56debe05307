"""What a run prints when it ends: its score, where it is, and what to type next."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rlx.importing import SCRIPT
from rlx.interfaces import Arrays
from rlx.intervals import mean_interval, rounded, t_interval
from rlx.pictures import PICTURES_FOLDER
from rlx.shell import command_line
from rlx.tracking.data_lines import estimate_lines
from rlx.tracking.listener import Listener
from rlx.tracking.policy_file import POLICY_FILE
from rlx.tracking.summary import Summary
from rlx.training.reports import Progress


class ClosingSummary(Listener):
    """`eval_cap` is the step at which rlx ends an evaluation episode, if the env has no limit.

    `flags` are those that other commands need to open the run.
    """

    def __init__(self, episodes: int, eval_cap: int | None, flags: list[str]) -> None:
        self.episodes, self.eval_cap, self.flags = episodes, eval_cap, flags
        self.final: Arrays = {}

    def start(self, directory: Path, summary: Summary) -> None:
        self.directory = directory

    def update(self, progress: Progress) -> None:
        if progress.report.is_final:
            self.final = progress.report.evaluations

    def close(self, summary: Summary) -> None:
        if summary.status == "failed":
            return
        work = f"{summary.steps:,} steps and " * bool(summary.steps)
        work += f"{summary.updates:,} updates in {summary.train_seconds:.1f} s"
        print(f"{summary.status.capitalize()} after {work}")
        for line in (*self._results(summary), *self._cautions(summary)):
            print(line)
        print(f"Run:   {self.directory}")
        if (self.directory / PICTURES_FOLDER).is_dir():
            print(f"Pictures: {self.directory / PICTURES_FOLDER}")
        if (self.directory / POLICY_FILE).is_file():
            print("Next:  " + "\n       ".join(self._next_steps(summary)))

    def _results(self, summary: Summary) -> Iterator[str]:
        if final := self.final:
            played = int(final["episodes"].min())
            yield "Score: " + score_line(final["return"], final["return_std"][0], played)
            if played < self.episodes:
                yield (
                    f"To save time, trainer.eval_share left a seed {played} of its {self.episodes} "
                    "episodes. "
                    + (
                        "Set trainer.eval_episodes for more."
                        if SCRIPT in summary.sources
                        else "rlx eval plays more."
                    )
                )
        if summary.estimates:
            logged = summary.coverage[0]["logged_discounted_return"]
            yield from estimate_lines(summary.estimates, logged)

    def _cautions(self, summary: Summary) -> Iterator[str]:
        agent = summary.config["agent"]
        met_cap = self.final and self.eval_cap and self.final["longest"].max() >= self.eval_cap
        if met_cap and (share := self.final["capped"].mean()):
            yield (
                f"{share:.0%} of those episodes were cut short, at the latest by "
                f"trainer.eval_max_steps={self.eval_cap}."
            )
        if summary.status == "finished" and not summary.updates and "learning_starts" in agent:
            yield f"Nothing was learned: agent.learning_starts is {agent['learning_starts']:,}."
        if stuck := summary.unconverged:
            seed, reason = min(stuck.items())
            which = f" for {len(stuck):,} of {len(summary.seeds):,} seeds, such as seed {seed}"
            yield f"Planning did not converge{which * (len(summary.seeds) > 1)}: {reason}"
        if any(resume.truncated for resume in summary.resumes):
            yield "A resume cut episodes short, so an unbroken run would differ from this one."
        if diverged := summary.diverged:
            seeds = ", ".join(f"{seed} (by step {step:,})" for seed, step in diverged.items())
            lower = "agent.gamma, or choose another value" if "ridge" in agent else "optimizer.lr"
            yield (
                f"Diverged, with weights that are not finite, and scored as they stand: seeds "
                f"{seeds}. Lower {lower}."
            )

    def _next_steps(self, summary: Summary) -> Iterator[str]:
        trust = ", trust=True" * bool(self.flags)
        in_python = f"in Python, rlx.load({str(self.directory)!r}{trust}).act(observation)"
        if SCRIPT in summary.sources:  # no other process has that code
            if summary.status == "interrupted":
                yield f"in Python, rlx.resume({str(self.directory)!r}{trust})"
            yield in_python
            return
        flags: list[str | Path] = (
            ["--config-dir", Path(summary.config_dir)] if summary.config_dir else []
        )
        if summary.status == "interrupted":
            yield command_line("rlx", "resume", self.directory, *self.flags)
        if summary.choices.get("env") == "none":
            yield in_python
        else:
            yield command_line("rlx", "eval", self.directory, *flags, *self.flags)
        if len(summary.seeds) == 1 and self.final:
            same = [item for item in summary.overrides if not item.startswith(("seeds=", "hydra."))]
            yield command_line("rlx", *flags, *same, "seeds=10")


def score_line(seed_means: np.ndarray, first_deviation: float, episodes: int) -> str:
    """The interval is over seeds, or over the episodes of a lone seed."""
    if len(seed_means) > 1:
        basis = f"{len(seed_means):,} seeds, {episodes} greedy episodes each"
        return f"{mean_interval(seed_means)} (mean and 95% interval over {basis})"
    if episodes == 1:
        return f"{rounded(seed_means[0])} (one greedy episode of one seed)"
    estimate = t_interval(seed_means[0], first_deviation, episodes)
    return f"{estimate} (mean and 95% interval over {episodes} greedy episodes of one seed)"
