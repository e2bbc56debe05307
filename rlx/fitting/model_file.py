"""Fitted scikit-learn models as skops bytes, which load without running code from the file."""

import zipfile
from typing import Any

import numpy as np

from rlx.errors import UsageError

# What fitted regressors hold beyond skops's own list. A file can have any of these called, so never
# trust a whole package: NumPy alone has functions that run source code.
_TRUSTED_NAMES = {
    "scipy._lib.array_api_compat.numpy._aliases": "asarray",
    "scipy.interpolate._bsplines": "BSpline",
    "sklearn._loss.loss": "HalfTweedieLoss HalfTweedieLossIdentity",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.gaussian_process.kernels": "ConstantKernel DotProduct ExpSineSquared Exponentiation "
    "Matern Product RBF RationalQuadratic Sum WhiteKernel",
    "sklearn.metrics._dist_metrics": "ChebyshevDistance64 EuclideanDistance64 ManhattanDistance64 "
    "MinkowskiDistance64",
    "sklearn.neighbors._ball_tree": "BallTree",
    "sklearn.neighbors._kd_tree": "KDTree",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.tree._tree": "Tree",
    "sklearn.utils._bunch": "Bunch",
}
_TRUSTED_TYPES = {f"{at}.{name}" for at, names in _TRUSTED_NAMES.items() for name in names.split()}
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
