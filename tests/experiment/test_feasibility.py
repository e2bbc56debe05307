"""Runs that could not finish are refused before they start."""

import pytest

from rlx.errors import UsageError
from rlx.experiment import feasibility
from tests.support import build


@pytest.mark.parametrize(
    ("agent", "fitting"),
    [("q_learning", 1000), ("double_q_learning", 500), ("value_iteration", 1000)],
)
def test_tables_that_outgrow_memory_are_refused_with_the_seeds_that_fit(
    monkeypatch, agent, fitting
):
    monkeypatch.setattr(feasibility, "physical_memory", lambda: 3 * 8 * 500 * 6 * 1000)
    build(f"agent={agent}", "env=taxi", f"seeds={fitting}")
    with pytest.raises(UsageError, match=rf"000 numbers .* GB .*\nLower seeds to {fitting},"):
        build(f"agent={agent}", "env=taxi", "seeds=20000")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("env=taxi seeds=1000000000", "72,000.0 GB"),
        ("env=acrobot features.tiles=99 features.memory=200000000", "4.8 GB.*features.memory"),
        ("env=baird trainer.episodes=5", "no episode can end from state 0"),
        ("env=grid env.kwargs.map='SG#S' trainer.episodes=5", "from state 3.*env.max_steps"),
    ],
)
def test_what_cannot_finish_is_refused(overrides, message):
    with pytest.raises(UsageError, match=message):
        build("agent=q_learning", *overrides.split())


def test_a_budget_of_episodes_needs_only_some_way_to_end_each():
    build("agent=q_learning", "env=baird", "trainer.episodes=5", "env.max_steps=10")
    build("agent=q_learning", "env=grid", "env.kwargs.map='SG#.'", "trainer.episodes=5")
