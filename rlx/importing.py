"""Finding the class or function that a setting names."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from rlx.errors import UsageError

SCRIPT = "__main__"  # the module of what a script or a notebook defines


def locate(key: str, path: Any) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        if str(path).startswith((f"{SCRIPT}:", f"{SCRIPT}.")):
            raise UsageError(
                f"{key}={path} was defined in a script or notebook, and is not defined here.\n"
                "Use rlx.load or rlx.resume where it is. For the rlx command, train with it "
                "imported from a module; rlx export --no-env needs no env."
            ) from None
        own = Path(str(path).replace(":", ".").partition(".")[0] + ".py")
        found = getattr(sys.modules.get(own.stem), "__file__", None)
        if own.stem in sys.modules and own.is_file() and Path(str(found)) != own.absolute():
            raise UsageError(
                f"{key}={path}: Python has another module called {own.stem}. Rename {own}."
            ) from None
        raise UsageError(
            f"{key}={path} cannot be imported: {error}.\n"
            "Write module.Name or module:Name, with no folder or .py, for a module that is "
            "installed or in the working directory."
        ) from None
