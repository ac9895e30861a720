"""Base pay goes once, whichever way it comes to be a bonus."""

from contextlib import suppress

import pytest

from cuewave.conduct.payments import batches
from cuewave.conduct.prolific import payments as prolific_payments
from cuewave.errors import Refusal
from tests.support.fieldwork import APPROVALS
from tests.support.pay import by_api, consents_and_withdraws, release, says
from tests.support.prolific import STALL

pytest_plugins = ["tests.support.outside"]


def comes_back_and_finishes(field, who="P1"):
    with field.correct(who) as person:
        person.reinstate()
        person.void(1)
    field.finish(who, status=None)


def timed_out_and_batched_as_a_bonus(field):
    says(field, P1="TIMED-OUT")
    release(field, "P1", "base", as_bonus=True)
    return field.confirm()


@pytest.mark.parametrize("status", ["ACTIVE", "RESERVED", "PARTIALLY APPROVED", "SCREENED OUT"])
def test_base_pay_cannot_become_a_bonus_unless_the_submission_ended_unpaid(field, status):
    field.launch((0,)).finish("P1")
    says(field, P1=status)
    with pytest.raises(Refusal, match="twice"):
        release(field, "P1", "base", as_bonus=True)
    assert field.standing("P1")[0] == ("base", 400, "held")


@pytest.mark.parametrize("downloaded", [False, True])
def test_a_list_is_refused_once_a_comparison_shows_that_prolific_pays_too(field, downloaded):
    field.launch((0,)).finish("P1")
    number = timed_out_and_batched_as_a_bonus(field)
    if downloaded:
        assert batches.take_list(field.lab, "study", number) == "P1,5.50"
    findings = says(field, P1="AWAITING REVIEW")
    with pytest.raises(Refusal, match="would pay it twice"):
        batches.take_list(field.lab, "study", number)
    assert (findings.agreed, len(findings.paid_twice)) == (0, 1)
    batches.mark_unpaid(field.lab, "study", number)
    assert (field.payment_file(), field.payment_file(APPROVALS)) == ("P1,1.50", "P1")


def test_with_a_token_the_download_itself_asks_prolific(field, prolific):
    field.launch((0,)).publish().finish("P1", status="TIMED-OUT")
    number = timed_out_and_batched_as_a_bonus(field)
    prolific.fail("/submissions/", STALL)
    assert batches.take_list(field.lab, "study", number) == "P1,5.50"
    prolific.submit("P1", status="APPROVED")
    with pytest.raises(Refusal, match="would pay it twice"):
        batches.take_list(field.lab, "study", number)


def test_an_old_file_does_not_take_back_what_a_later_one_said(field):
    field.launch((0,)).finish("P1")
    says(field, P1="AWAITING REVIEW")
    findings = says(field, P1="TIMED-OUT")
    with pytest.raises(Refusal, match="twice"):
        release(field, "P1", "base", as_bonus=True)
    assert (len(findings.outdated), field.payment_file(APPROVALS)) == (1, "P1")


def test_withdrawing_and_then_finishing_earns_base_pay_once(field, prolific):
    consents_and_withdraws(field.launch((0,)).publish(), "P1")
    comes_back_and_finishes(field)
    prolific.submit("P1", status="APPROVED")
    for row in field.ledger("P1"):
        with suppress(Refusal):
            release(field, "P1", row.kind)
    by_api(field)
    assert field.payment_file() == "P1,1.50"
    states = [(row.kind, row.state) for row in field.ledger("P1")]
    assert states == [("partial", "written-off"), ("base", "paid"), ("bonus", "batched")]


def test_a_share_that_was_paid_is_taken_off_the_base_pay(field, prolific):
    consents_and_withdraws(field.launch((0,)).publish(), "P1")
    prolific.submit("P1", status="RETURNED")
    by_api(field)
    prolific_payments.pay(field.lab, "study", field.confirm())
    assert 0 < prolific.paid()["P1"] < 400
    comes_back_and_finishes(field)
    for row in field.ledger("P1")[1:]:
        release(field, "P1", row.kind, as_bonus=True)
    prolific_payments.pay(field.lab, "study", field.confirm())
    assert prolific.paid() == {"P1": 550}


@pytest.mark.parametrize("share_is", ["owed", "paid", "cancelled"])
def test_with_a_personal_link_the_share_and_the_rest_come_to_the_base_pay(field, share_is):
    (link,) = field.launch((0,)).add_people("Ann")
    consents_and_withdraws(field, link)
    number = share_is != "owed" and field.confirm(platform="direct")
    with field.correct("Ann") as person:
        person.reinstate()
        person.void(1)
    field.finish(link)
    if number:
        settle = batches.mark_paid if share_is == "paid" else batches.mark_unpaid
        settle(field.lab, "study", number)
    rows = [row for row in field.ledger("Ann") if row.state != "written-off"]
    assert sum(row.amount for row in rows) == 550
    assert "held" not in {row.state for row in rows}


def test_a_share_in_an_unpaid_batch_is_stopped_when_they_finish_after_all(field):
    consents_and_withdraws(field.launch((0,)), "P1")
    release(field, "P1", "partial")
    number = field.confirm()
    comes_back_and_finishes(field)
    with pytest.raises(Refusal, match="have since finished"):
        batches.take_list(field.lab, "study", number)
    with pytest.raises(Refusal, match="only the rest is due"):
        release(field, "P1", "base")
    batches.mark_unpaid(field.lab, "study", number)
    assert (field.payment_file(APPROVALS), field.payment_file()) == ("P1", "P1,1.50")


def test_withdrawing_twice_earns_one_share(field):
    consents_and_withdraws(field.launch((0,)), "P1")
    once = field.standing("P1")
    with field.correct("P1") as person:
        person.reinstate()
        person.void(1)
    consents_and_withdraws(field, "P1")
    assert field.standing("P1") == once


def test_a_real_repeat_is_paid_when_the_researcher_releases_it(field):
    field.launch((0,)).finish("P1")
    with field.correct("P1") as person:
        person.void(1)
    field.finish("P1")
    says(field, P1="APPROVED")
    assert field.propose()[1].total == 150
    release(field, "P1", "repeat")
    assert field.payment_file() == "P1,5.50"
