"""Extending, voiding and adding pay."""

import pytest

from cuewave.conduct.sessions.endings import Ending
from cuewave.conduct.sessions.standing import standing_sessions
from cuewave.conduct.sessions.steps import next_step
from cuewave.errors import Refusal
from cuewave.store.access import AuditEntry
from cuewave.store.sessions import Session

pytest_plugins = ["tests.support.outside"]


@pytest.fixture
def field(field):
    field.launch().finish("P1")
    return field


def test_an_extension_reopens_one_persons_window_from_now(field):
    field.finish("P2")
    field.clock.advance(days=6)
    with field.correct("P1", "Was in hospital") as person:
        person.extend(2, 24)
    field.clock.advance(hours=23.9)
    assert field.by_hand() == [("P1", 3, "invite")]
    assert field.enter("P2", 3).name == "too-late"
    assert (
        field.rows(AuditEntry, action="extended day 3 by 24 hours")[0].detail == "Was in hospital"
    )
    field.clock.advance(hours=0.1)
    assert (field.enter("P1", 3).name, field.by_hand()) == ("too-late", [])


def test_an_extension_lets_a_session_that_ran_out_be_finished(field):
    field.clock.advance(days=3)
    admission = field.enter("P1", 3)
    field.clock.advance(days=3)
    assert next_step(field.lab, admission.token, admission.tab).name == "expired"
    with field.correct("P1") as person:
        person.extend(2, 1)
    assert field.finish("P1", 3).name == "finished"


def test_a_voided_visit_keeps_its_pay_and_its_repeat_is_held(field):
    field.clock.advance(days=3)
    field.finish("P1", 3, right=2)
    field.clock.advance(days=10)
    with field.correct("P1", "The keyboard was broken") as person:
        person.void(2)
    field.finish("P1", 3)
    assert field.standing("P1")[2:] == [
        *(("base", 400, "owed"), ("retention", 100, "owed"), ("bonus", 75, "owed")),
        *(("repeat", 400, "held"), ("retention", 100, "held"), ("bonus", 150, "held")),
    ]
    reasons = [session.void_reason for session in field.rows(Session, wave=2)]
    assert reasons == ["The keyboard was broken", None]


def test_repeating_a_voided_visit_that_earned_nothing_is_paid_as_usual(field):
    stale = field.enter("P2")
    with field.correct("P2") as person:
        person.void(1)
    assert isinstance(next_step(field.lab, stale.token, stale.tab), Ending)
    field.finish("P2")
    assert field.standing("P2") == [("base", 400, "owed"), ("bonus", 150, "owed")]


def test_a_correction_that_would_do_nothing_or_has_no_reason_is_refused(field):
    for reason, act, cause in (
        (" ", lambda person: person.void(1), "Give a reason"),
        ("Why", lambda person: person.void(2), "no session in that wave"),
        ("Why", lambda person: person.extend(1, 5), "have finished that wave"),
        ("Why", lambda person: person.extend(2, 0), "more than 0 hours"),
        ("Why", lambda person: person.add_pay(2, "1"), "only for a wave that they began"),
    ):
        with pytest.raises(Refusal, match=cause), field.correct("P1", reason) as person:
            act(person)


def test_added_pay_must_be_clear_plausible_and_not_a_double_click(field):
    with field.correct("P1") as person:
        person.add_pay(1, " 1.5 ")
    causes = dict.fromkeys(("1_5", "1e1", "nan", ""), "not an amount")
    causes |= dict.fromkeys(("-1", "0", "0.005"), "above 0, and can't be finer than")
    causes |= dict.fromkeys(("1.50", "1,50", "$1.50"), "added already")
    causes |= {"1.500": "could mean 1500", "£2": "is in USD", "150": "1.50, not 150"}
    for typed, cause in causes.items():
        with pytest.raises(Refusal, match=cause), field.correct("P1") as person:
            person.add_pay(1, typed)
    assert field.payment_file() == "P1,3.00"


def test_a_sitting_that_was_declined_does_not_stand_again_when_the_next_is_voided(field):
    declined = Session(wave=1, sitting=1, status="declined")
    voided = Session(wave=1, sitting=2, status="finished", voided_at=field.clock.now)
    follow_up = Session(wave=2, sitting=1, status="finished")
    assert standing_sessions([declined, voided, follow_up]) == {2: follow_up}
