"""Compare runs: write a page, tables and figures, and print the ranking.

Folders are searched for runs. Those that differ only in their seeds are merged into one variant.
"""

from pathlib import Path

from rlx.commands.parser import Parser


def main(arguments: list[str]) -> int:
    parser = Parser("rlx report", __doc__)
    add = parser.add_argument
    add("directories", nargs="+", type=Path, metavar="DIR", help="a run, or a folder of runs")
    add("-o", "--output", type=Path, metavar="DIR", help="default: DIR/report, or outputs/report")
    add("--baseline", metavar="LABEL", help="such as 'target=max'; default: the first variant")
    add("--metric", help="what to score: eval/return (default), train/return, learner/NAME, ...")
    add("--best", choices=["highest", "lowest"], help="default: highest for a return, else lowest")
    add("--x", choices=["steps", "episodes", "iterations", "time"], help="the curves' first axis")
    add("--no-figures", action="store_true", help="write no PNG or PDF files")
    options = parser.parse_intermixed_args(arguments)

    from rlx.analysis.report import write_report

    home = options.directories[0] if len(options.directories) == 1 else Path("outputs")
    report = write_report(
        options.directories,
        options.output or home / "report",
        baseline=options.baseline,
        metric=options.metric,
        best=options.best,
        axis=options.x,
        figures=not options.no_figures,
    )
    print(f"{report.table}\n\nReport: {report.index}")
    return 0
