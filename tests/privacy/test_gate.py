import json

import pytest
from sqlalchemy import event, select, update

from cuewave.conduct.invitations.roster import Invitee, add_invitees
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.parts.custom.part import Custom
from cuewave.store import gate
from cuewave.store.access import AuditEntry
from cuewave.store.people import Identity, Participant
from tests.dashboard.cast import arrive
from tests.support.studies import live_study

OWN, OTHER, ELSEWHERE = "Marker0042Zebra", "Other0099Heron", "Far0077Away"
LABELS = ["48213", "1500", "42", "P7", "Zoë Smith", "Will"]


@pytest.fixture
def key(lab, client):
    live_study(lab)
    live_study(lab, name="other")
    for pid in (OWN, OTHER, "response", "stimulus1"):
        arrive(client, pid)
    add_invitees(lab, "other", [Invitee(ELSEWHERE), Invitee("77")])
    people = [Invitee("ann", "ann.lee@mail.example"), *map(Invitee, LABELS)]
    add_invitees(lab, "study", people)
    with lab.db.read() as tx:
        return tx.scalar(select(Identity.link_key).filter_by(platform_id="ann"))


def cleaned(lab, text):
    with lab.db.read() as tx:
        return gate.clean(tx, find_study(tx, "study").id, text)


def answered(lab, value, part=None, writer=OWN):
    with lab.db.reading() as connection:
        person = connection.scalar(select(Identity.participant_id).filter_by(platform_id=writer))
        return gate.AnswerGate(connection, person).clean(value, part)


def test_a_reason_loses_every_kind_of_name(lab, key):
    expected = {
        f"Same person as {OTHER.upper()}.": "Same person as [ID].",
        f"ProlificID_{OWN}and{OTHER}x": "ProlificID_[ID]and[ID]x",
        f"submission sub-{OWN}-0": "submission [ID]",
        f"was {ELSEWHERE} in the other study": "was [ID] in the other study",
        f"/s/study?key={key}&day=3": "/s/study?key=[ID]&day=3",
        "Ann <Ann.Lee@mail.example> wrote from al@home.example": "Ann <[ID]> wrote from [ID]",
        f"{OWN[:5]}\0{OWN[5:9]}\u200b{OWN[9:]} a\0b": "[ID] ab",
        "48213, SONA48213 and 1500 are one person": "[ID], SONA[ID] and [ID] are one person",
        "Same person as 42, or p7": "Same person as [ID], or [ID]",
        "zoe\u0308 smith and Will rang": "[ID] and [ID] rang",
        "Not yet here: 5f3a9c0de1b2a47788990abc, A2XK93LQ0ZP1MW": "Not yet here: [ID], [ID]",
    }
    assert {text: cleaned(lab, text) for text in expected} == expected


def test_a_reason_keeps_its_ordinary_words_and_numbers(lab, key):
    for text in (
        "Took 42 minutes, and 1500 ms a trial; will pay $1500 or 42.50 on 2026-03-02",
        "No response for 42 of them, 148213 in all, 48 213 at most",
        "Willing, and annoyed by MP7; ID 77 is in another study",
    ):
        assert cleaned(lab, text) == text


def test_an_answer_loses_anyones_id_also_in_keys_and_nested_json(lab, key):
    row = {"rt": 512.3000000119209, "response": {OTHER: f"a\n{OWN}", OWN: "ann.lee@mail.example"}}
    sent = answered(lab, {"text": json.dumps(row), "piece": 0})
    assert json.loads(sent["text"]) == row | {"response": {"[ID]": "a\n[ID]", "[ID]_": "[ID]"}}
    assert answered(lab, {"phases_ms": {OTHER: 1.0}}) == {"phases_ms": {"[ID]": 1.0}}
    assert answered(lab, "x" * 3000 + OTHER) == "x" * 3000 + "[ID]"


def test_a_made_up_id_changes_nobody_elses_answers(lab, key):
    sent = {"text": '{"response": "stimulus1", "note": "Will 48213", "to": "me@home.example"}'}
    assert answered(lab, sent) == sent


def test_an_own_short_code_goes_unless_it_is_scored(lab, client, key):
    arrive(client, "73105")
    measures = {"m": {"of": "response.guess", "where": {"block": OTHER}}}
    part = Custom(type="custom", folder="f", typical_minutes=1, measures=measures)
    row = {"time": 73105, "block": OTHER, "response": {"guess": "73105", "who": "I am 73105"}}
    stored = json.loads(answered(lab, {"text": json.dumps(row)}, part, writer="73105")["text"])
    assert stored == row | {"response": {"guess": "73105", "who": "I am [ID]"}}


def test_the_store_cleans_free_text_that_its_writer_forgot_to(lab, key):
    with lab.db.write() as tx:
        first, second, third, _ = tx.scalars(select(Participant).order_by(Participant.id))
        first.override_reason = f"by attribute {OTHER}"
        change = update(Participant).values(override_reason=f"by statement {OTHER}")
        tx.execute(change.filter_by(id=second.id))
        tx.connection().execute(change.filter_by(id=third.id))
        tx.add(AuditEntry(at=lab.clock(), actor="a", action="b", detail=f"new {OTHER}"))
    with lab.db.read() as tx:
        reasons = tx.scalars(select(Participant.override_reason).order_by(Participant.id)).all()
        assert reasons == ["by attribute [ID]", "by statement [ID]", "by statement [ID]", None]
        assert tx.scalar(select(AuditEntry.detail).filter_by(actor="a")) == "new [ID]"


def test_the_gate_reads_only_the_people_whom_the_text_could_name(lab, key):
    add_invitees(lab, "study", [Invitee(f"L{n}x", f"p{n}@mail.example") for n in range(300)])
    statements = []
    event.listen(lab.db.engine, "before_cursor_execute", lambda *call: statements.append(call[2:4]))
    assert answered(lab, {"duration_ms": 1.5}) == {"duration_ms": 1.5}
    assert [sql for sql, _ in statements if "identities.submissions" in sql] == []
    assert answered(lab, f"{OTHER} p7@mail.example") == "[ID] [ID]"
    lookups = [call for call in statements if "identities.submissions" in call[0]]
    with lab.db.reading() as connection:
        assert [len(connection.exec_driver_sql(*call).all()) for call in lookups] == [1, 2]
