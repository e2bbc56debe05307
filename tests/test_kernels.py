import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from rlx.streams import normal, streams, uniform


def test_a_cached_kernel_is_recompiled_when_a_kernel_that_it_calls_changes(tmp_path):
    header = "from rlx.kernels import kernel\n"
    caller = "from inner import base\n@kernel\ndef doubled():\n    return 2 * base()\n"
    (tmp_path / "outer.py").write_text(header + caller)

    def run_with(value):
        (tmp_path / "inner.py").write_text(f"{header}@kernel\ndef base():\n    return {value}\n")
        command = [sys.executable, "-B", "-c", "import outer; print(outer.doubled())"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return int(done.stdout), "Compiling" in done.stderr

    assert [run_with(1), run_with(1), run_with(5)] == [(2, True), (2, False), (10, True)]


@pytest.mark.skipif(sys.platform == "win32", reason="HOME does not place the cache there")
def test_a_read_only_install_caches_in_the_home_and_works_even_without_one(tmp_path):
    (tmp_path / "fixed.py").write_text("from rlx.kernels import kernel\none = kernel(lambda: 1)\n")
    (tmp_path / "__pycache__").touch()  # a file in the way stops even root
    unset = ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    variables = {name: value for name, value in os.environ.items() if name not in unset}

    def notice(home):
        command = [sys.executable, "-c", "import fixed; assert fixed.one() == 1"]
        options = {"cwd": tmp_path, "env": variables | {"HOME": str(tmp_path / home)}}
        return subprocess.run(command, capture_output=True, text=True, check=True, **options).stderr

    assert "later runs load them" in notice("home") and list(tmp_path.glob("home/**/fixed*.nbi"))
    assert "set NUMBA_CACHE_DIR" in notice("__pycache__")


RACER = """
import pathlib, sys, time, numpy as np
from numba.core.caching import IndexDataCacheFile as Index
from shared import doubled

# All have compiled before any saves, and each dawdles between reading the index and writing it.
save, write = doubled._cache.save_overload, Index._save_index
def save_together(*arguments):
    pathlib.Path(f"{sys.argv[1]}.ready").touch()
    while len(list(pathlib.Path().glob("*.ready"))) < 4:
        time.sleep(0.01)
    save(*arguments)
doubled._cache.save_overload = save_together
Index._save_index = lambda *arguments: time.sleep(0.3) or write(*arguments)
print(*(int(doubled(np.array([3], kind))) for kind in sys.argv[1:]))
"""


def test_processes_that_start_at_once_on_a_cold_cache_all_work_and_leave_it_whole(tmp_path):
    source = "from rlx.kernels import kernel\n@kernel\ndef doubled(x):\n    return 2 * x[0]\n"
    (tmp_path / "shared.py").write_text(source)
    kinds = ["float32", "float64", "int16", "int64"]

    def start(*kinds):
        command, pipe = [sys.executable, "-c", RACER, *kinds], subprocess.PIPE
        return subprocess.Popen(command, cwd=tmp_path, stdout=pipe, stderr=pipe, text=True)

    racers = [start(kind) for kind in kinds]
    assert [racer.communicate(timeout=300)[0] for racer in racers] == ["6\n"] * 4
    assert start(*kinds).communicate(timeout=300) == ("6 6 6 6\n", "")  # nothing was compiled


def test_streams_are_splitmix64():
    random = np.array([1234567], np.uint64)
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [uniform(random, 0) for _ in published] == [(n >> 11) / 2**53 for n in published]


def test_neighbouring_seeds_and_purposes_are_unrelated():
    first, second = (streams(range(5000), purpose) for purpose in ("one", "other"))
    draws = np.array([[normal(random, s) for s in range(5000)] for random in (first, second)])
    assert stats.kstest(draws[0], "norm").pvalue > 0.01
    assert stats.pearsonr(*draws).pvalue > 0.01
    assert stats.pearsonr(draws[0, 1:], draws[0, :-1]).pvalue > 0.01
