"""Quick versions of the textbook's studies: fewer seeds, and only the best step sizes."""

from functools import partial
from importlib import import_module

import pytest

from reproductions.studies import blind_cliffwalk, fitted_defaults, logged_cartpole

QUICK = {
    "baird": [],
    "boyan_chain": ["-m", "seeds=2", "traces.lam=0.4"],
    "cliff_walking": ["seeds=30"],
    "lspi_chain": ["seeds=8"],
    "lspi_pendulum": ["seeds=4", "trainer.eval_episodes=4"],
    "maximization_bias": ["seeds=2000"],
    "mountain_car_sarsa": ["seeds=10", "optimizer.lr=0.1,0.5"],
    "mountain_car_lambda": ["seeds=10", "optimizer.lr=1.25"],
    "mountain_car_traces": ["seeds=10", "optimizer.lr=0.2,0.4,1.0"],
    "nfq_pole": ["-m", "seeds=5", "trainer.episodes=100", "trainer.eval_episodes=4"],
    "random_walk": ["seeds=50", "traces.lam=0.8", "optimizer.lr=0.3,0.4"],
}


@pytest.mark.parametrize("study", QUICK)
def test_the_published_figures_are_reproduced(train, study):
    def briefly(*overrides):
        return train(*overrides, *QUICK[study], "workers=1", quiet=True)

    found = list(import_module(f"reproductions.studies.{study}").findings(briefly))
    assert any(finding.agrees for finding in found)
    assert [finding for finding in found if not (finding.agrees or finding.cause)] == []


def test_prioritized_replay_finds_the_blind_cliffwalks_reward_sooner(train):
    found = list(blind_cliffwalk.findings(partial(train, "workers=1", quiet=True), sizes=(3, 6)))
    assert len(found) == 3 and all(finding.agrees for finding in found)


def test_lspi_learns_with_its_defaults(train):
    found = list(fitted_defaults.findings(partial(train, "workers=1", quiet=True), ["lspi"]))
    assert len(found) == 2 and all(finding.agrees for finding in found)


def test_a_policy_from_a_log_of_random_play_balances_gymnasiums_pole(train):
    [found] = logged_cartpole.findings(partial(train, quiet=True), ["nfq"], datasets=1)
    assert found.agrees
