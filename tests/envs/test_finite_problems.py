"""The textbook's problems against closed forms, and users' own maps and tables."""

import numpy as np
import pytest
from scipy import stats

import rlx
from rlx.envs.finite.task import finite_task
from rlx.errors import UsageError
from rlx.mdp.exact import optimal_q, policy_q
from rlx.mdp.solvers import uniform_over
from rlx.mdp.sweeps import look_ahead
from rlx.values.encodings import AfterstateValues
from tests.support import build


def model_of(name, **kwargs):
    return finite_task(f"rlx/{name}-v0", kwargs).model


def best_values(model, gamma=1.0):
    return np.where(model.offered, optimal_q(model, gamma), -np.inf).max(axis=1)


@pytest.mark.parametrize(
    ("name", "kwargs", "gamma", "values"),
    [
        ("RandomWalk", {}, 1, np.arange(-9, 10) / 10),
        ("RandomWalk", {"states": 5, "left_reward": 0}, 1, np.arange(1, 6) / 6),
        ("RandomWalk", {"states": 2, "reach": 2}, 1, [-0.2, 0.2]),
        ("BoyanChain", {}, 1, -2 * np.arange(13)),
        ("BlindCliffwalk", {"states": 4}, 0.75, 0.75 ** np.arange(3, -1, -1)),
        ("MaximizationBias", {}, 1, [0, -0.1, 0]),
        ("Gambler", {"goal": 8, "p_heads": 0.5}, 1, [*np.arange(8) / 8, 0]),
        ("Baird", {}, 0.99, np.zeros(7)),
    ],
)
def test_values_have_their_closed_forms(name, kwargs, gamma, values):
    np.testing.assert_allclose(best_values(model_of(name, **kwargs), gamma), values, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "kwargs", "gamma", "value"),
    [
        ("WindyGridworld", {}, 1, -15),
        ("DynaMaze", {}, 0.95, 0.95**13),
        ("TicTacToe", {}, 1, 191 / 192),
        ("TicTacToe", {"opponent": "perfect", "first": "opponent"}, 1, 0),
        ("Grid", {"map": "S#G/..."}, 1, -3),
        ("Grid", {"map": "SHG/...", "hole_reward": -2}, 1, -2),
        ("Grid", {"map": "SG", "slip": 0.75}, 1, 1 - 1 / 0.375),
        ("Grid", {"map": "S./../.G", "wind": [-5, 0]}, 1, 0),
        ("Grid", {"map": "G.."}, 1, -0.5),
    ],
)
def test_the_start_has_its_known_value(name, kwargs, gamma, value):
    model = model_of(name, **kwargs)
    assert model.start @ best_values(model, gamma) == pytest.approx(value)


def test_random_tic_tac_toe_has_the_published_odds():
    model = model_of("TicTacToe")
    chances = uniform_over(model.mask)
    first_players_lead = (737 - 363) / 1260
    assert chances[0] @ policy_q(model, chances, 1.0)[0] == pytest.approx(first_players_lead)


def test_the_lspi_chain_is_best_played_toward_the_nearer_end():
    assert optimal_q(model_of("LspiChain"), 0.9).argmax(axis=1).tolist() == [0] * 10 + [1] * 10


def test_the_drawn_cliff_is_gymnasiums():
    rows = [*["." * 12] * 3, "S" + "C" * 10 + "G"]
    drawn = finite_task("rlx/Grid-v0", {"map": rows, "goal_reward": -1})
    theirs, cells = finite_task("CliffWalking-v1"), drawn.layout.occupiable.ravel()
    np.testing.assert_array_equal(drawn.layout.marks, theirs.layout.marks)
    np.testing.assert_allclose(*(optimal_q(task.model, 0.9)[cells] for task in (drawn, theirs)))


def test_maximization_bias_pays_normal_rewards_on_the_left():
    envs = finite_task("rlx/MaximizationBias-v0").make([0], "test", 5000, 0)
    left, active = np.zeros((1, 5000), np.int64), np.ones(1, bool)
    assert not envs.step(left, active).reward.any() and envs.mask.all()
    assert stats.kstest(envs.step(left, active).reward[0], stats.norm(-0.1, 1).cdf).pvalue > 1e-3


def test_inventory_sells_a_poisson_demand_and_is_best_run_by_two_thresholds():
    model, sold = model_of("Inventory"), np.minimum(np.arange(200), 12)
    profit = stats.poisson(10).pmf(np.arange(200)) @ (4 * sold - 0.2 * (12 - sold)) - 2 * 7 - 10
    assert look_ahead(model, 0, np.zeros(51))[5, 7] == pytest.approx(profit)
    # Scarf (1960): below one level, order up to another; otherwise, order nothing.
    orders = np.where(model.mask, optimal_q(model, 0.99), -np.inf).argmax(axis=1)
    low = np.flatnonzero(orders)
    assert low.tolist() == [*range(len(low))] and len(set(low + orders[low])) == 1


@pytest.mark.parametrize("name", ["TicTacToe", "Inventory"])
def test_moves_with_one_afterstate_differ_only_by_their_known_reward(name):
    model = model_of(name)
    after, known = AfterstateValues(model.spaces).encode(model.observations[None])
    legal = model.mask.ravel()
    rest = (optimal_q(model, 0.9) - known[0]).ravel()[legal]
    _, first, same = np.unique(after[0][legal], axis=0, return_index=True, return_inverse=True)
    np.testing.assert_allclose(rest, rest[first][same.ravel()], atol=1e-9)
    assert len(first) == {"TicTacToe": 2739, "Inventory": 51}[name]


def test_a_users_afterstate_method_is_learned_from_and_saved(train):
    nim = ["env=gym", "env.id=tests.table_envs:Nim-v0", "env.kwargs.sticks=7", "trainer.steps=2000"]
    policy = rlx.load(train("agent=q_learning", "value.actions=afterstates", *nim), trust=True)
    assert policy.act(7) == 3 and policy.q_values(3)[2] == 1
    assert policy.q_values(7)[2] == policy.q_values(5)[0] > 0.9


@pytest.mark.parametrize(("env", "features"), [("boyan_chain", "boyan"), ("baird", "baird")])
def test_the_prescribed_features_fit_their_env(env, features):
    rows = build(f"env={env}", "agent=q_learning", f"features={features}").get("features").rows
    if env == "baird":
        assert (rows @ [1, 1, 1, 1, 1, 1, 10, 1]).tolist() == [3] * 6 + [12]
    else:
        assert (rows @ [-24, -16, -8, 0]).tolist() == [*range(0, -25, -2)]


@pytest.mark.parametrize(
    "content",
    [
        b"S.#\n.HG\n",
        b"\xef\xbb\xbfS.#\r\n.HG",
        b"\n  s . #  \n\n  f h g\n",
        b"S;.;#\r.;H;G\r;;\r",
        b'"S","."\t"#"\n".","H","G"',
    ],
)
def test_a_map_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (path := tmp_path / "map.txt").write_bytes(content)
    task = finite_task("rlx/Grid-v0", {"path": str(path)})
    assert task.layout.marks.tolist() == [list("S.#"), list(".HG")] and task.files == (path,)


@pytest.mark.parametrize(
    ("name", "kwargs", "message"),
    [
        ("Grid", {}, "needs one map"),
        ("Grid", {"map": "SG", "path": "map.txt"}, "needs one map"),
        ("Grid", {"map": "S../.x."}, "line 2 has 'x'"),
        ("Grid", {"map": "S../.G"}, "line 2 has 2 cells, but line 1 has 3"),
        ("Grid", {"map": "#S G#/#. .#"}, "line 1 has a gap"),
        ("Grid", {"map": "S,,#/#,,G"}, "line 1 has a gap"),
        ("Grid", {"map": " "}, "empty"),
        ("Grid", {"map": "#G"}, "nowhere to stand"),
        ("Grid", {"map": "SG", "wind": [1]}, "each of 2 columns"),
        ("Grid", {"path": "absent.txt"}, "absent.txt: No such file"),
        ("Gambler", {"goall": 5}, "Did you mean goal"),
        ("Gambler", {"p_heads": 2}, "env.kwargs.p_heads=2 is not valid"),
        ("TicTacToe", {"opponent": "best"}, "Choose from: perfect, random"),
        ("Gambler", {"goal": 10**6}, "500,000,000,000 outcomes.* GB.*Lower env.kwargs.goal"),
        ("RandomWalk", {"reach": 10**9}, "Lower env.kwargs.reach"),
        ("TableFile", {}, "Add env.kwargs.path="),
        ("TableFile", {"path": __file__}, "numpy.savez"),
    ],
)
def test_bad_settings_are_named(name, kwargs, message):
    with pytest.raises(UsageError, match=message):
        model_of(name, **kwargs)


# In state 0, action 0 moves on half the time and action 1 stops. State 1 can only stop.
TABLE = {
    "state": [1, 0, 0, 0],
    "action": [0, 0, 1, 0],
    "chance": [1, 0.5, 1, 0.5],
    "next_state": [2, 1, 2, 0],
    "reward": [10, -1, 3, -1],
    "terminated": [True, False, True, False],
    "start": 0,
}


def test_a_table_file_may_end_its_episodes_in_an_absorbing_state(tmp_path):
    loop = {"state": 2, "action": 0, "chance": 1, "next_state": 2, "reward": 0}
    arrays = {name: [*TABLE[name], value] for name, value in loop.items()}
    np.savez(path := tmp_path / "mdp.npz", **arrays, terminated=[False] * 5, start=0)
    model = model_of("TableFile", path=str(path))
    assert model.terminated.tolist() == (model.next_state == 2).tolist()
    arrays["reward"][-1] = -1
    np.savez(path, **arrays, terminated=[False] * 5, start=0)
    assert not model_of("TableFile", path=str(path)).terminated.any()


def test_a_damaged_table_file_is_refused(tmp_path):
    np.savez_compressed(path := tmp_path / "mdp.npz", **TABLE)
    content = path.read_bytes()
    path.write_bytes(content[:60] + bytes(20 * [255]) + content[80:])
    with pytest.raises(UsageError, match=r"numpy\.savez"):
        model_of("TableFile", path=str(path))


@pytest.mark.parametrize("shape", [None, (-1,), (-1, 1), (1, -1)])
def test_a_table_file_may_list_its_rows_in_any_order(tmp_path, shape):
    arrays = {name: np.reshape(x, shape) if shape else x for name, x in TABLE.items()}
    np.savez_compressed(path := tmp_path / "mdp.npz", **arrays)
    model = model_of("TableFile", path=str(path))
    assert model.mask.tolist() == [[True, True], [True, False], [False, False]]
    np.testing.assert_allclose(optimal_q(model, 1.0)[:2], [[8, 3], [10, 0]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"chance": [1, 0.5, 1, 0.4]}, "action 0 in state 0 sum to 0.9"),
        ({"chance": [1, 1.5, 1, -0.5]}, "chance -0.5"),
        ({"next_state": [2, -1, 2, 0]}, "next state -1"),
        ({"action": [0, 0, 1.5, 0]}, "action 1.5"),
        ({"reward": [10, np.nan, 3, -1]}, "reward holds something other"),
        ({"reward": [10, -1, 3]}, r"reward has the shape \(3,\)"),
        ({"reward": np.array([None] * 4)}, "Object arrays"),
        ({"terminated": [False] * 4}, "state 2, which has no legal action"),
        ({"terminated": [1, 0.5, 1, 0]}, "other than true and false"),
        ({"start": [1, 0]}, "a chance for each of 3 states"),
        ({"start": 3}, "start state 3"),
        ({"start": None}, "no array named start"),
        ({"next_state": [2**40, 1, 2, 0]}, "Number them from 0"),
    ],
)
def test_a_faulty_table_file_is_refused(tmp_path, change, message):
    arrays = {name: array for name, array in (TABLE | change).items() if array is not None}
    np.savez(path := tmp_path / "mdp.npz", **arrays)
    with pytest.raises(UsageError, match=message):
        model_of("TableFile", path=str(path))
