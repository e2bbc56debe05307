"""What produced a run: library versions, the git commit and hashes of the source."""

import functools
import hashlib
import platform
import shutil
import subprocess
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import rlx

_LIBRARIES = ("numpy", "numba", "scipy", "torch", "gymnasium", "hydra-core", "wandb")


@functools.cache
def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"rlx": rlx.__version__, "python": platform.python_version(), **libraries}


def git_commit() -> str | None:
    """The commit checked out in the working directory, if it is in a repository."""
    if not shutil.which("git"):
        return None
    answer = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True)
    return answer.stdout.decode().strip() if answer.returncode == 0 else None


@functools.cache
def package_digest() -> str:
    return digest(sorted(Path(rlx.__file__).parent.rglob("*.py"), key=Path.as_posix))


def digest(files: Iterable[Path]) -> str:
    whole = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:16]
