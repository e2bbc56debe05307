"""What Windows does differently, as far as it can be imitated anywhere."""

import io
import sys
from pathlib import Path, PureWindowsPath

from rlx.cli import main
from rlx.shell import as_words, command_line
from rlx.tracking.files import replace_file


def test_a_printed_path_needs_no_quotes():
    assert command_line("rlx", "eval", PureWindowsPath(r"C:\runs\0")) == "rlx eval C:/runs/0"


def test_overrides_as_text_keep_their_backslashes():
    words = as_words(r"""data.path=C:\logs\new.csv "hydra.run.dir='my runs'" """)
    assert words == [r"data.path=C:\logs\new.csv", "hydra.run.dir='my runs'"]


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], Path.replace

    def reluctant(draft, path):
        if refusals:
            raise refusals.pop()
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", reluctant)
    replace_file(tmp_path / "summary.json", b"new")
    assert not refusals and (tmp_path / "summary.json").read_bytes() == b"new"


def test_text_that_the_output_cannot_encode_is_escaped(tmp_path, monkeypatch):
    (tmp_path / "target").mkdir()
    (tmp_path / "target/mine.yaml").write_text("# λ-returns\n", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["list", "target", "--config-dir", str(tmp_path)]) == 0
    pipe.flush()
    assert rb"\u03bb-returns" in pipe.buffer.getvalue()
