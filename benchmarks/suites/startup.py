"""Whole processes, beside the time that Python takes to import Stable-Baselines3, on one core."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Comparison, run_peer, run_rlx, timed

ANSWERS = {
    "`rlx --help`": ("--help", 0),
    "an unknown option": ("agent=dqm", 2),
    "an unknown key": ("agent.gama=0.9", 2),
    "a value out of range": ("agent.gamma=2", 2),
    "parts that do not fit": ("target=sarsa", 2),
}
TABULAR, SHORT_DQN = "agent=q_learning env=cliff_walking", "trainer.steps=1500"
RUNS = {
    "a tabular run of 100 steps": f"{TABULAR} trainer.steps=100",
    "a DQN run of 1,500 steps": SHORT_DQN,
    "a tabular run of the default length": TABULAR,
    "a DQN run of the default length": "",
}
EXPECTING = "import sys, rlx.cli; code = int(sys.argv.pop()); assert rlx.cli.main() == code"
TWICE = """
import sys, time, rlx
rlx.run(sys.argv[1], quiet=True)
started = time.perf_counter()
rlx.run(sys.argv[1], quiet=True)
print(time.perf_counter() - started)
"""


def comparisons() -> Iterator[Comparison]:
    variants = {case: (partial(_answer, *given), 4) for case, given in ANSWERS.items()}
    variants |= {case: (partial(_run, overrides), 1) for case, overrides in RUNS.items()}
    variants["a second `rlx.run` of 1,500 steps"] = _second_call, None
    yield Comparison("process", _import, variants, "importing Stable-Baselines3")


def _import() -> float:
    return run_peer("sb3", "sb3_import", {})["process_seconds"]


def _answer(argument: str, exit_code: int) -> float:
    return _script(EXPECTING, argument, str(exit_code))[1]


def _run(overrides: str) -> float:
    return run_rlx(overrides.split())["process_seconds"]


def _second_call() -> float:
    return float(_script(TWICE, SHORT_DQN)[0])


def _script(source: str, *arguments: str) -> tuple[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        return timed([sys.executable, "-c", source, *arguments], folder, cores=1)
