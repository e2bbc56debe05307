"""What `value=table`, `linear` and `auto` build."""

from collections.abc import Callable, Sequence
from typing import Literal

from rlx.errors import UsageError
from rlx.images import image_of
from rlx.interfaces import Approximator
from rlx.rules.heads import Head
from rlx.settings import Count, Finite, Positive
from rlx.spaces import Spaces
from rlx.values.cnn import cnn
from rlx.values.encodings import Actions, encoding
from rlx.values.features.base import Features
from rlx.values.features.per_action import PerAction
from rlx.values.inputs import Scaling
from rlx.values.linear import Linear, Table
from rlx.values.mlp import mlp
from rlx.values.optimizer import Kind, Optimizer

# Beyond these sizes `auto` moves on to an approximator that generalises more.
_MOST_TABLE_ENTRIES, _MOST_LINEAR_COLUMNS = 2**22, 12


def table(
    seeds: Sequence[int],
    spaces: Spaces,
    optimizer: Optimizer,
    *,
    initial: Finite = 0.0,
    actions: Literal["outputs", "afterstates", "none"] = "outputs",
) -> Approximator:
    """A value for each observation and action, for each afterstate, or for each observation."""
    outer = encoding(actions, spaces)
    inner = Table(len(seeds), outer.inner_spaces if outer else spaces, optimizer.for_kind("table"))
    inner.weights[:] = initial
    return outer.around(inner) if outer else inner


def linear(
    seeds: Sequence[int],
    spaces: Spaces,
    optimizer: Optimizer,
    make_features: Callable[..., Features],
    *,
    initial: Finite | list[Finite] = 0.0,
    actions: Literal["outputs", "features", "joint", "afterstates", "none"] = "outputs",
) -> Approximator:
    """`initial` is the value that everything starts with, or a weight for each feature."""
    outer = encoding(actions, spaces)
    features: Features
    if actions == "features":
        variants = range(spaces.n_actions)
        features = PerAction([make_features(spaces=spaces, variant=a) for a in variants])
    else:
        features = make_features(spaces=outer.inner_spaces if outer else spaces)
    outputs = 1 if outer else spaces.n_actions
    inner = Linear(len(seeds), features, outputs, optimizer.for_kind("linear"))
    if isinstance(initial, list) and len(initial) != features.size:
        raise UsageError(
            f"value.initial has {len(initial)} weights for {features.size} features. "
            "Give one for each, or a single starting value."
        )
    if initial:
        start = initial if isinstance(initial, list) else initial * features.unit_weights()
        inner.matrix.transpose(0, 2, 1)[:] = start
    return outer.around(inner) if outer else inner


def auto(
    seeds: Sequence[int],
    spaces: Spaces,
    optimizer: Optimizer,
    make_features: Callable[..., Features] | None = None,  # not stored with a run that had none
    head: Head | None = None,
    device: str = "auto",
    precision: str = "float32",
    *,
    prefer: Sequence[Kind] = ("mlp",),
    feature_maker: str = "rlx.values.features.auto.auto_features",
    hidden: Sequence[Count],
    dueling: bool = False,
    noisy: bool = False,
    noise: Positive = 0.5,
    scaling: Scaling = "running",
    backend: Literal["auto", "fused", "torch"] = "auto",
    initial: Finite | list[Finite] = 0.0,
    actions: Actions = "outputs",
    pad: bool = False,
) -> Approximator:
    """The first kind in `prefer` that suits the env; linear when features were chosen."""
    chose_features = not feature_maker.endswith(".auto_features")
    kind = "linear" if chose_features else _suitable(prefer, spaces, actions)
    if isinstance(initial, list) and (kind != "linear" or actions == "networks"):
        raise UsageError("value.initial as a list needs value=linear. Give one starting value.")
    common: dict = {"initial": initial, "actions": actions}
    if kind == "mlp" or actions == "networks":
        layers: dict = {"hidden": hidden, "dueling": dueling, "noisy": noisy, "noise": noise}
        layers |= {"head": head, "device": device, "precision": precision, "backend": backend}
        if actions != "outputs" or not image_of(spaces):
            value = mlp(seeds, spaces, optimizer, **layers, scaling=scaling, **common)
            value.ignored = {**value.ignored, "value.pad": "it applies to convolutions"}
            return value
        value = cnn(seeds, spaces, optimizer, **layers, pad=pad, initial=common["initial"])
        value.ignored = {**value.ignored, "value.scaling": "images are divided by their bound"}
        return value
    for key, wanted in (("value.dueling", dueling), ("value.noisy", noisy), ("head", head)):
        if wanted:
            raise UsageError(
                f"{key} needs a network, but value=auto chose {kind} here. "
                "Add value=mlp, without features."
            )
    if kind == "table":
        value = table(seeds, spaces, optimizer, **common)
    else:
        assert make_features is not None
        value = linear(seeds, spaces, optimizer, make_features, **common)
    keys = [f"value.{key}" for key in ("hidden", "dueling", "noisy", "noise", "scaling", "backend")]
    keys += ["value.pad", "device", "precision"]
    reason = f"value=auto chose {kind} here, and only value=mlp would use it"
    value.ignored = {**value.ignored, **dict.fromkeys(keys, reason)}
    return value


def _suitable(prefer: Sequence[Kind], spaces: Spaces, actions: Actions) -> Kind:
    if not prefer:
        raise UsageError("value.prefer is empty. List one or more of table, linear and mlp.")
    outer = encoding(actions, spaces)
    inputs = outer.inner_spaces if outer else spaces
    # The states of a single Discrete have no order that features could generalise along.
    small = inputs.n_states * inputs.n_actions <= _MOST_TABLE_ENTRIES or inputs.n_columns == 1
    suits = {
        "table": inputs.n_states > 0 and small and actions not in ("features", "joint"),
        "linear": inputs.n_columns <= _MOST_LINEAR_COLUMNS,
        "mlp": True,
    }
    return next((kind for kind in prefer if suits[kind]), prefer[-1])
