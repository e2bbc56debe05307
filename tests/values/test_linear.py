"""Tables, linear values and the action encodings around any approximator."""

from functools import partial

import msgspec
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from rlx.errors import UsageError
from rlx.spaces import Afterstates, Field, Spaces
from rlx.values.choices import auto, linear
from rlx.values.features.auto import auto_features
from rlx.values.features.radial import RadialBasis
from rlx.values.features.series import Polynomial
from rlx.values.features.tiles import TileCoding
from rlx.values.linear import Linear, Table
from rlx.values.optimizer import ADAM, SGD, Optimizer
from tests.online_support import MOVES, value_maker

LINE = (Field.between(np.array([0.0]), np.array([1.0])),)
SPACES = Spaces(
    LINE, ([-1.0], [0.0], [1.0]), Afterstates("tests.online_support.slide", LINE, {"cost": 2.0})
)
OBS = np.random.default_rng(0).random((2, 6, 1), np.float32)
BOTH = np.ones(2, bool)
LINEAR_ENCODINGS = ["outputs", "features", "joint", "afterstates", "none"]


def randomised(actions, features=TileCoding):
    value = value_maker(SPACES, "linear", features=features, actions=actions)([0, 1])
    value.weights[:] = np.random.default_rng(1).normal(size=value.weights.shape)
    return value


def nudge(value, obs, action, active=BOTH):
    """One step on an error of 1."""
    q_gradient = np.zeros_like(value.forward(obs))
    q_gradient[:, :, action] = -1.0
    value.backward(q_gradient)
    value.descend(0, active)


@pytest.mark.parametrize("features", [TileCoding, RadialBasis])
@pytest.mark.parametrize("actions", LINEAR_ENCODINGS)
def test_the_feature_matrix_gives_the_values_and_their_gradient(actions, features):
    value, shares = randomised(actions, features), np.random.default_rng(2).random((2, 6, 3))
    known = -2.0 * abs(MOVES) if actions == "afterstates" else 0.0
    matrix = value.feature_matrix(OBS[1], shares[1])
    assert_allclose(matrix @ value.weights[1], (shares * (value.forward(OBS) - known))[1].sum(1))
    value.backward(shares)
    assert_allclose(value.flat_gradient()[1], matrix.sum(axis=0))


@pytest.mark.parametrize("tilings", [1, 16])
def test_a_step_removes_the_share_lr_of_the_error_for_any_number_of_tilings(tilings):
    features = partial(TileCoding, tilings=tilings)
    value = value_maker(SPACES, "linear", 0.3, features, initial=2.0)([0, 1])
    nudge(value, OBS[:, :1].copy(), 1, active=np.array([True, False]))
    assert_allclose(value.predict(OBS)[:, 0], [[2.0, 2.3, 2.0], [2.0, 2.0, 2.0]])


@pytest.mark.parametrize(
    ("kind", "actions", "carries_over"),
    [
        ("linear", "outputs", False),
        ("linear", "features", False),
        ("linear", "joint", True),
        ("mlp", "outputs", True),
        ("mlp", "networks", False),
        ("mlp", "features", True),
        ("mlp", "joint", True),
    ],
)
def test_which_encodings_carry_learning_over_to_other_actions(kind, actions, carries_over):
    value = value_maker(SPACES, kind, 0.01, Polynomial, actions=actions)([0, 1])
    before = value.predict(OBS)
    nudge(value, OBS, 2)
    change = value.predict(OBS) - before
    assert (change[:, :, 2] > 0).all()
    assert change[:, :, 1].any() == carries_over


def test_features_per_action_are_tiled_differently():
    def make_features(spaces, variant):
        return TileCoding(spaces, tilings=1, tiles=2, variant=variant)

    value = linear([0], SPACES, Optimizer(SGD, 0.1), make_features, actions="features")
    value.weights[0] = np.arange(value.weights.size)
    q = value.predict(np.linspace(0, 1, 101, dtype=np.float32)[None, :, None])[0]
    assert len({tuple(np.flatnonzero(np.diff(column))) for column in q.T}) == 3


def test_moves_to_the_same_afterstate_share_a_value():
    q = randomised("afterstates").predict(np.tile(np.float32([[0.25], [0.5], [0.75]]), (2, 1, 1)))
    assert_allclose(q[:, 0, 2], q[:, 1, 1] - 0.5)
    assert_allclose(q[:, 2, 0], q[:, 1, 1] - 0.5)


def test_an_afterstate_out_of_range_is_caught_before_it_indexes_a_table():
    cells = (Field.between(0, 1, discrete=True),)
    spaces = msgspec.structs.replace(
        SPACES, afterstates=msgspec.structs.replace(SPACES.afterstates, fields=cells)
    )
    with pytest.raises(UsageError, match="outside its declared fields"):
        value_maker(spaces, actions="afterstates")([0, 1]).predict(OBS - 1)


@pytest.mark.parametrize(
    ("kind", "actions"),
    [
        *(("linear", actions) for actions in LINEAR_ENCODINGS),
        ("mlp", "networks"),
        ("mlp", "afterstates"),
    ],
)
def test_policies_load_and_frozen_copies_stay(kind, actions):
    make = value_maker(SPACES, kind, 0.01, TileCoding, actions=actions, initial=1.0)
    value = make([0, 1])
    frozen, before = value.frozen_copy(), value.predict(OBS)
    nudge(value, OBS, 0)
    assert_array_equal(frozen.predict(OBS), before)
    frozen.follow(value, 1.0)
    assert_array_equal(frozen.predict(OBS), value.predict(OBS))
    loaded = make([7])
    loaded.load_policy_arrays(0, value.policy_arrays(1))
    assert_array_equal(loaded.predict(OBS[1:])[0], value.predict(OBS)[1])


@pytest.mark.parametrize("name", [ADAM, SGD])
def test_dense_steps_equal_those_of_torch(name):
    features = Polynomial(SPACES, degree=2)
    value = Linear(2, features, 3, Optimizer(name, 0.1, max_grad_norm=0.5))
    w = torch.zeros(3, 3, dtype=torch.float64, requires_grad=True)
    lr = 0.1 if name == ADAM else 0.1 / features.squared_norm
    optimizer = (torch.optim.Adam if name == ADAM else torch.optim.SGD)([w], lr=lr)
    for q_gradient in np.random.default_rng(3).normal(size=(10, 2, 6, 3)):
        value.forward(OBS)
        value.backward(q_gradient)
        value.descend(0, BOTH)
        optimizer.zero_grad()
        (torch.tensor(features.vectors(OBS)[0]) @ w).backward(torch.tensor(q_gradient[0]))
        torch.nn.utils.clip_grad_norm_([w], 0.5)
        optimizer.step()
    assert_allclose(value.matrix[0], w.detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("field", "kind"),
    [
        (Field.between(0, 499, discrete=True), Table),
        (Field.between([0] * 4, [99] * 4, discrete=True), Linear),
        (Field.between([0.0] * 4, [1.0] * 4), Linear),
        (Field.between([0.0] * 40, [1.0] * 40), None),
    ],
)
def test_auto_suits_the_observations(field, kind):
    spaces, optimizer = Spaces((field,), (0, 1)), Optimizer("auto", 0.1)
    value = auto(
        [0], spaces, optimizer, auto_features, prefer=["table", "linear", "mlp"], hidden=[4]
    )
    assert type(value) is kind if kind else value.weights is None
    assert ("value.hidden" in value.ignored) == bool(kind)


def test_auto_keeps_a_table_for_numbered_states_however_many():
    spaces = Spaces((Field.between(0, 2**21, discrete=True),), (0, 1))
    optimizer, prefer = Optimizer("auto", 0.1), ["table", "linear", "mlp"]
    value = auto([0], spaces, optimizer, auto_features, prefer=prefer, hidden=[4])
    assert value.weights.shape == (1, 2 * (2**21 + 1))
