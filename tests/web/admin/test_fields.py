"""A field that is missing or malformed gets a sentence, and changes nothing."""

import pytest
from sqlalchemy import func, select

from cuewave.store.access import SentForm
from tests.dashboard.cast import STUDY, page_of, play, ruled_study
from tests.web.admin.researcher import Researcher, words
from tests.web.admin.test_guard import audited

BATCH = {"wave": 1, "platform": "prolific", "route": "approval"}
REFUSED = [
    ("rehearse", {"people": "lots"}, 'The people must be a number from 1 to 10,000, not "lots".'),
    ("rehearse", {"people": "nan"}, 'from 1 to 10,000, not "nan".'),
    ("rehearse", {"people": "2.5"}, "Give a whole number of people."),
    ("prolific/drafts", {"places": "2.5"}, "Give a whole number of places."),
    ("prolific/publish", {"wave": 1}, "Publishing spends money."),
    ("prolific/publish", {"agreed": "on", "wave": 9}, "The wave must be a number from 1 to "),
    ("prolific/connect", {"token": "t"}, 'The field "workspace" is missing.'),
    ("payments/unverified", {"action": "keep"}, "That is not one of the choices."),
    ("invitations/unknown", {"decision": "", "messages": "1"}, 'The field "decision" holds'),
    ("batches", BATCH | {"total": "400.5"}, 'The field "total" holds'),
    ("batches", BATCH | {"total": 400, "route": "screen-out"}, "That is not a kind of batch."),
    ("file", {"version": 1}, 'The field "text" is missing.'),
    ("wording", {"version": "x"}, "The version must be a number from 1 to "),
    ("PERSON", {"action": "void"}, 'The field "reason" is missing.'),
    ("PERSON", {"action": "add-pay", "reason": "r", "amount": "1"}, '"wave" is missing.'),
]


@pytest.fixture
def owner(app, lab, client):
    ruled_study(lab)
    play(client, "P1")
    return Researcher(app)


def test_a_fault_in_a_field_is_told_in_words(lab, owner):
    before = audited(lab)
    for path, form, told in REFUSED:
        address = page_of(lab, "P1") if path == "PERSON" else f"{STUDY}/{path}"
        assert told in owner.submit(address, **form), (path, form)
    assert audited(lab) == before


def test_a_mistyped_page_number_gives_the_first_page(owner):
    for path, query in [(f"{STUDY}/people", "page=x"), ("/admin/audit", f"before={2**70}")]:
        assert owner.read(f"{path}?{query}") == owner.read(path)


def test_a_sign_in_without_its_password_stores_nothing(app, lab):
    reply = Researcher(app, role=None).post("/admin/sign-in", email="a@lab.example", _once="s")
    assert 'The field "password" is missing.' in words(reply.text)
    with lab.db.read() as tx:
        assert not tx.scalar(select(func.count()).select_from(SentForm))
