"""Imports point one way: down the table of layers in docs/architecture.md."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

import rlx

PACKAGE = Path(rlx.__file__).parent
PAGE = (Path(__file__).parents[1] / "docs/architecture.md").read_text(encoding="utf-8")
TABLE = PAGE.partition("## Layers")[2].partition("\n## ")[0]
LAYERS = ["__init__", "__main__", *re.findall(r"^\| `(\w+)/?` \|", TABLE, re.MULTILINE)]
SMALL_MODULES = {path.stem for path in PACKAGE.glob("*.py")} - set(LAYERS)


def depth(name):
    """What is neither a layer nor a module, such as `rlx.run`, comes from `__init__`."""
    return LAYERS.index(name) if name in LAYERS else len(LAYERS) if name in SMALL_MODULES else 0


def used_names(source, package):
    """Wherever they stand: in an import, in an attribute of `rlx`, or in a string."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)
            case ast.Attribute(ast.Name("rlx"), name) if not name.startswith("__"):
                yield f"rlx.{name}"
            case ast.Constant(str(text)) if re.fullmatch(r"rlx\.\w[\w.]*", text):
                yield text


def wrong_way(module, source):
    """`module` is a path inside the package."""
    own = depth(module.parts[0].removesuffix(".py"))
    for name in used_names(source, ".".join(("rlx", *module.parts[:-1]))):
        top, *inner = name.split(".")
        is_above = top == "rlx" and inner and depth(inner[0]) < own
        if is_above or (top in ("hydra", "omegaconf") and own > depth("experiment")):
            yield f"{module} uses {name}"


def test_every_package_is_a_layer():
    packages = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    assert packages | {path.stem for path in PACKAGE.glob("*.py")} == {*LAYERS, *SMALL_MODULES}


def test_a_layer_uses_only_those_below():
    sources = {p.relative_to(PACKAGE): p.read_text(encoding="utf-8") for p in PACKAGE.rglob("*.py")}
    assert [fault for item in sources.items() for fault in wrong_way(*item)] == []


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("rules/new.py", "from rlx.agents.online import OnlineAgent"),
        ("rules/new.py", "import rlx.values.linear"),
        ("rules/new.py", "from rlx import training"),
        ("rules/new.py", "from ..replay import memory"),
        ("rules/new.py", "def later():\n    from rlx.experiment.parts import Parts"),
        ("rules/new.py", "import rlx\nrlx.run()"),
        ("rules/new.py", "import_module('rlx.tracking.summary')"),
        ("tracking/new.py", "from rlx.analysis.tables import digits"),
        ("training/new.py", "from omegaconf import DictConfig"),
        ("spaces.py", "from rlx.interfaces import Part"),
    ],
)
def test_each_way_of_reaching_up_is_caught(module, source):
    assert list(wrong_way(Path(module), source))
