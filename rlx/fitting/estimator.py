"""Action values from any scikit-learn regressor."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np

from rlx.errors import UsageError, first_line, missing_extra
from rlx.fitting.fit import Regressor
from rlx.fitting.forest import Forest
from rlx.fitting.model_file import check_storable, dump_models, load_models
from rlx.fitting.per_seed import per_seed
from rlx.fitting.pooled import Pooled
from rlx.interfaces import Arrays, QFunction
from rlx.settings import Count
from rlx.spaces import Spaces
from rlx.streams import stream_seed
from rlx.values.inputs import NetworkInputs

Actions = Literal["models", "input"]
_SKOPS = "models.skops"


def estimator(
    seeds: Sequence[int],
    spaces: Spaces,
    model: Callable[..., Any],
    actions: Actions = "models",
    pool: Count = 1,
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
    if pool > 1 and not Forest.can_hold(template):
        raise UsageError(f"value.pool joins forests, and {model.__name__} is none. Set it to 1.")
    make = partial(Estimator, spaces=spaces, model=template, actions=actions)
    return per_seed([Pooled(make(s), make(s), pool) if pool > 1 else make(s) for s in seeds])


def extra_trees(
    seeds: Sequence[int],
    spaces: Spaces,
    actions: Actions = "models",
    pool: Count = 1,
    **options: Any,
) -> QFunction:
    try:
        from sklearn.ensemble import ExtraTreesRegressor
    except ImportError:
        raise missing_extra("value=trees", "sklearn") from None
    return estimator(seeds, spaces, ExtraTreesRegressor, actions, pool, **options)


class Estimator(Regressor):
    """Discrete columns, and the action when it is an input, are one-hot."""

    stateful = ("targets_finite", "fits")
    group_size = 1

    def __init__(self, seed: int, spaces: Spaces, model: Any, actions: Actions) -> None:
        self.template, self.seed, self.fits = model, seed, 0
        self.unseeded = [
            name
            for name, setting in model.get_params().items()
            if name.endswith("random_state") and setting is None
        ]
        self.inputs, self.n_actions = NetworkInputs(1, spaces, "none"), spaces.n_actions
        self.one_model, self.is_forest = actions == "input", Forest.can_hold(model)
        if not (self.is_forest or find_spec("skops")):
            raise missing_extra(f"Storing a {type(model).__name__}", "sklearn")
        self.targets_finite = True
        self.models: dict[int, Any] = {}

    def fit(self, obs: np.ndarray, action: np.ndarray, target: np.ndarray) -> None:
        self.targets_finite = bool((np.abs(target) < np.finfo(np.float32).max).all())
        if not self.targets_finite:
            return
        x = self.inputs(obs[None])[0]
        is_first = not self.models
        self.models = {}  # frees the old models first
        if self.one_model:
            self.models = {0: self._fitted(self._with_action(x, action), target)}
        else:
            taken = {a: action == a for a in np.flatnonzero(np.bincount(action)).tolist()}
            self.models = {a: self._fitted(x[rows], target[rows]) for a, rows in taken.items()}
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
            for key, forest in self.models.items()
            for name, array in vars(forest).items()
        }

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        if _SKOPS in arrays:
            self.models = load_models(arrays[_SKOPS], self.template)
            return
        names = [field.name for field in fields(Forest)]
        keys = [key for key in range(self.n_actions) if f"trees.{key}.roots" in arrays]
        stored = {key: {name: arrays[f"trees.{key}.{name}"] for name in names} for key in keys}
        self.models = {key: self.forest_from(stored[key]) for key in keys}

    def forest_from(self, arrays: Arrays) -> Forest:
        return Forest(**arrays).checked(self.inputs.size + self.one_model * self.n_actions)

    def state_dict(self) -> dict[str, Any]:
        return self.policy_arrays(0) | super().state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.load_policy_arrays(0, dict(state))
        super().load_state_dict(state)

    def _fitted(self, x: np.ndarray, target: np.ndarray) -> Any:
        import sklearn.base

        # Fresh randomness in each fit lets the iterations average out a small forest's errors.
        self.fits += 1
        seeds = dict.fromkeys(
            self.unseeded, stream_seed(self.seed, f"regressor/{self.fits}") % 2**32
        )
        try:
            model = sklearn.base.clone(self.template).set_params(**seeds).fit(x, target)
        except ValueError as error:
            raise _unfit(self.template, len(x), error) from None
        return Forest.of(model) if self.is_forest else model

    def _predict(self, key: int, x: np.ndarray) -> np.ndarray:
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
    return UsageError(
        f"value: {type(model).__name__} failed on {rows:,} rows: {first_line(error)}.\n"
        "Check its settings, and that every action has enough rows."
    )
