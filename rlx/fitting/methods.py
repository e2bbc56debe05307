"""Matching the fitted agent's method to its value."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from rlx.errors import UsageError
from rlx.fitting.fit import Fit, Regression, Regressor
from rlx.interfaces import QFunction
from rlx.values.encodings import AfterstateValues
from rlx.values.traces import NoTraces, Traces

Method = Literal["regression", "least_squares"]


def choose_method(
    method: Method, value: QFunction, gamma: float, ridge: float, traces: Traces | NoTraces
) -> tuple[Callable[..., Fit], dict[str, str]]:
    """What binds a value to its rows, and the settings that it has no use for."""
    if isinstance(traces, Traces) and traces.kind not in ("auto", "accumulating"):
        raise UsageError("Least squares has only accumulating traces. Use traces=accumulating.")
    if method == "regression" and isinstance(traces, Traces):
        raise UsageError("Regression has one-step targets. Use traces=none, or agent=lstd or lspi.")
    if method == "regression" and isinstance(value, Regressor):
        return partial(Regression, gamma=gamma), {"agent.ridge": "it applies to linear values"}
    if getattr(value, "weights", None) is None:
        others = ", trees, sklearn or sigmoid_net" if method == "regression" else ""
        raise UsageError(
            f"agent.method={method} cannot fit this value. Choose from value=linear, table{others}."
        )
    if isinstance(value, AfterstateValues):
        raise UsageError("Least squares cannot fit afterstates. Use value.actions=outputs.")

    from rlx.fitting.least_squares import LeastSquaresTD, LinearRegression

    ignored = {"optimizer": "least squares takes no gradient steps"}
    if method == "regression":
        return partial(LinearRegression, gamma=gamma, ridge=ridge), ignored
    lam = traces.lam if isinstance(traces, Traces) else 0.0
    ignored["traces.cutoff"] = "least squares keeps whole traces"
    return partial(LeastSquaresTD, gamma=gamma, ridge=ridge, lam=lam), ignored
