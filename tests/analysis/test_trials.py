import pandas as pd
import pytest

from cuewave.analysis.trials import read_exclusions, robot_trials
from cuewave.errors import Refusal
from tests.analysis.robot_players import session_of

FOUR = [("gw", 1, 0)] * 4
MIXED = pd.concat(
    [
        session_of(FOUR, "kept", valid=[1, 0, 1, 1]),
        session_of(FOUR, "excluded", excluded=1),
        session_of(FOUR[:2], "unfinished", complete=0),
    ]
)


def test_excluded_unfinished_and_invalid_data_are_left_out_and_counted():
    trials = robot_trials(MIXED)
    assert trials.account == [
        "Analysed: 3 trials in 1 session of 1 person.",
        "Left out as excluded: 4 trials in 1 session of 1 person.",
        "Left out as unfinished: 2 trials in 1 session of 1 person.",
        "Left out as invalid: 1 trial in 1 session of 1 person.",
    ]
    assert trials.warnings == ()


def test_invalid_trials_stay_for_the_models_to_learn_from():
    assert robot_trials(MIXED).frame["valid"].tolist() == [1, 0, 1, 1]


@pytest.mark.parametrize(("kind", "scored"), [("excluded", 7), ("unfinished", 5), ("invalid", 4)])
def test_each_kind_can_be_kept_on_request(kind, scored):
    trials = robot_trials(MIXED, include=[kind])
    assert len(trials.scored) == scored
    assert any(line.startswith(f"Kept on request, though {kind}") for line in trials.account)


@pytest.mark.parametrize("include", [[], ["excluded"]])
def test_only_the_last_sitting_counts(include):
    voided, again = session_of(FOUR, sitting=1, excluded=1), session_of(FOUR[:3], sitting=2)
    assert robot_trials(voided, again, include=include).frame["sitting"].tolist() == [2, 2, 2]


def test_a_file_without_exclusions_says_so_first():
    trials = robot_trials(MIXED.drop(columns="excluded"))
    assert "no excluded column" in trials.warnings[0]
    assert set(trials.frame["subject"]) == {"kept", "excluded"}


def test_short_sessions_are_pointed_out_when_nothing_marks_them():
    assert "from 2 to 4 trials" in robot_trials(MIXED.drop(columns="complete")).warnings[0]


def test_deleted_rows_are_pointed_out():
    assert "skipped in 1 session" in robot_trials(session_of(FOUR).drop(1)).warnings[0]


def test_listed_subjects_are_excluded_and_strangers_pointed_out():
    trials = robot_trials(session_of(FOUR, "a"), session_of(FOUR, "b"), exclude={"B", "typo"})
    assert set(trials.frame["subject"]) == {"a"}
    assert "'typo'" in trials.warnings[0]


@pytest.mark.parametrize(
    "text",
    ["b\nc\n", "subject,reject\na,0\nb,3\nc,1\n", "Subject;Excluded\na;FALSE\nb;TRUE\nc;TRUE\n"],
)
def test_an_exclusion_file_gives_only_those_it_marks(text):
    assert read_exclusions(text.encode()) == {"b", "c"}


def test_nothing_left_is_a_refusal_that_says_why():
    with pytest.raises(Refusal, match=r"No trials are left.*excluded"):
        robot_trials(session_of(FOUR, excluded=1))


def test_sessions_are_named_by_day_where_it_is_known():
    first, second = session_of(FOUR, day=0), session_of(FOUR, session=2, day=3)
    assert robot_trials(first, second).sessions == {1: "Day 0", 2: "Day 3"}
    assert robot_trials(first, second.drop(columns="day")).sessions[2] == "Session 2"


def test_an_absent_session_is_refused():
    with pytest.raises(Refusal, match=r"no session 3 to analyse. The data have: 1"):
        robot_trials(MIXED).only_session(3)
