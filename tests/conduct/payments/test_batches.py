"""Claiming amounts, and paying them by hand."""

import pytest
from sqlalchemy import update

from cuewave.conduct.payments import batches, proposals
from cuewave.conduct.sessions.steps import next_step
from cuewave.errors import NotFound, Refusal
from cuewave.store.payments import Batch, LedgerRow
from tests.support.fieldwork import APPROVALS, at_once

pytest_plugins = ["tests.support.outside"]


def change_bonuses(field, **values):
    with field.lab.db.write() as tx:
        tx.execute(update(LedgerRow).filter_by(kind="bonus").values(values))


def test_two_finishes_at_once_earn_one_bonus_and_each_file_holds_only_what_is_new(field):
    admission = field.launch().enter("P1")
    field.play(admission, to_the_end=False)
    endings = at_once(*[lambda: next_step(field.lab, admission.token, admission.tab)] * 2)
    assert [ending.name for ending in endings] == ["finished", "finished"]
    assert field.payment_file() == "P1,1.50"
    batches.mark_paid(field.lab, "study", 1)
    with pytest.raises(Refusal, match="Nothing is waiting"):
        field.payment_file()
    field.clock.advance(days=3)
    field.finish("P1", 3, right=2)
    assert (field.propose()[1].total, field.payment_file(day=3)) == (0, "P1,1.75")


def test_base_pay_is_listed_for_approval_and_an_excluded_person_is_paid_in_full(field):
    field.launch().finish("P1")
    field.finish("P2", right=1)
    assert field.person("P2").excluded
    assert (field.payment_file(APPROVALS), field.payment_file()) == ("P1,P2", "P1,1.50\nP2,0.38")


def test_confirming_four_times_at_once_makes_one_batch(field):
    field.launch().finish("P1")
    group, _ = field.propose()
    at_once(*[lambda: proposals.confirm(field.lab, "study", group, 150)] * 4)
    assert [batch.total for batch in field.rows(Batch)] == [150]


def test_an_amount_written_off_while_confirming_is_either_batched_or_written_off(field):
    field.launch().finish("P1")
    (group, _), row = field.propose(), field.ledger("P1")[1].id

    def write_off():
        with field.correct("P1") as person:
            person.write_off(row)

    at_once(write_off, lambda: proposals.confirm(field.lab, "study", group, 150))
    outcome = (field.ledger("P1")[1].state, [batch.total for batch in field.rows(Batch)])
    assert outcome in (("batched", [150]), ("written-off", []))


def test_only_the_total_that_was_shown_can_be_confirmed(field):
    field.launch().finish("P1")
    group, shown = field.propose()
    field.finish("P2")
    with pytest.raises(Refusal, match=r"total has changed to \$3.00"):
        proposals.confirm(field.lab, "study", group, shown.total)
    assert field.rows(Batch) == []


def test_a_cancelled_batch_is_owed_again_and_a_paid_one_is_not_offered(field):
    field.launch().finish("P1")
    first = field.confirm()
    batches.mark_unpaid(field.lab, "study", first)
    second = field.confirm()
    batches.mark_paid(field.lab, "study", second)
    for number in (first, second):
        for act in (batches.take_list, batches.mark_paid, batches.mark_unpaid):
            with pytest.raises(Refusal, match="can't be done"):
                act(field.lab, "study", number)
    assert field.standing("P1")[1] == ("bonus", 150, "paid")


def test_a_batch_cannot_be_reached_through_another_study(field):
    field.launch().finish("P1")
    number = field.confirm()
    with pytest.raises(NotFound):
        batches.take_list(field.lab, field.launch(name="other").name, number)


def test_an_implausible_amount_or_an_unconverted_currency_stops_the_batch(field):
    field.launch().finish("P1")
    change_bonuses(field, amount=15_000)
    with pytest.raises(Refusal, match=r"\$150.00, which is implausible"):
        field.confirm()
    change_bonuses(field, amount=150, currency="EUR")
    with pytest.raises(Refusal, match=r"€1.50, but the study pays in USD"):
        field.confirm()


def test_people_beyond_what_prolific_takes_at_once_wait_for_the_next_batch(field, monkeypatch):
    monkeypatch.setattr("cuewave.platforms.prolific.Prolific.most_bonuses", 2)
    field.launch()
    for who in "ABC":
        field.finish(who)
    assert field.propose()[1].people_left_over == 1
    assert [field.payment_file(), field.payment_file()] == ["A,1.50\nB,1.50", "C,1.50"]


def test_a_personal_links_list_holds_all_pay_and_neither_its_key_nor_a_formula(field):
    field.finish(field.launch().add_people("=1+1")[0])
    assert field.payment_file(platform="direct").splitlines()[1:] == ["'=1+1,,5.50"]
