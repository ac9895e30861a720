"""The second check of importing: the robot paper's own files."""

import pandas as pd
import pytest

from cuewave.conduct.lab import open_lab
from cuewave.conduct.studies.lifecycle import create_study
from cuewave.core.settings import Settings
from cuewave.exports.importing import import_published
from cuewave.study.starters import preset_text
from tests.support.imports import answers_by_column, csv, failures
from tests.support.studies import (
    SHARED_DATA,
    exported,
    needs_published_data,
)

pytestmark = needs_published_data
MODIFIED = SHARED_DATA / "robot/modified/day0"
STANDARD = SHARED_DATA / "robot/standard-sample/day0"


def load(lab, name, folder, text):
    """The authors' own attention scores are left out, so no verdict can have come from them."""
    create_study(lab, name, text)
    surveys = pd.read_csv(folder / "surveys.csv")
    theirs = surveys.filter(regex="infreq|straightlining|zigzagging|_sl$").columns
    import_published(lab, name, [folder / "pgng.csv"], [csv(surveys.drop(columns=theirs))])


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    lab = open_lab(Settings(home=tmp_path_factory.mktemp("published"), database_url=None))
    load(lab, "modified", MODIFIED, preset_text("robot-modified"))
    load(lab, "standard", STANDARD, preset_text("robot-standard"))
    return lab


@pytest.mark.long
def test_the_modified_task_excludes_the_authors_46_of_156_rule_by_rule(published):
    theirs = pd.read_csv(MODIFIED / "reject.csv", index_col="subject").sort_index()
    people = exported(published, "participants", "modified").set_index("subject")
    assert (len(people), people["excluded"].sum()) == (156, 46)
    assert people["excluded"].to_dict() == (theirs["reject"] > 0).to_dict()
    ours = failures(published, "modified")
    for rule, column in {
        "attention": "infreq",
        "straightlining": "straightlining",
        "zigzag": "zigzagging",
        "go-on-win": "variability_win",
        "no-go-on-lose": "variability_lose",
        "accuracy": "accuracy",
    }.items():
        assert ours[rule].to_dict() == theirs[column].to_dict(), rule


def test_the_standard_sample_excludes_the_authors_15_of_48_rule_by_rule(published):
    theirs = pd.read_csv(STANDARD / "reject.csv", index_col="subject")
    people = exported(published, "participants", "standard").set_index("subject")
    assert (len(people), people["excluded"].sum()) == (48, 15)
    assert people["excluded"].to_dict() == theirs["reject"].to_dict()
    ours = failures(published, "standard")
    assert ours["attention"].to_dict() == (theirs["infreq"] > 1).to_dict()
    assert (ours["accuracy"] | ours["gw-accuracy"]).to_dict() == theirs["accuracy"].to_dict()


@pytest.mark.parametrize(("name", "folder"), [("modified", MODIFIED), ("standard", STANDARD)])
def test_exporting_gives_back_every_published_trial_value(published, name, folder):
    theirs = pd.read_csv(folder / "pgng.csv").rename(columns={"totalkeys": "total_keys"})
    ours = exported(published, "robot-trials", name)
    pd.testing.assert_frame_equal(ours[theirs.columns], theirs, check_dtype=False, check_exact=True)
    if name == "modified":
        assert list(ours.columns[: len(theirs.columns)]) == list(theirs.columns)


def test_every_item_answer_and_straightlining_share_equals_the_published_one(published):
    theirs = pd.read_csv(MODIFIED / "surveys.csv", index_col="subject")
    ours = answers_by_column(published, "modified")
    assert ours.shape == (156, 30)
    assert ours.to_dict() == theirs[ours.columns].to_dict()
    sessions = exported(published, "sessions", "modified").set_index("subject")
    for scale in ("gad7", "dass", "bisbas"):
        assert sessions[f"{scale}_straightlining"].to_dict() == theirs[f"{scale}_sl"].to_dict()


def test_the_rules_as_printed_exclude_34(tmp_path):
    lab = open_lab(Settings(home=tmp_path))
    text = preset_text("robot-modified").replace('rule_set = "as-run"', 'rule_set = "as-printed"')
    load(lab, "study", MODIFIED, text)
    assert exported(lab, "participants")["excluded"].sum() == 34
