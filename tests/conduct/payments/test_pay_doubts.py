"""What the first release left doubtful is listed, and nothing is changed unasked."""

import json
import tarfile
from datetime import datetime
from pathlib import Path

import pytest
from sqlalchemy import update

from cuewave.conduct.lab import open_lab
from cuewave.conduct.payments import batches
from cuewave.core.clock import MovableClock
from cuewave.core.settings import Settings
from cuewave.errors import Refusal
from cuewave.store.payments import LedgerRow
from cuewave.web.app import create_app
from tests.support.pay import consents_and_withdraws, release, says
from tests.web.admin.forms import Page
from tests.web.admin.researcher import Researcher

pytest_plugins = ["tests.support.outside"]

STUDY = "/admin/studies/study"


def store_as_the_release_did(field, of_kind, **values):
    with field.lab.db.write() as tx:
        tx.execute(update(LedgerRow).filter_by(kind=of_kind).values(values))


def test_unchecked_batches_and_unpaid_stops_of_the_first_release_are_listed(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "released/0001/data.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    facts = json.loads((tmp_path / "facts.json").read_text())
    lab = open_lab(Settings(home=tmp_path), MovableClock(datetime.fromisoformat(facts["now"])))
    owner = Researcher(create_app(lab), role=None)
    owner.sign_in(**facts["owner"])
    page = Page(owner, "/admin/studies/robots")
    assert "The study stopped 1 person after consent, unpaid" in page.text
    assert page.text.count("booked as paid, but Prolific's records have not been checked") == 2
    page.open("/admin/studies/robots/payments").press("Credit their shares")
    assert "1 person has been credited" in page.text
    assert "Stopped after consent" not in page.text
    page.open("/admin/studies/robots/batches/1").press("I have seen it paid")
    assert page.open("/admin/studies/robots").text.count("booked as paid") == 1
    lab.db.engine.dispose()


def test_base_pay_that_was_batched_as_a_bonus_unchecked_needs_a_comparison(field):
    field.launch((0,)).finish("P1")
    number = field.confirm()
    store_as_the_release_did(field, "base", route="bonus", state="batched", batch_id=number)
    page = Page(Researcher(field.app), STUDY)
    assert "Base pay as a bonus to 1 person has not been compared" in page.text
    with pytest.raises(Refusal, match="No comparison shows"):
        batches.take_list(field.lab, "study", number)
    batches.mark_paid(field.lab, "study", number)
    says(field, P1="APPROVED")
    assert "Base pay went, or is about to go, twice to 1 person" in page.open().text
    assert "For you to decide" not in page.open(f"{STUDY}/payments").press("Leave it").text


def test_a_repeat_with_no_finish_before_it_is_base_pay(field):
    consents_and_withdraws(field.launch((0,)), "P1")
    with field.correct("P1") as person:
        person.reinstate()
        person.void(1)
    field.finish("P1")
    store_as_the_release_did(field, "partial", state="owed", released=True)
    store_as_the_release_did(field, "base", kind="repeat", route="bonus", state="held")
    with pytest.raises(Refusal, match="twice"):
        release(field, "P1", "repeat")
    store_as_the_release_did(field, "repeat", state="owed")
    assert "is about to go, twice" in Page(Researcher(field.app), STUDY).text
    assert field.propose()[1].total < 550
    says(field, P1="APPROVED")
    assert [row.state for row in field.ledger("P1")] == ["written-off", "paid", "owed"]


def test_a_batch_marked_as_paid_names_whom_prolific_could_not_have_approved(field):
    field.launch((0,))
    for who in ("P1", "P2"):
        field.finish(who)
    batch = field.confirm("approval")
    batches.take_list(field.lab, "study", batch)
    says(field, P1="AWAITING REVIEW", P2="TIMED-OUT")
    batches.mark_paid(field.lab, "study", batch)
    assert "Prolific's records don't show all of it" in Researcher(field.app).read(STUDY)
    batches.decide_unseen(field.lab, "study", batch, paid=False)
    assert field.standing("P1")[0] == ("base", 400, "paid")
    assert field.standing("P2")[0] == ("base", 400, "held")


def test_pay_that_a_comparison_has_held_is_not_said_to_wait_for_one(field):
    field.launch((0,)).finish("P1")
    says(field, P1="TIMED-OUT")
    assert "$4.00 is held for your review." in Researcher(field.app).read(STUDY)
