"""Time rlx beside its peers, on an otherwise idle machine."""

import argparse
import compileall
from importlib import import_module
from pathlib import Path

from benchmarks.harness import COLUMNS, HERE, rows

suites = sorted(path.stem for path in Path(__file__).parent.glob("suites/[a-z]*.py"))
parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", help=f"any of: {', '.join(suites)} (default: all)")
parser.add_argument("--repeats", type=int, default=3, help="rounds to take the median of")
options = parser.parse_args()
if unknown := set(options.suites) - set(suites):
    parser.error(f"no suite is named {unknown.pop()}; choose from {', '.join(suites)}")

compileall.compile_dir(HERE.parent / "rlx", quiet=1)  # as pip has done for the peers
print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
for name in options.suites or suites:
    label = f"`{name}`"
    for comparison in import_module(f"benchmarks.suites.{name}").comparisons():
        for cells in rows(comparison, options.repeats):
            print(f"| {' | '.join((label, *cells))} |", flush=True)
            label = ""
