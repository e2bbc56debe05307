"""Imports point one way, as docs/architecture.md describes."""

import ast
from pathlib import Path

import pytest

import rlx

PACKAGE = Path(rlx.__file__).parent
# From the top down. The small modules at the package's root come last.
LAYERS = [
    {"__init__", "__main__", "cli", "commands"},
    {"tuning"},
    {"experiment"},
    {"analysis", "export", "pictures", "tracking"},
    {"training"},
    {"agents"},
    {"policy", "lifting"},
    {"data", "fitting", "envs", "replay", "values", "rules"},
]
MODULES = sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))


def depth(name):
    return next((i for i, layer in enumerate(LAYERS) if name in layer), len(LAYERS))


def imported_names(module):
    for node in ast.walk(ast.parse((PACKAGE / module).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


@pytest.mark.parametrize("folder", sorted({module.partition("/")[0] for module in MODULES}))
def test_a_layer_imports_only_from_those_below(folder):
    own = depth(folder.removesuffix(".py"))
    for module in (module for module in MODULES if module.partition("/")[0] == folder):
        for top, *inner in imported_names(module):
            if top == "rlx" and inner:
                assert depth(inner[0]) >= own, f"{module} imports rlx.{inner[0]}"
            if top in ("hydra", "omegaconf"):
                assert own <= depth("experiment"), f"{module} imports {top}"
