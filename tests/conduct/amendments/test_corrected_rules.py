"""A corrected rule or measure, applied to earlier sessions."""

from unittest.mock import patch

import pytest
from sqlalchemy import select

from cuewave.conduct.amendments import rejudging
from cuewave.conduct.sessions import answers
from cuewave.conduct.studies.lifecycle import close_study, push_study
from cuewave.errors import Refusal
from cuewave.operations.corrections import correcting
from cuewave.operations.scheduler import tick
from cuewave.store.sessions import Session
from cuewave.store.states import Override
from cuewave.store.studies import Amendment
from tests.exports.test_importing import imported
from tests.support.amendments import amend, confirm, edited, propose
from tests.support.experiments import Experimenter, own_study
from tests.support.fieldwork import at_once
from tests.support.inclusion import included_everywhere
from tests.support.studies import exported, exported_bytes
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

STRICTER, LAXER = ("below = 0.5", "below = 0.8"), ("below = 0.5", "below = 0.2")


def people(field, **right):
    """Each with so many of four robots right."""
    field.launch()
    for who, count in right.items():
        field.finish(who, right=count)
    return {who: field.person(who).subject for who in right}


def outcomes(lab, table):
    return sorted(exported(lab, table)[["value", "threshold", "outcome"]].to_numpy().tolist())


def test_a_stricter_rule_is_previewed_then_applied_and_the_first_verdicts_are_kept(field):
    lab, subjects = field.lab, people(field, P1=4, P2=3, P3=1)
    before = {table: exported_bytes(lab, table) for table in ("verdicts", "payments", "sessions")}
    preview = propose(lab, STRICTER)
    assert [(each.subject, each.standing, each.verdicts) for each in preview.rejudged.people] == [
        (
            subjects["P2"],
            "becomes left out",
            ("Day 0, accuracy: passed → failed (exclude), at 0.75",),
        )
    ]
    assert {table: exported_bytes(lab, table) for table in before} == before

    confirm(lab, preview)
    assert set(included_everywhere(lab, Researcher(field.app)).values()) == {1}
    assert exported_bytes(lab, "payments") == before["payments"]
    assert outcomes(lab, "verdicts") == [
        [0.25, 0.8, "failed"],
        [0.75, 0.8, "failed"],
        [1, 0.8, "passed"],
    ]
    field.finish("P4", right=2)
    amend(lab, ("below = 0.8", "below = 0.1"))
    assert outcomes(lab, "first-verdicts") == [
        [0.25, 0.5, "failed"],
        [0.5, 0.8, "failed"],
        [0.75, 0.5, "passed"],
        [1, 0.5, "passed"],
    ]
    sessions = exported(lab, "sessions")
    assert (sorted(sessions.amendment), set(sessions.judged_by)) == ([0, 0, 0, 1], {2})
    assert not sessions.excluded.any()


def test_the_prolific_group_follows_who_is_included(field):
    field.launch().publish()
    field.finish("P1", right=3)
    field.finish("P2", right=1)
    amend(field.lab, STRICTER)
    field.tick(days=3, minutes=2)
    assert field.messaged() == []
    amend(field.lab, ("below = 0.8", "below = 0.2"))
    field.tick(minutes=2)
    assert sorted(field.messaged()) == ["P1", "P2"]


def test_a_researchers_decision_stands(field):
    people(field, P1=3)
    with field.correct("P1") as correction:
        correction.override(Override.INCLUDE)
    [change] = amend(field.lab, STRICTER).rejudged.people
    assert change.standing == "stays included, and your decision stands"
    assert field.person("P1").included


def test_a_session_under_way_is_paid_by_its_own_version_and_judged_by_the_new(field):
    field.launch()
    admission = field.enter("P1")
    amend(field.lab, ("below = 0.5", "below = 0.8, holds_bonus = true"), ("= 4.00", "= 5.00"))
    assert field.play(admission, right=3).name == "finished"
    assert not field.person("P1").included
    assert outcomes(field.lab, "first-verdicts") == [[0.75, 0.5, "passed"]]
    assert field.standing("P1") == [("base", 400, "owed"), ("bonus", 113, "owed")]
    field.finish("P2", right=3)
    assert ("bonus", 113, "held") in field.standing("P2")


def test_a_preview_goes_stale_only_if_someone_else_would_change(field):
    people(field, P1=3)
    preview = propose(field.lab, STRICTER)
    field.finish("P2", right=3)
    with pytest.raises(Refusal, match="preview is out of date"):
        confirm(field.lab, preview)
    assert field.person("P1").included
    preview = propose(field.lab, STRICTER)
    field.finish("P3", right=4)
    assert confirm(field.lab, preview) == "Amendment 1 is made. study is at version 2."


def test_a_save_meanwhile_overtakes_the_proposal(field):
    people(field, P1=3)
    preview = propose(field.lab, STRICTER)
    assert push_study(field.lab, "study", edited(field.lab, ("Robots", "Droids"))) == 3
    with pytest.raises(Refusal, match="saved since"):
        confirm(field.lab, preview)
    assert field.person("P1").included


def test_two_confirmations_at_once_make_one_amendment(field):
    people(field, P1=3)
    preview = propose(field.lab, STRICTER)
    said = sorted(map(str, at_once(*[lambda: confirm(field.lab, preview)] * 2)))
    assert said == [
        "Amendment 1 is made. study is at version 2.",
        "This amendment has been made already.",
    ]
    assert outcomes(field.lab, "first-verdicts") == [[0.75, 0.5, "passed"]]


@pytest.fixture
def interrupted(field, monkeypatch):
    """A laxer rule has taken in one of three people."""
    people(field, P1=1, P2=1, P3=1)
    monkeypatch.setattr(rejudging, "_SESSIONS_A_TURN", 1)
    turns = [rejudging.turn(field.lab.db), KeyboardInterrupt]
    with patch.object(rejudging, "turn", side_effect=turns), pytest.raises(KeyboardInterrupt):
        amend(field.lab, LAXER)
    assert [each.judged_version for each in field.rows(Session)].count(None) == 2


def test_the_scheduler_finishes_what_was_interrupted(field, interrupted):
    owner = Researcher(field.app)
    assert "2 sessions have yet to be judged" in owner.read("/admin/studies/study")
    tick(field.lab)
    assert "yet to be judged" not in owner.read("/admin/studies/study")
    assert set(included_everywhere(field.lab, owner).values()) == {3}


def test_an_export_never_has_half_of_a_correction(field, interrupted):
    sessions = exported(field.lab, "sessions")
    assert sessions[["judged_by", "excluded"]].to_numpy().tolist() == [[1, 0]] * 3


def test_deleting_answers_deletes_the_first_verdicts_and_a_reason_names_nobody(field):
    named = "5eed" + "0123456789" * 2
    people(field, **{named: 3})
    amend(field.lab, STRICTER, reason=f"As {named} pointed out")
    with field.correct(named) as correction:
        correction.withdraw(delete_data=True)
    amend(field.lab, ("below = 0.8", "below = 0.2"))
    [session] = field.rows(Session)
    assert session.first_verdicts is None
    with field.lab.db.read() as tx:
        assert sorted(tx.scalars(select(Amendment.reason))) == ["A test", "As [ID] pointed out"]


MISTYPED = """
[parts.task.measures.slowness]
of = "rt"
where = { task = "practice" }
missing = "skip"
[[rules]]
name = "slow"
measure = "task.slowness"
above = 1000
"""
CORRECTED = ('task = "practice"', 'task = "test"')


def rows(practice, test):
    times = [("practice", practice), ("test", test - 100), ("test", test + 100)]
    return [{"task": task, "rt": rt, "correct": True} for task, rt in times]


@pytest.mark.parametrize("quickly_read", [answers.QUICKLY_READ, 10])
def test_a_corrected_measure_is_worked_out_again_from_the_stored_rows(
    lab, client, monkeypatch, quickly_read
):
    monkeypatch.setattr(answers, "QUICKLY_READ", quickly_read)
    own_study(lab, MISTYPED)
    Experimenter(client, "P1").complete(rows(2000, 600), kept='{"level": 3}')
    under_way = Experimenter(client, "P2").send(rows(500, 1500))
    preview = amend(lab, CORRECTED)
    assert "task.slowness gets a new value in 1 session, from the stored rows." in preview.notes
    under_way.end().finish()
    assert outcomes(lab, "verdicts") == [[600, 1000, "passed"], [1500, 1000, "failed"]]
    assert outcomes(lab, "first-verdicts") == [[500, 1000, "passed"], [2000, 1000, "failed"]]
    assert sorted(exported(lab, "sessions").task_slowness) == [600, 1500]
    lab.clock.advance(days=3)
    assert Experimenter(client, "P1", day=3).trial["show"]["told"]["kept"] == '{"level": 3}'


def test_a_measure_that_no_earlier_row_could_give_is_not_made(lab, client):
    own_study(lab, MISTYPED)
    Experimenter(client, "P1").complete(rows(2000, 600))
    with pytest.raises(Refusal, match="those that it has would be lost"):
        amend(lab, ('task = "practice"', 'task = "tset"'))
    assert exported(lab, "sessions").task_slowness.tolist() == [2000]


def test_the_preview_tells_a_lost_value_from_a_new_one(lab, client):
    own_study(lab, MISTYPED)
    Experimenter(client, "P1").complete(rows(2000, 600))
    for who in ("P2", "P3"):
        Experimenter(client, who).complete(rows(2000, 600)[:1])
    notes = " ".join(propose(lab, CORRECTED).notes)
    assert "gets a new value in 1 session," in notes
    assert "loses its value in 2 sessions," in notes


def test_a_closed_study_promises_no_invitations(field):
    people(field, P1=1)
    assert "are invited" in " ".join(propose(field.lab, LAXER).notes)
    close_study(field.lab, "study")
    assert "are invited" not in " ".join(propose(field.lab, LAXER).notes)


def test_a_session_that_ran_out_of_time_is_measured_again_and_can_still_finish(lab, client):
    wave = '[[waves]]\nday = 0\nparts = ["consent", "task", "mood"]\n[parts.mood]\ntype = "mood"'
    own_study(lab, wave + MISTYPED + "holds_bonus = true")
    late = Experimenter(client, "P1").send(rows(500, 1500)).end()
    late.reach("mood")
    amend(lab, CORRECTED)
    assert exported(lab, "sessions").task_slowness.tolist() == [500]
    lab.clock.advance(days=3)
    tick(lab)
    [session] = exported(lab, "sessions").itertuples()
    assert (session.status, session.task_slowness) == ("expired", 1500)

    with correcting(lab, "study", session.subject, "They asked") as correction:
        correction.extend(1, 24)
    late.finish()
    assert outcomes(lab, "first-verdicts") == [[500, 1000, "passed"]]
    assert outcomes(lab, "verdicts") == [[1500, 1000, "failed"]]
    assert set(exported(lab, "payments").state) == {"owed"}


def test_imported_data_are_judged_by_the_other_set_of_rules_as_a_fresh_import_would_be(lab):
    assert imported(lab, "modified")[2:5] == ["go-on-win", "no-go-on-lose", "accuracy"]
    preview = amend(lab, ('rule_set = "as-run"', 'rule_set = "as-printed"'))
    assert (preview.rejudged.taken_in, preview.rejudged.left_out) == (2, 0)
    reasons = exported(lab, "participants").reasons.fillna("").tolist()
    assert reasons == ["", "attention", "", "", "gw-accuracy", "zigzag"]
