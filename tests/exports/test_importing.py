import pandas as pd
import pytest

from cuewave.conduct.invitations.due import people_due
from cuewave.conduct.studies.lifecycle import create_study, find_study
from cuewave.errors import Refusal
from cuewave.exports.importing import import_published
from cuewave.study.starters import preset_text
from tests.support import robot_files
from tests.support.imports import answers_by_column, csv, failures
from tests.support.studies import (
    exported,
    exported_bytes,
    live_study,
)
from tests.web.admin.researcher import Researcher


def imported(lab, layout, text=None):
    create_study(lab, "study", text or preset_text(f"robot-{layout}"))
    files = robot_files.trials(layout), robot_files.surveys(layout)
    import_published(lab, "study", *([csv(frame)] for frame in files))
    return exported(lab, "participants")["reasons"].fillna("").tolist()


def test_the_modified_tasks_rules_each_catch_their_person(lab):
    reasons = ["", "attention", "go-on-win", "no-go-on-lose", "accuracy", "zigzag"]
    assert imported(lab, "modified") == reasons


def test_the_rules_as_printed_pass_those_who_answer_one_valence_one_way(lab):
    text = preset_text("robot-modified").replace('rule_set = "as-run"', 'rule_set = "as-printed"')
    assert imported(lab, "modified", text) == ["", "attention", "", "", "gw-accuracy", "zigzag"]


@pytest.mark.parametrize(("least", "group"), [(8, "anxious"), (9, "")])
def test_imported_people_get_the_group_that_they_fit_and_none_is_screened_out(lab, least, group):
    text = preset_text("robot-case-control").replace("at_least = 10", f"at_least = {least}")
    imported(lab, "modified", text.replace("capacity = 60", "capacity = 1"))
    people = exported(lab, "participants").astype(object).fillna("")
    # All but the last have a GAD-7 total of 8.
    assert list(people["group"][:5]) == [group] * 5
    assert (people["included"][0], set(people["screened_out"])) == (1, {""})


def test_the_standard_tasks_rules_catch_inattention_and_guessing(lab):
    assert imported(lab, "standard") == ["", "attention", "", "", "accuracy;gw-accuracy", ""]


@pytest.mark.parametrize("layout", ["modified", "standard"])
def test_exporting_gives_back_every_trial_value(lab, layout):
    imported(lab, layout)
    given = robot_files.trials(layout).rename(columns={"totalkeys": "total_keys"})
    ours = exported(lab, "robot-trials")
    pd.testing.assert_frame_equal(ours[given.columns], given, check_dtype=False, check_exact=True)


def test_exporting_gives_back_every_answer_with_its_scales_share_of_the_commonest(lab):
    imported(lab, "modified")
    given, ours = robot_files.surveys().set_index("subject"), answers_by_column(lab, "study")
    assert ours.shape == (6, 30)
    assert ours.to_dict() == given[ours.columns].to_dict()
    careful = exported(lab, "sessions").iloc[0]
    assert (careful["gad7_straightlining"], careful["bisbas_straightlining"]) == (0.375, 0.308)


def test_imported_people_are_counted_in_methods(app, lab):
    imported(lab, "modified")
    import_published(lab, "study", [csv(robot_files.trials(people=2, session=2))])
    methods = Researcher(app).read("/admin/studies/study/methods")
    assert "Finished day 0 6 Excluded 5 Included 1" in methods
    assert "Day 3 1 1 of 1 (100.0%)" in methods
    assert "Day 14 0 –" in methods


@pytest.fixture
def few(lab):
    live_study(lab, 'based_on = "robot-modified"')
    return robot_files.trials(people=3), robot_files.surveys(people=3)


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
        (lambda t, s: (robot_files.trials("standard", 1), s), "into a robot-standard study"),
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
