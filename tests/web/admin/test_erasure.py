from sqlalchemy import select

from cuewave.conduct.invitations.roster import Invitee, add_invitees
from cuewave.operations import accounts
from cuewave.store.payments import LedgerRow
from tests.dashboard.cast import STUDY, arrive, begin_robots, page_of, play, ruled_study, subject_of
from tests.support.studies import exported, exported_bytes
from tests.support.visitor import Visitor
from tests.web.admin.researcher import Researcher
from tests.web.admin.stored import holding, rows_by_table, tables_holding

MARKER, OTHER = "Marker0042Zebra", "Other0099Heron"


def write_off_everything(owner, lab, pid):
    with lab.db.read() as tx:
        rows = tx.scalars(select(LedgerRow.id)).all()
    for row in rows:
        owner.post(page_of(lab, pid), action="write-off", row=row, reason=f"{pid} said so")


def test_erasing_asks_for_the_subject_and_for_what_is_owed(app, lab, client):
    ruled_study(lab)
    play(client, MARKER)
    owner, erase = Researcher(app), f"{page_of(lab, MARKER)}/erase"
    assert "Nothing was changed" in owner.submit(erase, confirm="yes")
    assert "still owed $" in owner.submit(erase, confirm=subject_of(lab, MARKER))
    assert len(exported(lab, "robot-trials")) == 8


def test_an_erased_person_is_nowhere_and_cannot_enrol_again(app, lab, client, clock):
    ruled_study(lab)
    token = play(client, MARKER).token
    play(client, OTHER)
    owner, subject = Researcher(app), subject_of(lab, MARKER)
    write_off_everything(owner, lab, MARKER)
    owner.post(page_of(lab, MARKER), action="extend", wave=2, hours=1, reason="A private matter")
    total = exported(lab, "payments").amount.sum()
    assert holding(rows_by_table(lab), MARKER) == {"identities"}

    assert "is erased" in owner.submit(f"{page_of(lab, MARKER)}/erase", confirm=subject)
    for trace in (MARKER, subject, token, "A private matter"):
        assert tables_holding(lab, trace) == set(), trace
    assert exported(lab, "robot-trials").subject.tolist() == [subject_of(lab, OTHER)] * 8
    assert exported(lab, "payments").amount.sum() == total
    assert "Another 1 person was erased" in owner.read(f"{STUDY}/methods")
    assert "has since been erased" in owner.submit(f"{STUDY}/find", who=MARKER)
    assert arrive(client, MARKER.lower()).outcome == "not-invited"
    assert tables_holding(lab, MARKER) == set()


def test_unlinking_waits_for_the_close_the_last_session_and_the_last_payment(
    app, lab, client, clock
):
    ruled_study(lab)
    play(client, MARKER)
    begin_robots(client, OTHER)
    owner = Researcher(app)
    assert "Close the study first" in owner.submit(f"{STUDY}/unlink", confirm="study")
    owner.post(f"{STUDY}/close")
    assert "Nothing was changed" in owner.submit(f"{STUDY}/unlink", confirm="")
    assert "can still be finished" in owner.submit(f"{STUDY}/unlink", confirm="study")
    clock.advance(days=3)
    assert "still owed $" in owner.submit(f"{STUDY}/unlink", confirm="study")


def test_unlinking_deletes_every_id_and_keeps_the_data(app, lab, client):
    ruled_study(lab)
    play(client, MARKER)
    [key, _] = add_invitees(lab, "study", [Invitee(n, f"{n}@mail.example") for n in (OTHER, "Un")])
    Visitor(client, f"/s/study?key={key}").finish()
    owner = Researcher(app)
    pages = [page_of(lab, pid) for pid in (MARKER, OTHER)]
    for pid in (MARKER, OTHER):
        write_off_everything(owner, lab, pid)
    owner.post(f"{STUDY}/close")
    before = [exported_bytes(lab, table) for table in ("robot-trials", "sessions")]

    assert "is deleted" in owner.submit(f"{STUDY}/unlink", confirm="study")
    for trace in (MARKER, OTHER, "mail.example", key):
        assert tables_holding(lab, trace) == set(), trace
    assert [exported_bytes(lab, table) for table in ("robot-trials", "sessions")] == before
    for page in (*pages, f"{STUDY}/payments", f"{STUDY}/recruitment"):
        owner.read(page)
    assert "can't be opened again" in owner.submit(f"{STUDY}/launch")


def test_tokens_and_passwords_are_stored_only_as_hashes(lab):
    accounts.add_user(lab, "a@lab.example", "a memorable password")
    assert tables_holding(lab, accounts.new_token(lab, "script")) == set()
    assert tables_holding(lab, "a memorable password") == set()
