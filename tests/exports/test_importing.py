import pandas as pd
import pytest

from cuewave.conduct.invitations.due import people_due
from cuewave.conduct.lab import open_lab
from cuewave.conduct.studies.lifecycle import create_study, find_study
from cuewave.core.settings import Settings
from cuewave.errors import Refusal
from cuewave.exports.importing import import_published
from cuewave.study.starters import preset_text
from tests.support.studies import (
    SHARED_DATA,
    exported,
    exported_bytes,
    live_study,
    needs_published_data,
)

pytestmark = needs_published_data
MODIFIED = SHARED_DATA / "robot/modified/day0"
STANDARD = SHARED_DATA / "robot/standard-sample/day0"


def csv(frame, **options):
    return frame.to_csv(index=False, **options).encode()


def read(path, people=None):
    frame = pd.read_csv(path)
    return frame[frame["subject"].isin(frame["subject"].unique()[:people])]


def load(lab, name, folder, text):
    """The authors' own attention scores are left out, so no verdict can have come from them."""
    create_study(lab, name, text)
    surveys = read(folder / "surveys.csv")
    theirs = surveys.filter(regex="infreq|straightlining|zigzagging|_sl$").columns
    import_published(lab, name, [folder / "pgng.csv"], [csv(surveys.drop(columns=theirs))])


def failures(lab, name):
    verdicts = exported(lab, "verdicts", name)
    failed = verdicts.assign(failed=(verdicts["outcome"] == "failed").astype(int))
    return failed.pivot(index="subject", columns="rule", values="failed")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    lab = open_lab(Settings(home=tmp_path_factory.mktemp("published"), database_url=None))
    load(lab, "modified", MODIFIED, preset_text("robot-modified"))
    load(lab, "standard", STANDARD, preset_text("robot-standard"))
    return lab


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
    surveys = exported(published, "surveys", "modified")
    surveys["column"] = (surveys["instrument"] + "_" + surveys["item"]).replace("mood_mood", "mood")
    ours = surveys.pivot(index="subject", columns="column", values="value")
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


@pytest.fixture
def few(lab):
    live_study(lab, 'based_on = "robot-modified"')
    return read(MODIFIED / "pgng.csv", 3), read(MODIFIED / "surveys.csv", 3)


def everything(lab):
    return [
        exported_bytes(lab, table)
        for table in ("participants", "sessions", "robot-trials", "surveys")
    ]


def test_importing_twice_changes_nothing_however_the_files_were_saved(lab, clock, few):
    import_published(lab, "study", *([csv(frame)] for frame in few))
    before = everything(lab)
    clock.advance(days=1)
    resaved = ([csv(frame[::-1].rename(columns=str.upper), sep=";", decimal=",")] for frame in few)
    again = import_published(lab, "study", *resaved)
    assert (again.sessions_changed, again.sessions_unchanged) == (0, 3)
    assert everything(lab) == before


def test_an_import_owes_nothing_and_invites_nobody(lab, clock, few):
    import_published(lab, "study", *([csv(frame)] for frame in few))
    clock.advance(days=3.5)
    assert exported(lab, "payments").empty
    with lab.db.read() as tx:
        study = find_study(tx, "study")
        assert people_due(tx, study, lab.file(tx, study), clock.now) == []


def test_without_surveys_their_rules_are_not_evaluated_until_they_are_added(lab, few):
    trials, surveys = few
    first = import_published(lab, "study", [csv(trials)])
    assert {"attention", "straightlining", "zigzag"} <= set(first.not_evaluated)
    second = import_published(lab, "study", [csv(trials)], [csv(surveys)])
    assert "attention" not in second.not_evaluated
    assert list(failures(lab, "study")["attention"]) == [0, 1, 0]


def test_a_session_that_stops_short_is_kept_as_unfinished_and_not_judged(lab, few):
    import_published(lab, "study", [csv(few[0][:-10])])
    assert list(exported(lab, "sessions")["complete"]) == [1, 1, 0]
    assert exported(lab, "verdicts")["subject"].nunique() == 2


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t, s: (t.assign(session=5), s), "line 2: session is 5"),
        (lambda t, s: (t, s.assign(dass_q02=[0, 0, 7])), "line 4: dass_q02 is '7'"),
        (lambda t, s: (t, s.assign(dass_q02=[0, None, 1])), "line 3: dass_q02 is empty"),
        (lambda t, s: (t, s.drop(columns="gad7_q08")), "gad7_q08 is missing"),
        (lambda t, s: (t, pd.concat([s, s])), "already"),
        (lambda t, s: (t[:480], s), "no trial file"),
        (lambda t, s: (read(STANDARD / "pgng.csv", 1), s), "into a robot-standard study"),
    ],
)
def test_a_fault_anywhere_imports_nothing_and_is_named(lab, few, spoil, cause):
    with pytest.raises(Refusal, match=cause):
        import_published(lab, "study", *([csv(frame)] for frame in spoil(*few)))
    assert exported(lab, "participants").empty


def test_changed_data_for_an_imported_session_are_refused_along_with_the_rest(lab, few):
    trials = few[0]
    import_published(lab, "study", [csv(trials[480:])])
    with pytest.raises(Refusal, match="imported before, with other robot data"):
        import_published(lab, "study", [csv(trials.assign(rt=trials["rt"] / 2))])
    assert len(exported(lab, "participants")) == 1
