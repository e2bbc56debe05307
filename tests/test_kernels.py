import subprocess
import sys

import numpy as np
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
