import pandas as pd
import pytest

from cuewave.errors import Refusal
from cuewave.parts.gem.trial_file import read_gem_files
from cuewave.parts.robot.trial_file import read_robot_files
from tests.analysis.gem_players import played
from tests.analysis.robot_players import session_of
from tests.support.studies import SHARED_DATA, needs_published_data

TRIALS = session_of([("gw", 1, 0), ("ngal", 0, 1), ("gw", 0, 0), ("gal", 1, 1)])


def test_what_a_file_lacks_is_worked_out():
    frame = read_robot_files([TRIALS.drop(columns=["accuracy", "sham"])[::-1]]).frame
    assert frame["robot"].tolist() == ["gw", "ngal", "gw", "gal"]
    assert frame["exposure"].tolist() == [1, 1, 2, 1]
    assert frame["accuracy"].tolist() == [1, 0, 0, 1]
    assert frame["sham"].tolist() == [0, 1, 0, 1]
    assert frame["rewarded"].tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"valence": "neutral"}, "valence is 'neutral'"),
        ({"outcome": 5}, "outcome is '5', but a win trial gives 10 or 1"),
        ({"outcome": -10}, "a win trial gives"),
        ({"accuracy": 1}, "accuracy is '1', which contradicts choice and action"),
        ({"sham": 1}, "sham is '1', which contradicts"),
        ({"session": 0}, "session is '0'"),
        ({"trial": 1}, "subject 'a' already has trial 1 of session 1, at line 2"),
        ({"stimulus": 4}, "stimulus '4' goes with robot 'gw' here, but with 'ngal' earlier"),
    ],
)
def test_an_impossible_row_is_refused_by_line(change, message):
    trials = TRIALS.copy()
    trials.loc[2, list(change)] = list(change.values())
    with pytest.raises(Refusal, match=f"line 4: .*{message}"):
        read_robot_files([trials.to_csv(index=False).encode()])


def test_a_misspelt_gem_is_not_taken_for_a_new_one():
    trials = played(1)
    trials.loc[99, "stimulus"] = "typo"
    with pytest.raises(Refusal, match=r"row 100: .*stimulus 'typo' here"):
        read_gem_files([trials])


def test_response_times_in_milliseconds_are_refused():
    with pytest.raises(Refusal, match="must be in seconds"):
        read_robot_files([TRIALS.assign(rt=TRIALS["rt"] * 1000)])


def test_the_same_file_twice_is_refused():
    with pytest.raises(Refusal, match="already has trial 1"):
        read_robot_files([TRIALS, TRIALS])


def test_the_other_task_is_refused_by_its_missing_column():
    with pytest.raises(Refusal, match="lacks the column valence"):
        read_robot_files([played(1)])
    with pytest.raises(Refusal, match="lacks the column reward"):
        read_gem_files([TRIALS])


def test_a_header_alone_is_refused():
    with pytest.raises(Refusal, match="has no trials"):
        read_robot_files([TRIALS[:0].to_csv().encode()])


@needs_published_data
@pytest.mark.parametrize("layout", ["modified", "standard-sample"])
def test_derived_columns_equal_the_published_ones(layout):
    published = pd.read_csv(SHARED_DATA / "robot" / layout / "day0" / "pgng.csv")
    derived = ["exposure", "robot", "correct", "accuracy", "sham"]
    frame = read_robot_files([published.drop(columns=derived)]).frame
    assert (frame[derived].to_numpy() == published[derived].to_numpy()).all()
