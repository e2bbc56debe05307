import pytest

from benchmarks import dqn_work
from benchmarks.harness import Comparison, rows
from rlx.experiment.checks import check_jobs
from rlx.experiment.jobs import compose_jobs


def test_sides_take_turns_and_their_medians_are_compared():
    order = []

    def side(name, *seconds):
        times = iter(seconds)
        return lambda: order.append(name) or next(times)

    variants = {"fast": (side("f", 9.0, 0.5, 1.0), 2), "slow": (side("s", 3.0, 3.0, 3.0), 2)}
    table = list(rows(Comparison("run", side("p", 4.0, 5.0, 1.0), variants, "peer"), repeats=3))
    assert "".join(order) == "pfs" * 3
    assert table == [
        ("fast", "run", "peer", "4.00 s", "1.00 s", "4.00x", "2x"),
        ("slow", "", "", "", "3.00 s", "1.33x", "2x **missed**"),
    ]


def test_a_side_that_makes_fewer_updates_is_refused(monkeypatch):
    work = dqn_work.Work(seeds=2, steps=200, warm_up=100)
    check_jobs(compose_jobs(work.overrides()))
    monkeypatch.setattr(dqn_work, "run_peer", lambda *_: {"updates": 100, "train_seconds": 1.0})
    with pytest.raises(RuntimeError, match="100 updates, not 200"):
        work.on_peer("rejax")
