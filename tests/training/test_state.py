"""Restoring a state dict into fresh parts continues a run exactly."""

import copy

import pytest

from rlx.training.group import Group
from rlx.training.plan import Pause
from tests.support import advance, assert_same_state, build


@pytest.mark.parametrize(
    "overrides",
    [
        "agent=per_dqn replay.eviction=error replay.capacity=100 agent.target_every=70",
        "replay=rank env=lunar_lander agent.target_network=soft",
        "replay=trajectory env=gym env.id=Taxi-v4 env.max_steps=40 env.num_envs=2 value=mlp",
        "replay=none exploration=boltzmann",
        "value=module value._target_=tests.modules.Regularised device=cpu agent.target_every=70",
    ],
)
def test_a_restored_group_carries_on_identically(overrides):
    def new_group():
        parts = build("seeds=2", "agent.learning_starts=40", *overrides.split())
        return Group(range(2), parts.get("agent"), parts.get("env"), parts.get("plan"))

    original, restored = new_group(), new_group()
    advance(original, Pause("step", 158, log=False, evaluate=False))
    state = copy.deepcopy(original.state_dict())
    end = Pause("step", 320, log=True, evaluate=False)
    expected = advance(original, end)
    restored.load_state_dict(state)
    assert_same_state(vars(advance(restored, end)), vars(expected))
    assert_same_state(restored.state_dict(), original.state_dict())
    assert expected.episodes and expected.diagnostics
