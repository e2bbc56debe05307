import numpy as np
import pytest
import torch

from rlx import UsageError
from rlx.training.trainer import Trainer
from tests import own_parts
from tests.lifting.support import DQN, SHORT, own, weights
from tests.support import build, read_rows


@pytest.mark.parametrize(
    ("settings", "builtin", "name"),
    [
        ([*DQN, "replay=prioritized"], "huber", "smooth_l1"),
        ([*SHORT, "agent=sarsa_lambda", "env=taxi"], "huber", "smooth_l1"),
        ([*DQN, "replay=prioritized"], "squared", "q_learning_loss"),
    ],
)
def test_a_torch_version_of_a_built_in_loss_learns_the_same(train, settings, builtin, name):
    theirs, ours = train(*settings, *own("loss", name)), train(*settings, f"loss={builtin}")
    for key, array in weights(ours).items():
        np.testing.assert_allclose(weights(theirs)[key], array, atol=1e-4)
    for metric in ("q", "td_error"):
        logged = [
            read_rows(run, "diagnostics", metric=metric)[-1]["value"] for run in (theirs, ours)
        ]
        assert float(logged[0]) == pytest.approx(float(logged[1]), rel=1e-3)


def test_only_a_loss_that_takes_the_network_selects_torch():
    kinds = [
        type(build(*own("loss", name)).get("agent").network).__name__
        for name in ("smooth_l1", "q_learning_loss")
    ]
    assert kinds == ["FusedMLP", "TorchNetwork"]


def test_a_losss_own_parameters_learn_and_its_metric_is_logged(train):
    parts = build(*DQN, *own("loss", "RewardModel"))
    agent, task = parts.get("agent"), parts.get("env")
    predictor = agent.objective.loss.members[0].instance.predictor
    before = predictor.weight.detach().clone()
    Trainer(agent, task.make([0], "train", 1, 500)).interact(60)
    assert (predictor.weight != before).all()

    run = train(*DQN, loss=own_parts.RewardModel)
    misses = [float(row["value"]) for row in read_rows(run, "diagnostics", metric="miss")]
    assert misses[-1] < misses[0] / 2


class LayersInAList(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = [torch.nn.Linear(1, 1)]


@pytest.mark.parametrize(
    ("loss", "overrides", "message"),
    [
        (own_parts.q_learning_loss, "agent=sarsa", "needs a replay agent"),
        (own_parts.q_learning_loss, "value.backend=fused", "needs autograd"),
        (own_parts.q_learning_loss, "features=tile", "takes a torch network"),
        (own_parts.q_learning_loss, "value.noisy=true", "takes a torch network"),
        (own_parts.q_learning_loss, "target=double", "target would have no effect"),
        (lambda q, target: (q - target).mean(), "", "one loss for each row"),
        (lambda q, network: q.mean(), "", "one loss for each row"),
        (LayersInAList, "", r"no optimizer would step LayersInAList.heads\[0\]"),
        (lambda q, target: (q - target[:, None]) ** 2, "", r"shape \(32, 32\)"),
        (lambda q, target: (q - target).detach(), "", "no loss with a gradient"),
        (lambda q: {"loss": q, "note": "hello"}, "", "a str as note"),
    ],
)
def test_a_loss_that_cannot_work_is_explained(train, loss, overrides, message):
    with pytest.raises(UsageError, match=message):
        train(*(SHORT if "agent=" in overrides else DQN), *overrides.split(), loss=loss)
