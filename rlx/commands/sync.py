"""Rebuild each run's whole W&B history from its directory, as a new W&B run.

It also works for a run that had logger=none. Without credentials the new run is offline.
"""

from pathlib import Path

from rlx.commands.parser import Parser


def main(arguments: list[str]) -> int:
    parser = Parser("rlx sync", __doc__)
    parser.add_argument("directories", type=Path, nargs="+", metavar="DIR", help="runs, or a grid")
    parser.add_argument("--project", help="default: the run's own")
    parser.add_argument("--entity", help="default: the run's own")
    parser.add_argument("--trust", action="store_true", help="upload what links in it lead to")
    options = parser.parse_intermixed_args(arguments)

    from rlx.analysis.discovery import find_runs
    from rlx.experiment.trust import refuse_links
    from rlx.tracking.wandb_later import rebuild

    found = find_runs(options.directories)
    for run in [] if options.trust else found.runs:
        refuse_links(run.directory)
    print(*found.notices, sep="\n", end="\n" * bool(found.notices))
    sent = [rebuild(r.directory, r.summary, options.project, options.entity) for r in found.runs]
    return int(not all(sent))
