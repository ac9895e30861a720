from sqlalchemy import select

from cuewave.store.invitations import Invitation
from cuewave.store.people import Identity
from tests.dashboard.cast import STUDY, begin_robots, play, ruled_study, subject_of
from tests.support.studies import exported
from tests.web.admin.researcher import Researcher


def test_someone_playing_becomes_stuck_and_then_expires(app, lab, client, clock):
    ruled_study(lab)
    owner = Researcher(app)
    begin_robots(client, "P1")
    subject = subject_of(lab, "P1")
    assert f"Nothing needs you just now. Playing now 1 person {subject} day 0, robot" in owner.read(
        STUDY
    )
    clock.advance(minutes=15)
    page = owner.read(STUDY)
    assert page.startswith("(1) Overview")
    assert "1 person has gone quiet in mid-session" in page
    assert "Playing now 0 people" in page
    assert subject in owner.read(f"{STUDY}/people?show=stuck")
    clock.advance(hours=48)
    assert "Nothing needs you just now." in owner.read(STUDY)
    assert "day 0 expired" in owner.read(f"{STUDY}/people")


def test_failures_come_before_what_is_only_waiting(app, lab, client, clock):
    ruled_study(lab)
    error = {"tab": 1, "number": 0, "kind": "error", "age_ms": 0, "detail": "TypeError"}
    broken = begin_robots(client, "P1")
    broken.save([], [error])
    broken.finish()
    play(client, "P2")
    clock.advance(days=3, hours=1)
    with lab.db.write() as tx:
        who = tx.scalar(select(Identity).filter_by(platform_id="P2"))
        failed = Invitation(study_id=who.study_id, identity_id=who.id, wave=2, kind="invite")
        failed.round, failed.route, failed.not_before = 0, "prolific", clock()
        failed.state, failed.error = "failed", "Prolific answered 400"
        tx.add(failed)

    owner = Researcher(app)
    assert (
        "1 session hit an error in the browser this week. 1 message could not be sent. "
        "2 people need an invitation from you for day 3. "
        f"${exported(lab, 'payments').amount.sum():.2f} is waiting to be paid."
    ) in owner.read(STUDY)
    assert subject_of(lab, "P1") in owner.read(f"{STUDY}/people?show=errors")
    clock.advance(days=2)
    assert "invitation" not in owner.read(STUDY)


def test_pages_are_drawn_while_a_save_holds_the_database(app, lab, client):
    ruled_study(lab)
    play(client, "P1")
    owner = Researcher(app)
    # A page that wrote, or took the writers' turn, would wait here for good.
    with lab.db.writing():
        for page in ("", "/figures", "/people", f"/people/{subject_of(lab, 'P1')}", "/methods"):
            owner.read(STUDY + page)
