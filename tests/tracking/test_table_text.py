"""The quick way to write a table of numbers reads back exactly."""

import csv
import io

import numpy as np
import pytest

from rlx.tracking.run_directory import _table_csv


@pytest.mark.parametrize("last", [0.1 + 0.2, np.nan, -np.inf])
def test_every_number_survives(last):
    counts, returns = np.array([0, 2**53, -3, 7]), np.array([-13.0, 1e-320, 1.5e300, last])
    text = _table_csv([counts, returns, counts]).decode()
    rows = list(csv.reader(io.StringIO(text)))
    assert text.startswith("0,-13.0,0\n") and text.endswith(",7\n")
    assert [int(row[2]) for row in rows] == counts.tolist()
    np.testing.assert_array_equal([float(row[1]) for row in rows], returns)
