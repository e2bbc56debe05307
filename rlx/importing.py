"""Finding the class or function that a setting names."""

import pkgutil
from typing import Any

from rlx.errors import UsageError


def locate(key: str, path: Any) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise UsageError(
            f"{key}={path} cannot be imported: {error}.\n"
            "Write module.Name or module:Name, with no folder or .py, for a module that is "
            "installed or in the working directory."
        ) from None
