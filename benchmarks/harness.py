"""Running each side in a process of its own, in turns, and comparing the medians."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
PLAIN = "plain"  # a script of our own, which needs only the libraries that rlx has

# One run of one side, which returns its seconds per unit of work.
Measure = Callable[[], float]


@dataclass(frozen=True)
class Comparison:
    """Several variants of rlx beside one peer. Each variant has the ratio that it should reach."""

    unit: str  # one unit of work, such as "update"
    peer: Measure
    variants: dict[str, tuple[Measure, float | None]]
    peer_name: str = "rlx"


COLUMNS = ("suite", "case", "per", "peer", "its time", "rlx", "ratio", "target")


def rows(comparison: Comparison, repeats: int) -> Iterator[tuple[str, ...]]:
    """A row of the table for each variant, less the suite's name."""
    sides = [comparison.peer, *(measure for measure, _ in comparison.variants.values())]
    for measure in sides[1:] if repeats < 3 else ():
        measure()  # fills the kernel cache; of three rounds, the median drops a cold one
    rounds = [[measure() for measure in sides] for _ in range(repeats)]
    peer, *ours = (statistics.median(times) for times in zip(*rounds, strict=True))
    shared = comparison.unit, comparison.peer_name, _duration(peer)
    for (case, (_, target)), own in zip(comparison.variants.items(), ours, strict=True):
        goal = f"{target:g}x{'' if peer / own >= target else ' **missed**'}" if target else ""
        yield case, *shared, _duration(own), f"{_figure(peer / own)}x", goal
        shared = "", "", ""


def run_rlx(overrides: Sequence[str], cores: int = 1) -> dict[str, Any]:
    """The run's summary, plus `process_seconds`. W&B logs offline."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "rlx", *overrides, "hydra.run.dir=run"]
        _, seconds = timed(command, folder, cores)
        summary = json.loads(Path(folder, "run", "summary.json").read_text())
    return summary | {"process_seconds": seconds}


def run_peer(peer: str, script: str, settings: dict[str, Any], cores: int = 1) -> dict[str, Any]:
    """Run `peers/<script>.py`, which reads JSON from its argument and prints JSON last."""
    command = [_peer_python(peer), HERE / "peers" / f"{script}.py", json.dumps(settings)]
    with tempfile.TemporaryDirectory() as folder:
        output, seconds = timed(command, folder, cores)
    return json.loads(output.splitlines()[-1]) | {"process_seconds": seconds}


def timed(command: Sequence[str | Path], folder: str, cores: int) -> tuple[str, float]:
    """A command's output and wall time, held to that many cores."""
    variables = (
        os.environ | dict.fromkeys(_THREAD_VARIABLES, str(cores)) | {"WANDB_MODE": "offline"}
    )
    allowed = sorted(os.sched_getaffinity(0))[-cores:]
    started = time.perf_counter()
    done = subprocess.run(
        command,
        cwd=folder,
        env=variables,
        capture_output=True,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return done.stdout, time.perf_counter() - started


def _peer_python(peer: str) -> Path:
    """Peers live in venvs of their own, made on first use from `peers/<peer>.txt`."""
    if peer == PLAIN:
        return Path(sys.executable)
    home = HERE / ".peers" / peer
    python = home / "bin" / "python"
    if not (home / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", home.resolve()], check=True)
        requirements = HERE / "peers" / f"{peer}.txt"
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", requirements], check=True)
        (home / "installed").touch()
    return python


def _duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.1 else (1e6, "µs")
    return f"{_figure(seconds * scale)} {unit}"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"
