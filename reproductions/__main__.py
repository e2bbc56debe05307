"""Run the studies, and print each result beside the published one."""

import argparse
import itertools
from datetime import datetime
from importlib import import_module
from pathlib import Path

import rlx

studies = sorted(path.stem for path in Path(__file__).parent.glob("studies/[a-z]*.py"))
parser = argparse.ArgumentParser("python -m reproductions", description=__doc__)
parser.add_argument("studies", nargs="*", help=f"any of: {', '.join(studies)} (default: all)")
options = parser.parse_args()
if unknown := set(options.studies) - set(studies):
    parser.error(f"no study is named {unknown.pop()}; choose from {', '.join(studies)}")

home = Path("outputs", f"reproductions-{datetime.now():%Y-%m-%d-%H-%M-%S}")
home.mkdir(parents=True)
numbers = itertools.count()


def train(*overrides):
    """`rlx.run`, quietly and without W&B."""
    directory = (home / f"{study}-{next(numbers)}").as_posix()
    places = [f"hydra.{kind}.dir={directory}" for kind in ("run", "sweep")]
    return rlx.run([*overrides, "logger=none", *places], quiet=True, report=False)


print(f"Runs go to {home}\n")
print("| study | figure | published | rlx | |\n|---|---|---|---|---|")
unexplained = 0
for study in options.studies or studies:
    for found in import_module(f"reproductions.studies.{study}").findings(train):
        verdict = "agrees" if found.agrees else f"differs: {found.cause or 'CAUSE UNKNOWN'}"
        print(
            f"| {study} | {found.what} | {found.published} | {found.ours} | {verdict} |", flush=True
        )
        unexplained += not (found.agrees or found.cause)
raise SystemExit(1 if unexplained else 0)
