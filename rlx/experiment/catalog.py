"""The config groups and their options, read straight from the files."""

from pathlib import Path

import rlx
from rlx.errors import UsageError

# These are picked by the agent and the env, not by users.
_INTERNAL_GROUPS = ("family", "tuned", "hydra")


def builtin_config_dir() -> Path:
    """`conf` is inside an installed package, and beside it in a checkout."""
    package = Path(rlx.__file__).parent
    return package / "conf" if (package / "conf").is_dir() else package.parent / "conf"


def catalog(config_dir: Path | None = None) -> dict[str, dict[str, str]]:
    """Each group's options, with the comment that opens each file."""
    groups: dict[str, dict[str, str]] = {}
    for folder in (builtin_config_dir(), *([config_dir] if config_dir else [])):
        for path in sorted(folder.glob("*/*.yaml")):
            if path.parent.name not in _INTERNAL_GROUPS:
                groups.setdefault(path.parent.name, {}).setdefault(path.stem, _description(path))
    return groups


def refuse_shadowed(config_dir: Path) -> None:
    """Hydra takes the built-in file of a name, and says nothing of the user's."""
    builtin = builtin_config_dir()
    for path in sorted(builtin.glob("*/**/*.yaml")):
        own = config_dir / path.relative_to(builtin)
        if own.is_file() and not own.samefile(path):
            raise UsageError(
                f"{own} would be ignored, because rlx has a file of that name. "
                f"Rename it, as to my_{own.name}."
            )


def _description(path: Path) -> str:
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    first = next((line for line in lines if "@package" not in line), "")
    return first.removeprefix("#").strip() if first.startswith("#") else ""
