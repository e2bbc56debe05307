"""Search for good settings with a file in W&B's sweep format. It needs no account.

  rlx tune sweeps/replay.yaml                     the file as it is
  rlx tune sweeps/replay.yaml env=mountain_car    overrides apply to every trial
  rlx tune sweeps/replay.yaml target=double       and one that names a parameter pins it

The best trials are run again on fresh seeds, and the winner is written as an experiment file.
The same command continues a search that was stopped. Set workers=N to run N trials at once
(by default, one on each core), and hydra.sweep.dir to choose the search's folder.
"""

import dataclasses
import re
import shlex
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from rlx.commands.parser import Parser, count

if TYPE_CHECKING:
    from rlx.tuning.search import Search


def main(arguments: list[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)

    from rlx.analysis.report import write_report
    from rlx.experiment.overview import wandb_advice
    from rlx.tuning.search import run_search
    from rlx.tuning.sweep_file import read_sweep

    sweep = read_sweep(options.file, options.overrides, options.config_dir)
    if options.no_pruning:
        sweep = dataclasses.replace(sweep, pruning=None)
    name = re.sub(r"\W", "_", options.file.stem, flags=re.ASCII)  # it will stand in an override
    try:
        search = run_search(sweep, name, options.trials, options.top, options.fresh_seeds)
    except KeyboardInterrupt:
        print("The same command continues the search.", file=sys.stderr)
        raise
    print(_findings(search, sweep.metric.name))
    if search.experiment is None:
        print("No trial held up, so there is no winner. Narrow the ranges.", file=sys.stderr)
        return 1
    report = write_report([search.home], search.home / "report", **sweep.metric.report_options)
    lines = [
        f"Winner: {search.experiment}",
        f"Run it: {shlex.join(search.command)}",
        f"Report: {report.index}",
    ]
    print("\n".join(lines + wandb_advice(search.home, "*/*")))
    return 0


def _findings(search: "Search", metric: str) -> str:
    from rlx.analysis.tables import aligned

    kinds = Counter(trial.kind for trial in search.trials)
    tally = ", ".join(f"{number} {kind}" for kind, number in sorted(kinds.items()))
    steps = sum(trial.steps for trial in search.trials)
    cost = f", in {steps:,} steps" if steps else ""
    lines = [f"\n{len(search.trials)} trials{cost}: {tally}."]
    if not search.finalists:
        return lines[0]
    rows = [["trial", "confirmed", "seeds", "in the search", "settings"]]
    for finalist in search.finalists:
        trial = finalist.trial
        score = finalist.score if finalist.kind == "finished" else finalist.kind
        cells = trial.number, score, finalist.seeds, f"{trial.score:.4g}"
        rows.append([*map(str, cells), shlex.join(trial.overrides)])
    lines.append(f"{metric} on fresh seeds from {search.fresh_seeds.start}, with 95% intervals:\n")
    return "\n".join(lines + aligned(rows)) + "\n"


def _parser() -> Parser:
    parser = Parser("rlx tune", __doc__)
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a sweep file")
    add("overrides", nargs="*", metavar="key=value", default=[])
    add("--trials", type=count, metavar="N", help="how many in all (default: run_cap, or 50)")
    add("--top", type=count, default=3, metavar="N", help="how many to run again (default: 3)")
    add("--fresh-seeds", type=count, default=10, metavar="N", help="on how many (default: 10)")
    add("--no-pruning", action="store_true", help="ignore the file's early_terminate")
    parser.add_config_dir()
    return parser
