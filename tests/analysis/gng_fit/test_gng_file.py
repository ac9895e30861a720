import csv

import pandas as pd
import pytest

from cuewave.analysis.gng_fit import gng_trials
from cuewave.analysis.robot_fit.reliability import pairs_in
from cuewave.errors import Refusal
from tests.analysis.gng_players import gng_table

TABLE = gng_table(2, 30)
CLEAN = gng_trials(TABLE)


def written(table=TABLE, **options):
    return table.to_csv(**{"sep": "\t", "index": False} | options).encode()


def test_each_persons_outcomes_tell_what_a_cue_is_for():
    swapped = TABLE.assign(cue=TABLE["cue"].where(TABLE["subjID"] == 1, 5 - TABLE["cue"]))
    trials = gng_trials(written(swapped))
    frame = trials.frame
    assert trials.warnings == ()
    assert list(frame["robot"]) == list(TABLE["cue"].map({1: "gw", 2: "ngw", 3: "gal", 4: "ngal"}))
    received = frame["outcome_if_go"].where(frame["choice"] == 1, frame["outcome_if_no_go"])
    assert list(received) == list(TABLE["outcome"])
    both = frame["outcome_if_go"] + frame["outcome_if_no_go"]
    assert list(both) == [1 if cue < 3 else -1 for cue in TABLE["cue"]]


@pytest.mark.parametrize(
    "saved",
    [
        written(),
        b"\xef\xbb\xbf" + written(sep=";", lineterminator="\r\n"),
        written(TABLE.astype(float).astype({"subjID": int}), sep=";", decimal=","),
        written(sep=",", index=True),
        # R's write.table.
        written(sep=" ", index=True, index_label=False, quoting=csv.QUOTE_NONNUMERIC),
        TABLE.to_string(index=False).encode(),
        written(TABLE.rename(columns={"subjID": "subj_id", "keyPressed": "Key.Pressed"})),
        written(TABLE.astype({"keyPressed": bool}).drop(columns=["trialNum", "success"])),
        written(TABLE.sort_values(["trialNum", "subjID"]).assign(valid=0, rt="NA")),
    ],
    ids=range(9),
)
def test_files_as_people_save_them(saved):
    trials = gng_trials(saved)
    pd.testing.assert_frame_equal(trials.frame, CLEAN.frame)
    assert trials.warnings == ()


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (TABLE.sort_values("outcome"), "were sorted by trialNum"),
        (TABLE.assign(trialNum=TABLE["trialNum"] % 60), "trialNum repeats in the data of 2 people"),
    ],
)
def test_the_order_of_trials(table, words):
    trials = gng_trials(written(table))
    pd.testing.assert_frame_equal(trials.frame, CLEAN.frame)
    assert words in trials.warnings[0]


def test_rows_with_gaps_are_left_out_and_counted():
    table = TABLE.astype(object)
    table.loc[3, "keyPressed"], table.loc[7, "outcome"] = None, "NaN"
    trials = gng_trials(written(table, na_rep="NA"))
    assert list(trials.frame["choice"]) == list(TABLE.drop([3, 7])["keyPressed"])
    assert "has 2 rows with no subjID" in trials.warnings[0] and "line 5" in trials.warnings[0]
    assert trials.account[1:] == ["Left out for an empty cell: 2 rows."]


def test_an_empty_cell_for_each_trial_without_a_press_is_refused():
    with pytest.raises(Refusal, match="keyPressed is never 0"):
        gng_trials(written(TABLE.assign(keyPressed=TABLE["keyPressed"].map({0: "", 1: "1"}))))


def test_a_cue_in_one_row_gets_a_warning():
    table = TABLE.assign(cue=TABLE["cue"].mask(TABLE.index == 5, 22))
    assert "Cue 22 is in only one row" in gng_trials(written(table)).warnings[0]


def test_ids_that_lost_their_zeros_between_sessions_are_refused():
    padded = TABLE.assign(subjID="00" + TABLE["subjID"].astype(str), session=1)
    with pytest.raises(Refusal, match="'001' is in one session, and '1' in another"):
        gng_trials(written(padded), written(TABLE.assign(session=2)))
    together = gng_trials(written(padded), written(TABLE.assign(session=1)))
    assert together.frame["subject"].nunique() == 4


def test_sessions_and_exclusions():
    files = [written(TABLE.assign(session=name)) for name in ("pre", "post")]
    trials = gng_trials(*files, exclude=["2"])
    assert trials.account[0] == "Analysed: 240 trials in 2 sessions of 1 person."
    assert "pre is session 1. post is session 2." in trials.warnings[0]
    with pytest.raises(Refusal, match="line 2: subject '1' is in an earlier file too"):
        gng_trials(written(), written())


def test_outcomes_that_are_not_the_classic_tasks_are_pointed_out():
    assert "No outcome is a loss" in gng_trials(TABLE.assign(outcome=TABLE["success"])).warnings[0]
    table = TABLE.assign(outcome=TABLE["outcome"].mask(TABLE["trialNum"] < 9, -1))
    trials = gng_trials(table)
    frame = trials.frame
    assert "both gains and losses" in trials.warnings[0]
    received = frame["outcome_if_go"].where(frame["choice"] == 1, frame["outcome_if_no_go"])
    assert list(received) == list(table["outcome"])


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (TABLE.drop(columns="keyPressed"), "lacks the column keyPressed"),
        (TABLE.assign(outcome=10), r"line 2: outcome is '10', but must be 1 \(a gain\)"),
        (TABLE.assign(keyPressed=32), "line 2: keyPressed is '32', but must be 0 or 1"),
        (TABLE.assign(cue=range(240)), "240 different cues"),
        (TABLE[:0], "has no trials"),
    ],
)
def test_refusals(table, words):
    with pytest.raises(Refusal, match=words):
        gng_trials(written(table))


def test_split_halves_each_learn_from_every_trial_and_score_half():
    [pair], _ = pairs_in(gng_trials(gng_table(5, 4)))
    scored = pair.trials[pair.trials["valid"] == 1]
    assert list(pair.trials.groupby("occasion").size()) == [80, 80]
    assert scored.groupby("occasion")["exposure"].agg(set).tolist() == [{1, 3}, {2, 4}]
