"""What a run directory may make rlx import, unless the user trusts it."""

import functools
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rlx.errors import UsageError
from rlx.experiment.catalog import builtin_config_dir
from rlx.spaces import Spaces

# Public classes that only compute. RecordVideo writes wherever its settings say.
_LIBRARY_CLASS = re.compile(
    r"(torch\.(nn|optim)|gymnasium\.wrappers|sklearn\.(compose|cross_decomposition|dummy|ensemble"
    r"|gaussian_process(\.kernels)?|kernel_approximation|kernel_ridge|linear_model|neighbors"
    r"|neural_network|pipeline|preprocessing|svm|tree))\.(?!RecordVideo)[A-Z]\w*"
)
_SAFE_PATH = "PYTHONSAFEPATH"
_AFTERSTATE_FUNCTIONS = (
    "rlx.envs.finite.inventory.afterstates",
    "rlx.envs.finite.tic_tac_toe.afterstates",
    "rlx.envs.gym_afterstates.from_method",
)


def outside_code(settings: Any) -> list[str]:
    """The names in these settings of code other than rlx's and its libraries' known parts."""
    return [name for name in dict.fromkeys(_names(settings, "")) if not _is_known(name)]


def outside_afterstates(spaces: Spaces) -> list[str]:
    """A policy file names a function of its own."""
    if spaces.afterstates is None:
        return []
    function = spaces.afterstates.function
    named = outside_code(spaces.afterstates.options)
    return named if function in _AFTERSTATE_FUNCTIONS else [function, *named]


def refuse_untrusted(directory: Path, names: Sequence[str]) -> None:
    if names:
        raise UsageError(
            f"{directory} would run code from outside rlx: {', '.join(map(repr, names))}.\n"
            "If you trust it, add --trust (in Python, trust=True)."
        )


def refuse_links(directory: Path) -> None:
    """Through a link, a file outside the directory could be changed, or sent to W&B."""
    own = ("*", ".hydra/*", "checkpoints/*", "pictures/*", "videos/*", "wandb/run.json*")
    for path in (path for pattern in own for path in directory.glob(pattern)):
        if path.is_symlink():
            raise UsageError(f"{path} is a link. If you trust where it leads, add --trust.")


@contextmanager
def ignoring_the_working_folder() -> Iterator[None]:
    """A worker starts as `python -m`, which looks for every module in that folder first."""
    before, os.environ[_SAFE_PATH] = os.environ.get(_SAFE_PATH), "1"
    try:
        yield
    finally:
        del os.environ[_SAFE_PATH]
        os.environ.update({} if before is None else {_SAFE_PATH: before})


def _names(node: Any, key: str, parent: str = "") -> Iterator[str]:
    if isinstance(node, dict):
        for name, value in node.items():
            yield from _names(value, str(name), key)
    elif isinstance(node, list | tuple):
        yield from [key] if key == "_args_" else []  # which would hide what an argument is for
        for item in node:
            yield from _names(item, key, parent)
    elif isinstance(node, str) and (parent, key, node) != ("optimizer", "_target_", "auto"):
        if key == "memory":  # a folder from which scikit-learn's Pipeline loads pickles
            yield f"memory={node}"
        is_imported = key in ("_target_", "wrappers", "factory") or (key == "id" and ":" in node)
        # Hydra would resolve an interpolation under a nested target, perhaps to a name.
        if is_imported or "${" in node or (parent, key) == ("optimizer", "name"):
            yield node


def _is_known(name: str) -> bool:
    return name in _shipped_targets() or bool(_LIBRARY_CLASS.fullmatch(name))


@functools.cache
def _shipped_targets() -> frozenset[str]:
    texts = (path.read_text(encoding="utf-8") for path in builtin_config_dir().rglob("*.yaml"))
    pattern = r"_target_: (\w+\.[\w.]+)"
    return frozenset(name for text in texts for name in re.findall(pattern, text))
