"""Fitted scikit-learn models as skops bytes, which load without running code from the file."""

import zipfile
from typing import Any

import numpy as np

from rlx.errors import UsageError

# What fitted regressors hold beyond skops's own list. Each is inert data: never add a function,
# or a whole package, since a file could then have it called.
_TRUSTED_TYPES = frozenset(
    {
        "numpy.dtype",
        "sklearn.tree._tree.Tree",
    }
)
_LIBRARIES = {"builtins", "numpy", "scipy", "sklearn"}


def dump_models(models: dict[int, Any]) -> np.ndarray:
    import skops.io

    content = skops.io.dumps(models, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    return np.frombuffer(content, np.uint8)


def load_models(stored: np.ndarray, template: Any) -> dict[int, Any]:
    import skops.io

    content = stored.tobytes()
    try:
        types = skops.io.get_untrusted_types(data=content)
        if refused := _refused(types, template):
            raise UsageError(
                f"The policy holds a {refused}, which could run code, so it is not loaded. "
                "Fit it again."
            )
        return skops.io.loads(content, trusted=types)
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise UsageError(f"The policy is damaged: {error}. Restore it or fit it again.") from None


def check_storable(model: Any) -> None:
    """Better to learn it after the first fit than when the policy is next needed."""
    import skops.io

    try:
        types = skops.io.get_untrusted_types(data=dump_models({0: model}).tobytes())
        cause = (refused := _refused(types, model)) and f"it holds a {refused}"
    except TypeError as error:
        cause = str(error).rstrip(".")
    if cause:
        raise UsageError(
            f"value: a fitted {type(model).__name__} cannot be stored safely: {cause}.\n"
            "Choose another regressor, or other settings for it."
        )


def _refused(types: list[str], template: Any) -> str | None:
    """A regressor from another package may hold that package's types: its code runs anyway."""
    parts = [template, *template.get_params().values()]
    packages = {_package(type(p).__module__) for p in parts if hasattr(p, "get_params")}
    foreign = (name for name in types if _package(name) not in packages - _LIBRARIES)
    return next((name for name in foreign if name not in _TRUSTED_TYPES), None)


def _package(name: str) -> str:
    return name.partition(".")[0]
