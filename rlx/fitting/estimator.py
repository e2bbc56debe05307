"""Action values from any scikit-learn regressor."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np

from rlx.errors import UsageError, missing_extra
from rlx.fitting.fit import Regressor
from rlx.fitting.forest import Forest
from rlx.fitting.model_file import check_storable, dump_models, load_models
from rlx.fitting.per_seed import per_seed
from rlx.interfaces import Arrays, QFunction
from rlx.spaces import Spaces
from rlx.streams import stream_seed
from rlx.values.inputs import NetworkInputs

Actions = Literal["models", "input"]
_SKOPS = "models.skops"
# Up to this many rows, scikit-learn's cost per tree and call is most of a prediction.
_FEW_ROWS = 256


def estimator(
    seeds: Sequence[int],
    spaces: Spaces,
    model: Callable[..., Any],
    actions: Actions = "models",
    **options: Any,
) -> QFunction:
    """The regressor `model(**options)`: one for each action, or one with the action as an input."""
    import sklearn.base

    try:
        template = model(**options)
        if not sklearn.base.is_regressor(template):
            raise TypeError("it is not a regressor")
        if hasattr(template, "_parameter_constraints"):
            template._validate_params()  # scikit-learn itself waits for the first fit
    except (TypeError, ValueError) as error:
        raise UsageError(
            f"value: cannot use {model.__name__}: {str(error).rstrip('.')}.\n"
            "With value=sklearn, name a regressor in value._target_ and add +value.NAME=..."
        ) from None
    return per_seed([Estimator(seed, spaces, template, actions) for seed in seeds])


def extra_trees(
    seeds: Sequence[int], spaces: Spaces, actions: Actions = "models", **options: Any
) -> QFunction:
    try:
        from sklearn.ensemble import ExtraTreesRegressor
    except ImportError:
        raise missing_extra("value=trees", "sklearn") from None
    return estimator(seeds, spaces, ExtraTreesRegressor, actions, **options)


class Estimator(Regressor):
    """Discrete columns, and the action when it is an input, are one-hot."""

    group_size = 1

    def __init__(self, seed: int, spaces: Spaces, model: Any, actions: Actions) -> None:
        import sklearn.base

        self.template = sklearn.base.clone(model)
        unseeded = [
            name
            for name, setting in model.get_params().items()
            if name.endswith("random_state") and setting is None
        ]
        self.template.set_params(**dict.fromkeys(unseeded, stream_seed(seed, "regressor") % 2**32))
        self.inputs, self.n_actions = NetworkInputs(1, spaces, "none"), spaces.n_actions
        self.one_model, self.is_forest = actions == "input", Forest.can_hold(model)
        if not (self.is_forest or find_spec("skops")):
            raise missing_extra(f"Storing a {type(model).__name__}", "sklearn")
        self.targets_finite = True
        self._hold({})

    def fit(self, obs: np.ndarray, action: np.ndarray, target: np.ndarray) -> None:
        self.targets_finite = bool((np.abs(target) < np.finfo(np.float32).max).all())
        if not self.targets_finite:
            return
        x = self.inputs(obs[None])[0]
        is_first = not self.models
        self._hold({})  # frees the old models first
        if self.one_model:
            self._hold({0: self._fitted(self._with_action(x, action), target)})
        else:
            taken = {a: action == a for a in np.flatnonzero(np.bincount(action)).tolist()}
            self._hold({a: self._fitted(x[rows], target[rows]) for a, rows in taken.items()})
        if is_first and not self.is_forest:
            check_storable(next(iter(self.models.values())))

    def predict(self, obs: np.ndarray) -> np.ndarray:
        x = self.inputs(obs)[0]
        q = np.zeros((1, len(x), self.n_actions))
        for a in range(self.n_actions):
            if (key := 0 if self.one_model else a) in self.models:
                q[0, :, a] = self._predict(key, self._with_action(x, a) if self.one_model else x)
        return q

    def finite(self) -> np.ndarray:
        return np.array([self.targets_finite])

    def policy_arrays(self, s: int) -> Arrays:
        if not self.is_forest:
            return {_SKOPS: dump_models(self.models)}
        return {
            f"trees.{key}.{name}": array
            for key in self.models
            for name, array in vars(self._forest(key)).items()
        }

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        if _SKOPS in arrays:
            self._hold(load_models(arrays[_SKOPS], self.template))
            return
        width, forests = self.inputs.size + self.one_model * self.n_actions, {}
        for key in range(self.n_actions):
            if f"trees.{key}.roots" in arrays:
                stored = (arrays[f"trees.{key}.{field.name}"] for field in fields(Forest))
                forests[key] = Forest(*stored).checked(width)
        self._hold(forests)
        self._forests.update(forests)

    def state_dict(self) -> dict[str, Any]:
        return self.policy_arrays(0) | {"targets_finite": np.array(self.targets_finite)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.load_policy_arrays(0, dict(state))
        self.targets_finite = bool(state["targets_finite"])

    def _hold(self, models: dict[int, Any]) -> None:
        self.models = models
        self._forests: dict[int, Forest] = {}

    def _fitted(self, x: np.ndarray, target: np.ndarray) -> Any:
        import sklearn.base

        try:
            return sklearn.base.clone(self.template).fit(x, target)
        except ValueError as error:
            raise _unfit(self.template, len(x), error) from None

    def _forest(self, key: int) -> Forest:
        if key not in self._forests:
            self._forests[key] = Forest.of(self.models[key])
        return self._forests[key]

    def _predict(self, key: int, x: np.ndarray) -> np.ndarray:
        if self.is_forest and len(x) <= _FEW_ROWS:
            return self._forest(key).predict(x)
        try:
            return np.ravel(self.models[key].predict(x))
        except ValueError as error:
            raise _unfit(self.template, len(x), error) from None

    def _with_action(self, x: np.ndarray, action: np.ndarray | int) -> np.ndarray:
        joined = np.zeros((len(x), x.shape[1] + self.n_actions), np.float32)
        joined[:, : x.shape[1]] = x
        joined[np.arange(len(x)), x.shape[1] + action] = 1.0
        return joined


def _unfit(model: Any, rows: int, error: ValueError) -> UsageError:
    cause = str(error).splitlines()[0].rstrip(".")
    return UsageError(
        f"value: {type(model).__name__} failed on {rows:,} rows: {cause}.\n"
        "Check its settings, and that every action has enough rows."
    )
