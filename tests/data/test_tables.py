"""Reading a user's table: both layouts, as people save them, and what is refused."""

import io

import pandas as pd
import pytest

from rlx.errors import UsageError
from tests.support import assert_same_state
from tests.tables import UPKEEP, read, save

STEPS = """\
episode,step,level,action,reward,terminated
7,0,1.5,fill,1,0
8,1,5.5,fill,5,0
7,1,2.5,wait,2,1
8,0,4.5,wait,4,0
8,2,6.5,wait,6,0
"""


def test_a_row_per_transition_is_read_with_its_labels(tmp_path):
    spaces, batch = read(save(tmp_path, UPKEEP))
    assert spaces.actions == ("repair", "run") and spaces.fields[0].labels == ("new", "worn")
    assert batch.obs[:, 0].tolist() == [0, 1, 0, 1, 0, 1]
    assert batch.next_obs[:, 0].tolist() == [1, 0, 1, 1, 1, 0]
    assert batch.action.tolist() == [1, 0, 1, 1, 1, 0]
    assert batch.terminated.nonzero()[0].tolist() == [3]
    assert batch.ended.nonzero()[0].tolist() == [3, 5]
    assert batch.returns().tolist() == [0.5, 1.5]


def steps_of(batch):
    columns = batch.obs[:, 0], batch.reward, batch.next_obs[:, 0], batch.terminated
    return [
        (obs, reward, None if end else to) for obs, reward, to, end in zip(*columns, strict=True)
    ]


def test_steps_are_sorted_and_a_last_row_is_not_assumed_terminal(tmp_path):
    _, batch = read(save(tmp_path, STEPS))
    assert steps_of(batch) == [(1.5, 1, 2.5), (2.5, 2, None), (4.5, 4, 5.5), (5.5, 5, 6.5)]


def test_a_last_row_may_show_only_the_state_reached(tmp_path):
    text = "episode,x,action,reward,terminal\n1,0,a,1,no\n1,1,,,yes\n2,2,a,3,no\n2,3,,,\n"
    assert steps_of(read(save(tmp_path, text))[1]) == [(0, 1, None), (2, 3, 3)]


def test_no_transition_spans_a_missing_step(tmp_path):
    text = "episode,step,x,action,reward\n" + "".join(f"1,{t},{t},a,0\n" for t in (0, 1, 2, 4, 5))
    assert steps_of(read(save(tmp_path, text))[1]) == [(0, 0, 1), (1, 0, 2), (4, 0, 5)]


def test_days_may_skip_and_a_labels_case_does_not_move_it(tmp_path):
    rows = [
        f"1,{45000 + t},{t},{action},0\n" for t, action in zip((0, 1, 2, 5), "aBaa", strict=True)
    ]
    spaces, batch = read(save(tmp_path, "episode,step,x,action,reward\n" + "".join(rows)))
    assert steps_of(batch) == [(0, 0, 1), (1, 0, 2), (2, 0, 5)] and spaces.actions == ("a", "B")


def test_long_ids_stay_apart_beside_a_blank_row(tmp_path):
    rows = [f"{2**62 + x // 2},{x},a,0" for x in range(4)]
    text = "\n".join(["episode,x,action,reward", *rows[:2], "", *rows[2:]])
    assert steps_of(read(save(tmp_path, text))[1]) == [(0, 0, 1), (2, 0, 3)]


HEADER, _, BODY = UPKEEP.partition("\n")
SAVED_AS = {
    "semicolons and decimal commas": UPKEEP.replace(",", ";").replace(".", ","),
    "tabs": UPKEEP.replace(",", "\t"),
    "a BOM and CRLF": "\ufeff" + UPKEEP.replace("\n", "\r\n"),
    "typed headers": "Episode, Step ,state,ACTION, Reward,Next State,Terminated\n" + BODY,
    "TRUE and FALSE": UPKEEP.replace("true", "TRUE").replace("false", "FALSE"),
    "blank rows": "\n" + UPKEEP.replace("b,0", "\n,,,,,,\nb,0") + ",,,,,,\n",
    "a title": "Upkeep log,,,,,,\n\n" + UPKEEP,
    "an empty column": UPKEEP.replace("\n", ",\n"),
    "labels typed unevenly": UPKEEP.replace("b,0,new,run", "b,0, New ,RUN"),
    "pandas' index": pd.read_csv(io.StringIO(UPKEEP)).to_csv(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, form):
    clean, saved = read(save(tmp_path, UPKEEP)), read(save(tmp_path, SAVED_AS[form], "saved.csv"))
    assert saved[0] == clean[0]
    assert_same_state(saved[1].columns(), clean[1].columns())


def test_parquet_reads_like_csv_and_may_hold_lists(tmp_path):
    frame = pd.read_csv(io.StringIO(STEPS)).astype({"action": "category"})
    frame["level"] = [[level] for level in frame["level"]]
    frame.to_parquet(tmp_path / "log.parquet")
    from_csv = read(save(tmp_path, STEPS))[1]
    assert_same_state(read(tmp_path / "log.parquet")[1].columns(), from_csv.columns())


def test_columns_can_be_named(tmp_path):
    text = "zone,note,dose,gain,next_zone,done\n3,hi,0.5,1,7,0\n7,,1,2,3,1\n"
    names = {"action": "dose", "reward": "gain", "terminated": "done"}
    spaces, batch = read(save(tmp_path, text), obs=["zone"], categorical=["zone"], **names)
    assert spaces.actions == (0.5, 1) and spaces.fields[0].labels == (3, 7)
    assert steps_of(batch) == [(0, 1, 1), (1, 2, None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (UPKEEP.replace("reward", "rewards"), "no column reward. Did you mean rewards"),
        (UPKEEP.replace("a,2,new,run,2", "\na,2,new,run,"), "row 5, column reward: .* is empty"),
        (UPKEEP.replace("-3", "12%"), "row 5, column reward: '12%' is not a finite number"),
        (UPKEEP.replace("-3", '"1,234"'), "row 5, column reward: '1,234'"),
        (UPKEEP.replace("true", "maybe"), "row 5, column terminated: 'maybe'"),
        (UPKEEP.replace("terminated", "done"), "may include time limits"),
        (UPKEEP.replace("terminated", "finished"), "finished but no column next_finished"),
        (UPKEEP.replace("b,1", "b,0"), "row 7, column step: '0' comes twice"),
        (UPKEEP.replace("step", "State"), "two columns named state"),
        (UPKEEP + "b,2,new,run,2,5,worn,false\n", "Cannot read"),
        (UPKEEP.encode("utf-16"), "not UTF-8"),
        (HEADER, "no rows"),
        (STEPS.replace("episode", "run"), "does not say where a step leads"),
        (STEPS.replace("5.5", "n/a"), "row 3, column level: 'n/a'"),
    ],
    ids=lambda value: "" if len(value) > 50 else value,
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        read(save(tmp_path, text))


def test_last_rows_are_terminal_on_request(tmp_path):
    _, batch = read(save(tmp_path, STEPS), last_is_terminal=True)
    assert steps_of(batch)[2:] == [(4.5, 4, 5.5), (5.5, 5, 6.5), (6.5, 6, None)]


def test_only_a_terminal_row_may_leave_its_next_state_empty(tmp_path):
    text = "x,kind,action,reward,next_x,next_kind,terminated\n0.5,a,go,1,2,b,0\n2,b,go,3,,,1\n"
    assert steps_of(read(save(tmp_path, text))[1]) == [(0.5, 1, 2), (2, 3, None)]
    with pytest.raises(UsageError, match="row 3, column next_x: the cell is empty"):
        read(save(tmp_path, text.replace(",,,1", ",,,0"), "other.csv"))
