"""Scikit-learn's regressors and the sigmoid network: what they compute, and how they are stored."""

import os

import numpy as np
import pytest
import torch
from sklearn import ensemble, gaussian_process, linear_model, neighbors, neural_network, svm, tree
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from rlx.errors import UsageError
from rlx.fitting.estimator import Estimator, extra_trees
from rlx.fitting.model_file import dump_models
from rlx.fitting.sigmoid_net import sigmoid_net
from rlx.spaces import Field, Spaces

SPACES = Spaces((Field.between(np.full(2, -9.0), np.full(2, 9.0)),), (0, 1))
RANDOM = np.random.default_rng(0)
OBS, ACTION = RANDOM.normal(size=(300, 2)).astype(np.float32), RANDOM.integers(2, size=300)
TARGET = np.sin(OBS[:, 0]) + OBS[:, 1] * ACTION


def fitted(model, actions="models"):
    value = Estimator(0, SPACES, model, actions)
    value.fit(OBS, ACTION, TARGET)
    return value


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "model",
    [
        ensemble.ExtraTreesRegressor(3, random_state=1),
        tree.DecisionTreeRegressor(random_state=1),
        tree.ExtraTreeRegressor(min_samples_leaf=300),  # a root that is a leaf
        ensemble.GradientBoostingRegressor(n_estimators=2, random_state=1),
        ensemble.HistGradientBoostingRegressor(max_iter=2),
        gaussian_process.GaussianProcessRegressor(alpha=0.1),
        neighbors.KNeighborsRegressor(),
        neural_network.MLPRegressor(hidden_layer_sizes=4, max_iter=3, random_state=1),
        make_pipeline(StandardScaler(), svm.SVR()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_stored_regressor_predicts_as_scikit_learn_does(model):
    loaded = Estimator(0, SPACES, model, "models")
    loaded.load_policy_arrays(0, fitted(model).policy_arrays(0))
    for a in range(2):
        expected = model.fit(OBS[a == ACTION], TARGET[a == ACTION]).predict(OBS)
        np.testing.assert_array_equal(loaded.predict(OBS[None])[0, :, a], expected)


def test_a_pooled_policy_averages_the_last_fits_and_the_targets_do_not():
    value, loaded = (extra_trees([0], SPACES, pool=2, n_estimators=2) for _ in range(2))
    fits = []
    for scale in (1, 2, 5):
        value.fit(OBS, ACTION, scale * TARGET)
        fits.append(value.newest().predict(OBS[None])[0])
    np.testing.assert_allclose(fits[2][np.arange(300), ACTION], 5 * TARGET)
    loaded.load_policy_arrays(0, value.policy_arrays(0))
    np.testing.assert_allclose(loaded.predict(OBS[None])[0], (fits[1] + fits[2]) / 2)


def test_the_action_can_be_an_input_of_one_model():
    value = Estimator(0, SPACES, linear_model.LinearRegression(), "input")
    value.fit(OBS, ACTION, OBS[:, 0] + 3 * ACTION)
    assert len(value.models) == 1
    assert value.predict(np.float32([[[2, 5]]]))[0, 0] == pytest.approx([2, 5], abs=1e-4)


@pytest.mark.parametrize("function", [os.getcwd, np.load])
def test_a_stored_function_is_never_loaded(function):
    model = linear_model.Ridge()
    stored = dump_models({0: make_pipeline(FunctionTransformer(function), model)})
    with pytest.raises(UsageError, match=f"{function.__name__}, which could run code"):
        Estimator(0, SPACES, model, "models").load_policy_arrays(0, {"models.skops": stored})


def test_a_regressor_that_could_not_be_loaded_fails_at_its_first_fit():
    with pytest.raises(UsageError, match=r"cannot be stored safely.*copy"):
        fitted(make_pipeline(FunctionTransformer(np.copy), linear_model.Ridge()))


@pytest.mark.parametrize(("column", "index"), [(0, 0), (1, 10**6), (2, 2)])
def test_damaged_trees_are_refused(column, index):
    value = fitted(tree.DecisionTreeRegressor())
    arrays = value.policy_arrays(0)
    arrays["trees.0.links"][0, column] = index
    with pytest.raises(UsageError, match="damaged"):
        value.load_policy_arrays(0, arrays)


def test_the_sigmoid_network_follows_torchs_rprop():
    settings = {"epochs": 12, "reinitialise": False, "bounds": (-5, 5), "weight_decay": 1e-4}
    value = sigmoid_net([0], SPACES, hidden=[5, 4], **settings)
    start = value.policy_arrays(0)
    layers = [
        [
            torch.tensor(start[f"network.{i}.{kind}"], requires_grad=True)
            for kind in ("weight", "bias")
        ]
        for i in range(3)
    ]
    assert 0.4 < np.abs(value.parameters).max() <= 0.5

    def q(action):
        x = torch.tensor(np.hstack([(OBS - OBS.mean(0)) / OBS.std(0), 2 * np.eye(2)[action] - 1]))
        for weight, bias in layers:
            x = torch.sigmoid(x.float() @ weight.T + bias)
        return 10 * x[:, 0] - 5

    tensors = [tensor for layer in layers for tensor in layer]
    optimizer = torch.optim.Rprop(tensors, lr=0.1)
    for _ in range(12):
        optimizer.zero_grad()
        error = (((q(ACTION) - torch.tensor(TARGET)) / 10) ** 2).mean()
        (error + 1e-4 * sum((tensor**2).sum() for tensor in tensors)).backward()
        optimizer.step()
    value.fit(OBS, ACTION, TARGET)
    np.testing.assert_allclose(value.predict(OBS[None])[0, :, 1], q([1] * 300).detach(), atol=1e-3)


@pytest.mark.parametrize("reinitialise", [False, True])
def test_reinitialising_forgets_earlier_fits(reinitialise):
    predictions = []
    for earlier in (TARGET, -TARGET):
        value = sigmoid_net([0], SPACES, hidden=[5], epochs=9, reinitialise=reinitialise)
        for target in (earlier, TARGET):
            value.fit(OBS, ACTION, target)
        predictions.append(value.predict(OBS[None]))
    assert np.array_equal(*predictions) == reinitialise
