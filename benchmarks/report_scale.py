"""Time `rlx report` on many runs: python -m benchmarks.report_scale [COUNT ...]

One real run of DQN on CartPole is copied under different settings. Every copy is a variant of its
own, which is the most work that a number of runs can be.
"""

import argparse
import json
import os
import resource
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import timed

RLX = [sys.executable, "-m", "rlx"]


def copy_run(original: Path, folder: Path, count: int) -> None:
    summary = json.loads((original / "summary.json").read_text())
    ignore = shutil.ignore_patterns("summary.json")
    for number in range(count):
        n_step, lr = 1 + number % 5, 1e-5 * (1 + number // 5)
        summary["overrides"] = [f"agent.n_step={n_step}", f"optimizer.lr={lr}"]
        summary["config"]["agent"]["n_step"], summary["config"]["optimizer"]["lr"] = n_step, lr
        shutil.copytree(original, folder / str(number), ignore=ignore, copy_function=os.link)
        (folder / str(number) / "summary.json").write_text(json.dumps(summary))


def child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[10, 500, 1000, 2000])
    parser.add_argument("--seeds", type=int, default=10, help="in each run (default: 10)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        timed([*RLX, f"seeds={options.seeds}", "logger=none", "hydra.run.dir=run"], folder, 1)
        print("| runs | wall seconds | CPU seconds | page |\n|---|---|---|---|")
        for count in options.counts:
            copy_run(Path(folder, "run"), Path(folder, str(count)), count)
            before = child_cpu_seconds()
            _, seconds = timed([*RLX, "report", str(count)], folder, 1)
            cpu = child_cpu_seconds() - before
            megabytes = Path(folder, str(count), "report", "index.html").stat().st_size / 1e6
            print(f"| {count:,} | {seconds:.1f} | {cpu:.1f} | {megabytes:.1f} MB |", flush=True)


if __name__ == "__main__":
    main()
