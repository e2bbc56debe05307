"""How fitting grows with the table: `python -m benchmarks.batch_scale`.

Each line is a whole `env=none` run in a fresh process, from reading a CSV file of CartPole rows to
the estimates. "Outside" is all of it but scikit-learn's `fit` and `predict`. The large runs have
small trees, so that the memory is rlx's own.
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SIZES = (100_000, 300_000, 1_000_000)
SMALL_TREES = "agent=fqi value.n_estimators=2 +value.max_depth=8 trainer.iterations=3"
AS_BESIDE_THE_PEER = (
    "agent=fqi env=cartpole value.n_estimators=30 value.min_samples_leaf=5 value.pool=1 "
    "trainer.iterations=20 trainer.eval_episodes=0"
)
LSPI = "agent=lspi features=polynomial features.degree=2 trainer.iterations=3"


def write(table: Path, rows: int) -> None:
    from benchmarks.suites.batch import write_random_play

    write_random_play(table, "cartpole", rows)


def measure(overrides: str, table: Path) -> tuple[float, float, float, float]:
    """Seconds in the run, in its training loop and in the regressor; and megabytes added."""
    from sklearn.ensemble import ExtraTreesRegressor
    from threadpoolctl import threadpool_limits

    import rlx

    def run(table: Path):
        directory = tempfile.mkdtemp(dir=table.parent)
        places = [f"data.path='{table}'", f"hydra.run.dir='{directory}'", "logger=none"]
        return rlx.run([*overrides.split(), *places], quiet=True)

    def clocked(method):
        def call(*arguments):
            started = time.perf_counter()
            result = method(*arguments)
            inside.append(time.perf_counter() - started)
            return result

        return call

    threadpool_limits(1)
    run(table.with_name("500.csv"))  # loads the libraries and the kernels
    inside: list[float] = []
    for name in ("fit", "predict"):
        setattr(ExtraTreesRegressor, name, clocked(getattr(ExtraTreesRegressor, name)))
    before, started = peak_megabytes(), time.perf_counter()
    loop = run(table).summary.train_seconds
    return time.perf_counter() - started, loop, sum(inside), peak_megabytes() - before


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6  # Linux counts kibibytes


def main() -> None:
    pool = ProcessPoolExecutor(1, max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, pool:
        tables = {rows: Path(folder, f"{rows}.csv") for rows in (500, 10_000, *SIZES)}
        for rows, table in tables.items():
            pool.submit(write, table, rows).result()
        _, loop, inside, _ = pool.submit(measure, AS_BESIDE_THE_PEER, tables[10_000]).result()
        print(f"FQI on 10,000 rows spends {inside / loop:.1%} of its loop in the regressor.\n")
        print("| agent | rows | seconds outside | µs a row | MB added | bytes a row |")
        print("|---|---|---|---|---|---|")
        for name, overrides in (("fqi", SMALL_TREES), ("lspi", LSPI)):
            for rows in SIZES:
                job = pool.submit(measure, f"{overrides} env=none", tables[rows])
                total, _, inside, memory = job.result()
                outside, per_row = total - inside, 1e6 / rows
                cells = f"{outside:.1f} | {outside * per_row:.1f} | {memory:.0f}"
                print(f"| {name} | {rows:,} | {cells} | {memory * per_row:.0f} |", flush=True)


if __name__ == "__main__":
    main()
