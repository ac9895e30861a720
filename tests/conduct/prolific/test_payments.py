"""Paying through the API, and what happens when that goes wrong."""

import sys

import pytest

from cuewave.conduct.payments import batches
from cuewave.conduct.prolific import payments as prolific_payments
from cuewave.conduct.prolific import reconciliation
from cuewave.errors import Refusal
from cuewave.platforms.prolific import Prolific
from cuewave.store.payments import Batch
from tests.support.fieldwork import APPROVALS, at_once
from tests.support.prolific import AFTER_ACTING, DROP, LOSE, STALL, Reply

pytest_plugins = ["tests.support.outside"]

BONUSES = {"P1": 150, "P2": 113}


@pytest.fixture
def field(field):
    field.launch((0,)).publish()
    field.finish("P1")
    field.finish("P2", right=3)
    return field


def pay(field, number):
    prolific_payments.pay(field.lab, "study", number)


def state(field, number):
    return batches.state_of(field.rows(Batch, id=number)[0], field.clock())


def pay_with_unknown_outcome(field, number, fault):
    field.prolific.fail("/pay/", fault)
    with pytest.raises(Refusal, match="It may have paid"):
        pay(field, number)
    return number


def test_four_clicks_at_once_pay_once(field, prolific):
    number = field.confirm()
    assert at_once(*[lambda: pay(field, number)] * 4).count(None) == 1
    assert prolific.paid() == BONUSES


def test_a_batch_is_paid_by_hand_or_by_the_api_and_never_both(field, prolific):
    number = field.confirm()
    paying, listing = at_once(
        lambda: pay(field, number), lambda: batches.take_list(field.lab, "study", number)
    )
    assert isinstance(paying, Refusal) != isinstance(listing, Refusal)
    with pytest.raises(Refusal, match="can't be done"):
        pay(field, number)
    assert prolific.paid() == (BONUSES if isinstance(listing, Refusal) else {})


@pytest.mark.parametrize("route", ["approval", "bonus"])
def test_an_accepted_payment_is_paid_only_once_the_records_show_it(field, route):
    pay(field, number := field.confirm(route))
    field.tick(minutes=1)
    assert state(field, number) == "accepted"
    assert "paid" not in {row.state for row in field.ledger("P1")}
    for act in (batches.mark_paid, batches.mark_unpaid, batches.take_list):
        with pytest.raises(Refusal, match="is accepted"):
            act(field.lab, "study", number)
    field.tick(minutes=5)
    assert state(field, number) == "paid"


@pytest.mark.parametrize("route", ["approval", "bonus"])
def test_a_payment_that_is_accepted_and_then_fails_can_be_made_again(field, prolific, route):
    prolific.failing.update(BONUSES)
    pay(field, number := field.confirm(route))
    field.tick(hours=1)
    assert (state(field, number), prolific.paid()) == ("confirmed", {})
    prolific.failing.clear()
    pay(field, number)
    assert prolific.paid() == (BONUSES if route == "bonus" else {"P1": 400, "P2": 400})


def test_when_one_bonus_of_a_batch_fails_only_that_one_is_owed_again(field, prolific):
    prolific.failing.add("P2")
    pay(field, number := field.confirm())
    field.tick(minutes=61)
    assert state(field, number) == "unknown"
    batches.mark_paid(field.lab, "study", number)
    batches.decide_unseen(field.lab, "study", number, paid=False)
    prolific.failing.clear()
    pay(field, field.confirm())
    assert (prolific.paid(), [each.total for each in field.rows(Batch)]) == (BONUSES, [150, 113])


def test_a_payment_that_shows_after_it_was_found_unpaid_is_not_sent_again(field, prolific):
    number = pay_with_unknown_outcome(field, field.confirm(), LOSE)
    field.tick(hours=1)
    for who, amount in BONUSES.items():
        prolific.submissions[f"sub-{who}-0"].bonuses.append(amount)
    with pytest.raises(Refusal, match="Nothing was sent"):
        pay(field, number)
    field.tick()
    assert (state(field, number), prolific.paid()) == ("paid", {})


@pytest.mark.parametrize("fault", AFTER_ACTING)
def test_an_approval_whose_answer_is_lost_is_settled_from_the_records(field, prolific, fault):
    prolific.fail("/bulk-approve/", fault)
    with pytest.raises(Refusal, match="It may have paid"):
        pay(field, number := field.confirm(APPROVALS))
    field.tick(minutes=5)
    assert (state(field, number), prolific.paid()) == ("paid", {"P1": 400, "P2": 400})


@pytest.mark.parametrize("path", ["/submissions/", "/bonus-payments/"])
def test_a_failure_before_the_payment_pays_nothing_and_changes_nothing(field, prolific, path):
    number = field.confirm()
    for fault in (*AFTER_ACTING, STALL, Reply({"other": "json"})):
        prolific.fail(path, fault)
        with pytest.raises(Refusal, match="Prolific"):
            pay(field, number)
    assert (state(field, number), prolific.paid()) == ("confirmed", {})


def test_records_that_cannot_be_read_settle_nothing(field, prolific):
    pay(field, number := field.confirm())
    for fault in (*AFTER_ACTING, Reply({"other": "json"})):
        prolific.fail("/sub-P1-0/", fault)
        field.tick(minutes=61)
        assert state(field, number) == "unknown"
    field.tick()
    assert state(field, number) == "paid"


@pytest.mark.parametrize("fault", AFTER_ACTING)
def test_paid_and_then_dropped_is_unknown_until_the_records_show_it(field, prolific, fault):
    number = pay_with_unknown_outcome(field, field.confirm(), fault)
    field.tick(minutes=1)
    with pytest.raises(Refusal, match="unknown outcome"):
        pay(field, number)
    with pytest.raises(Refusal, match="an hour to show"):
        batches.mark_unpaid(field.lab, "study", number)
    field.tick(minutes=5)
    assert (state(field, number), prolific.paid()) == ("paid", BONUSES)


@pytest.mark.parametrize("fault", [LOSE, STALL, 502])
def test_a_lost_payment_waits_an_hour_and_then_for_the_researcher(field, prolific, fault):
    number = pay_with_unknown_outcome(field, field.confirm(), fault)
    field.tick(minutes=59)
    assert state(field, number) == "unknown"
    field.tick(minutes=1)
    field.tick(hours=1)
    assert (state(field, number), prolific.paid()) == ("confirmed", {})
    pay(field, number)
    assert prolific.paid() == BONUSES


def test_a_server_that_dies_while_paying_leaves_the_batch_unknown(field, prolific, monkeypatch):
    number = field.confirm()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(batches, "conclude", lambda *_: sys.exit())
        pay(field, number)
    field.clock.advance(minutes=11)
    assert state(field, number) == "unknown"
    field.tick()
    assert (state(field, number), prolific.paid()) == ("paid", BONUSES)


def test_a_429_pays_nothing_and_is_not_retried_by_itself(field, prolific):
    number = field.confirm()
    prolific.fail("/pay/", 429)
    with pytest.raises(Refusal, match=r"429.*Nothing was paid"):
        pay(field, number)
    field.tick(hours=2)
    assert (state(field, number), prolific.paid()) == ("confirmed", {})


def test_an_earlier_bonus_of_the_same_amount_is_not_taken_for_this_one(field, prolific):
    pay(field, field.confirm())
    with field.correct("P1") as person:
        person.add_pay(1, "1.50")
    number = pay_with_unknown_outcome(field, field.confirm(), LOSE)
    field.tick(hours=1)
    assert state(field, number) == "confirmed"


def test_a_bonus_goes_to_the_batch_that_was_accepted_and_not_an_earlier_one_in_doubt(field):
    lost = pay_with_unknown_outcome(field, field.confirm(), LOSE)
    with field.correct("P1") as person:
        person.add_pay(1, "1.50")
    pay(field, accepted := field.confirm())
    field.tick(minutes=11)
    assert (state(field, lost), state(field, accepted)) == ("unknown", "paid")
    field.tick(hours=1)
    assert state(field, lost) == "confirmed"


def test_a_bonus_on_record_that_is_not_ours_leaves_it_to_the_researcher(field, prolific):
    number = pay_with_unknown_outcome(field, field.confirm(), LOSE)
    prolific.submissions["sub-P1-0"].bonuses.append(200)
    field.tick(days=1)
    assert state(field, number) == "unknown"
    batches.mark_unpaid(field.lab, "study", number)
    assert field.propose()[1].total == 263


def test_slow_news_of_one_attempt_does_not_settle_the_next(field, prolific):
    number = pay_with_unknown_outcome(field, field.confirm(), LOSE)
    field.clock.advance(hours=1)

    def meanwhile_it_is_settled_and_paid(method, path):
        prolific.on_call = lambda *_: None
        prolific_payments.settle(field.lab, "study", number)
        pay_with_unknown_outcome(field, number, DROP)

    prolific.on_call = meanwhile_it_is_settled_and_paid
    assert prolific_payments.settle(field.lab, "study", number) == "unknown"
    assert prolific.paid() == BONUSES


def test_a_sum_that_prolific_reads_otherwise_is_not_paid(field, prolific, monkeypatch):
    monkeypatch.setattr(Prolific, "payment_list", lambda *_, approval: "P1,150\nP2,113")
    with pytest.raises(Refusal, match=r"reads this batch as \$263.00, not \$2.63"):
        pay(field, field.confirm())
    assert prolific.paid() == {}


def test_a_submission_returned_since_confirming_is_not_booked_as_paid(field, prolific):
    number = field.confirm(APPROVALS)
    prolific.submit("P2", status="RETURNED")
    with pytest.raises(Refusal, match="is returned"):
        pay(field, number)
    batches.mark_unpaid(field.lab, "study", number)
    reconciliation.reconcile_by_api(field.lab, "study", 1)
    pay(field, field.confirm(APPROVALS))
    assert (prolific.paid(), field.standing("P2")[0]) == ({"P1": 400}, ("base", 400, "held"))


def test_base_pay_in_a_bonus_batch_is_stopped_if_the_submission_is_accepted_after_all(
    field, prolific
):
    prolific.submit("P1", status="TIMED-OUT")
    reconciliation.reconcile_by_api(field.lab, "study", 1)
    with field.correct("P1") as person:
        person.release(field.ledger("P1")[0].id, as_bonus=True)
    number = field.confirm()
    prolific.submit("P1", status="APPROVED")
    with pytest.raises(Refusal, match="would pay it twice"):
        pay(field, number)
    assert prolific.paid() == {}
