import pytest
from sqlalchemy import func, select

from cuewave.store.sessions import Event, IssuedTrial, PartRun, StoredResponse
from tests.support.studies import exported, live_study, prolific_link, short_robot
from tests.support.visitor import Visitor


@pytest.fixture
def halfway(lab, client):
    live_study(lab, short_robot(days=(0, 3), rounds=4))
    person = Visitor(client, prolific_link(), go=lambda trial: True).enter()
    responses = [person.answer(trial) for trial in person.reach("robot")]
    person.save(responses[:8])
    return person, responses[8:]


def test_someone_who_leaves_keeps_what_they_earned_once_and_gets_no_code(lab, client, halfway):
    person, _ = halfway
    person.withdraw(reason="Tired").withdraw()
    assert (person.outcome, person.code) == ("withdrawn", None)
    right = exported(lab, "robot-trials")["accuracy"].sum()
    pay = exported(lab, "payments").set_index("kind")["amount"]
    assert list(pay.index) == ["partial", "bonus"]
    assert pay["bonus"] == pytest.approx(1.50 * right / 16, abs=0.0051)
    assert 2 < pay["partial"] < 2.6
    assert list(exported(lab, "events")["detail"]) == ["Tired"]
    assert Visitor(client, prolific_link()).finish().outcome == "withdrawn"


def test_deleting_leaves_only_what_paying_takes_even_if_saves_still_arrive(lab, halfway):
    person, queued = halfway
    person.withdraw(delete_data=True, reason="Private")
    assert person.save(queued) == {"live": False}
    with lab.db.read() as tx:
        for table in (IssuedTrial, StoredResponse, PartRun, Event):
            assert tx.scalar(select(func.count()).select_from(table)) == 0
    assert exported(lab, "participants").empty
    assert len(exported(lab, "payments")) == 2


def test_leaving_between_visits_keeps_the_code_and_ends_the_follow_ups(client, clock, halfway):
    person, _ = halfway
    code = person.finish().code
    assert person.withdraw().code == code
    assert "next visit" not in person.ending["html"]
    clock.advance(days=3)
    assert Visitor(client, prolific_link(day=3)).enter().outcome == "not-invited"
