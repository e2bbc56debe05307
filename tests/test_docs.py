"""The manual, held to the product. tests/test_examples.py runs the examples' commands."""

import re
import shlex
from pathlib import Path

import pytest
import yaml

from rlx.cli import COMMANDS, main
from rlx.experiment.jobs import compose_jobs
from tests.sweeping import ROOT

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = sorted(ROOT.glob("examples/*/README.md"))
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.S | re.M)


def text(page):
    return page.read_text(encoding="utf-8")


def name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, *languages):
    return [body for language, body in FENCED.findall(text(page)) if language in languages]


def commands(page):
    lines = "".join(blocks(page, "", "sh")).splitlines()
    return [line for line in lines if re.match(r"(rlx|make|pip|python3?|wandb)\b", line)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text(page)), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", MANUAL + EXAMPLES, ids=name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https:)(\S+?)\)", FENCED.sub("", text(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_the_readme_leads_to_every_page():
    assert [name(page) for page in MANUAL[1:] if f"({name(page)}" not in text(MANUAL[0])] == []


def test_commands_paste_into_any_shell():
    """zsh expands brackets and, at its prompt, knows no comments. Only double quotes suit all."""
    lines = [line for page in MANUAL + EXAMPLES for line in commands(page)]
    unquoted = {line: re.sub(r'"[^"]*"', "", line) for line in lines}
    assert [line for line in lines if re.search(r"[][(){}*?#&;'$]", unquoted[line])] == []


@pytest.mark.parametrize("page", MANUAL, ids=name)
def test_commands_compose_and_their_flags_exist(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for body in blocks(page, "yaml"):
        if own_file := re.search(r"^# (\S+\.yaml)$", body, re.M):
            Path(own_file[1]).parent.mkdir(parents=True)
            Path(own_file[1]).write_text(body, encoding="utf-8")
    for program, *words in map(shlex.split, commands(page)):
        if program != "rlx":
            continue
        command = words[0] if words and words[0] in COMMANDS else "train"
        with pytest.raises(SystemExit):
            main([command, "--help"])
        flags = set(re.findall(r"-[-\w]+", capsys.readouterr().out))
        assert {word for word in words if word.startswith("-")} <= flags, words
        if command == "train":
            folder = (
                Path(words[words.index(flag) + 1]) if (flag := "--config-dir") in words else None
            )
            assert compose_jobs([word for word in words if "=" in word], folder)


def keys_in(node):
    for key, value in node.items():
        if key not in ("defaults", "tuned", "hydra"):
            yield key
            yield from keys_in(value) if isinstance(value, dict) else ()


def test_every_option_and_key_is_named():
    code = " ".join(span for page in MANUAL for span in re.findall(r"`([^`\n]+)`", text(page)))
    known = set(re.findall(r"\w+", code + " ".join(c for page in MANUAL for c in commands(page))))
    named = []
    for file in [ROOT / "conf/config.yaml", *ROOT.glob("conf/*/*.yaml")]:
        group, keys = file.parent.name, list(keys_in(yaml.safe_load(text(file)) or {}))
        words = {"conf": keys, "family": keys, "experiment": []}
        named += [(name(file), word) for word in words.get(group, [file.stem, *keys])]
    assert [(file, word) for file, word in named if word not in known] == []
