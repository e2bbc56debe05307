import zipfile

import numpy as np
import pytest
import torch

from rlx import UsageError
from rlx.training.state_file import is_intact, read_state, write_state


def test_every_kind_of_value_comes_back_as_it_was(tmp_path):
    plain = {0: [None, True, 2**100, float("inf"), "é"], "pair": (1, b"\0a"), "empty": {}}
    arrays = [np.arange(6).reshape(2, 3).T, np.empty((0, 4)), np.array("text"), np.float32(2)]
    tensors = [
        torch.arange(4, dtype=torch.bfloat16).reshape(2, 2).T,
        torch.tensor(0.0),
        torch.ones(0),
    ]
    write_state(tmp_path / "s.zip", {"plain": plain, "arrays": arrays, "tensors": tensors})
    state = read_state(tmp_path / "s.zip")
    assert state["plain"] == plain
    for read, written in zip(state["arrays"], arrays, strict=True):
        assert type(read) is type(written)
        np.testing.assert_array_equal(read, written, strict=True)
    torch.testing.assert_close(state["tensors"], tensors, rtol=0, atol=0)


def test_a_large_array_costs_what_it_has_filled_and_is_read_in_place(tmp_path):
    replay = np.zeros(10_000_000, np.uint8)
    replay[:1000] = 7
    write_state(tmp_path / "s.zip", {"replay": replay})
    assert (tmp_path / "s.zip").stat().st_size < 1_100_000
    stale = np.ones_like(replay)
    assert read_state(tmp_path / "s.zip", into={"replay": stale})["replay"] is stale
    np.testing.assert_array_equal(stale, replay)


def test_a_file_that_is_cut_short_anywhere_is_not_intact(tmp_path):
    path = tmp_path / "s.zip"
    write_state(path, {"weights": np.arange(50)})
    whole = path.read_bytes()
    assert is_intact(path)
    for size in range(0, len(whole), 7):
        path.write_bytes(whole[:size])
        assert not is_intact(path)


def test_no_flipped_bit_changes_what_an_intact_file_holds(tmp_path):
    path, state = tmp_path / "s.zip", {"a": np.arange(1, 5), "b": np.ones(3), "c": np.ones(1)}
    write_state(path, state)
    whole = path.read_bytes()
    for place, bit in np.ndindex(len(whole), 8):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << bit]) + whole[place + 1 :])
        if is_intact(path):
            np.testing.assert_equal(read_state(path), state)


def test_objects_are_neither_written_nor_read(tmp_path):
    with pytest.raises(UsageError, match="cannot hold a set"):
        write_state(tmp_path / "s.zip", {"seen": {1}})
    with zipfile.ZipFile(tmp_path / "s.zip", "w") as archive:
        archive.writestr("state.json", '{"array": [0, "|O", [1]]}')
    with pytest.raises(ValueError, match="objects"):
        read_state(tmp_path / "s.zip")
