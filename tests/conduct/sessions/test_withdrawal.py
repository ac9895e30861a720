import threading
from itertools import count

import pytest
from sqlalchemy import event, func, select

from cuewave.conduct.sessions.withdrawal import withdraw
from cuewave.operations.corrections import correcting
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


def stored(lab):
    with lab.db.read() as tx:
        return tx.scalar(select(func.count()).select_from(StoredResponse))


@pytest.fixture
def due_back(lab, client, clock):
    live_study(lab, short_robot(days=(0, 3)))
    Visitor(client, prolific_link(), browser="a" * 32).finish()
    clock.advance(days=3)
    return exported(lab, "participants")["subject"][0]


def test_the_browser_that_played_day_0_can_delete_it_from_a_follow_up(lab, client, due_back):
    Visitor(client, prolific_link(day=3), browser="a" * 32).enter().withdraw(delete_data=True)
    assert stored(lab) == 0


@pytest.mark.parametrize("genuine", [True, False])
def test_a_platform_id_alone_only_sets_earlier_visits_aside_for_the_researcher(
    lab, client, due_back, genuine
):
    asker = (
        Visitor(client, prolific_link(day=3), browser="b" * 32).enter().withdraw(delete_data=True)
    )
    assert "has been asked to delete" in asker.ending["html"]
    assert exported(lab, "robot-trials").empty
    assert stored(lab) == 11
    with correcting(lab, "study", due_back, "I asked them") as correction:
        correction.withdraw(delete_data=True) if genuine else correction.reinstate()
    assert (stored(lab), len(exported(lab, "robot-trials"))) == ((0, 0) if genuine else (11, 8))


@pytest.mark.parametrize(
    ("demo", "kind"), [("robot-demo-short", "robot"), ("gem-demo-short", "gem")]
)
def test_leaving_is_possible_after_any_screen_and_is_no_way_round_a_hold(
    lab, client, clock, demo, kind
):
    live_study(lab, f'based_on = "{demo}"')
    start, held = clock.now, []
    for screens in count(1):
        person = Visitor(client, prolific_link(f"P{screens}")).enter()
        left, played = screens, []
        while left and (trials := person.next()[:left]):
            responses = [person.answer(trial) for trial in trials]
            clock.now = start
            person.save(responses)
            left, played = left - len(trials), played + [trial["kind"] for trial in trials]
        if left:
            break
        held.append(("subject to review" in person.withdraw().ending["html"], kind in played))
    assert held[-1] == (True, True)
    assert (True, False) not in held


@pytest.mark.parametrize("held_before", ["INSERT INTO events", "COMMIT"])
def test_a_save_in_flight_leaves_nothing_after_a_deletion(lab, engine, halfway, held_before):
    """The save is held at one point until the deletion has either finished or is waiting for it."""
    person, _ = halfway
    saver, deleted = threading.current_thread(), []
    deletion = threading.Thread(
        target=lambda: deleted.append(withdraw(lab, person.token, delete_data=True))
    )

    def is_waiting():
        if engine == "sqlite":
            return True
        with lab.db.reading() as connection:
            return connection.exec_driver_sql("SELECT 1 FROM pg_locks WHERE NOT granted").first()

    def hold(statement):
        is_saver = threading.current_thread() is saver
        if is_saver and statement.startswith(held_before) and not deletion.ident:
            deletion.start()
            while deletion.is_alive() and not is_waiting():
                deletion.join(0.01)

    event.listen(lab.db.engine, "before_cursor_execute", lambda *call: hold(call[2]))
    event.listen(lab.db.engine, "commit", lambda connection: hold("COMMIT"))
    person.save([], [{"tab": 1, "number": 7, "kind": "error", "age_ms": 0, "detail": "Private"}])
    deletion.join()
    assert deleted[0].data_deleted
    with lab.db.read() as tx:
        assert tx.scalars(select(Event.detail)).all() == []
