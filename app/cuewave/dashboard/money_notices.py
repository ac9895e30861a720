"""Payments that need the researcher."""

from collections.abc import Iterator

from sqlalchemy import func, select

from cuewave.conduct.payments import batches, pay_doubts
from cuewave.core.money import format_minor
from cuewave.core.words import count_of
from cuewave.dashboard.notice import Notice
from cuewave.dashboard.view import View
from cuewave.store.payments import Batch, LedgerRow

_ABOUT_PEOPLE = {
    pay_doubts.TWICE: "Base pay went, or is about to go, twice to {}.",
    pay_doubts.UNCOMPARED: "Base pay as a bonus to {} has not been compared with Prolific.",
    pay_doubts.STOPPED: "The study stopped {} after consent, unpaid.",
    pay_doubts.RETURNED: "{} finished, and then returned their submission.",
}


def about_money(view: View) -> Iterator[Notice]:
    yield from _about_batches(view)
    for kind, doubts in pay_doubts.about_people(view.tx, view.study, view.file).items():
        people = count_of(len({each.person_id for each in doubts}), "person", "people")
        text = _ABOUT_PEOPLE[kind].format(people)
        yield Notice("failed" if kind == pay_doubts.TWICE else "late", text, "payments")
    key = (LedgerRow.state, LedgerRow.currency)
    sums = (
        select(*key, func.sum(LedgerRow.amount))
        .where(LedgerRow.study_id == view.study.id, LedgerRow.cohort.in_(view.cohorts))
        .where(LedgerRow.state.in_(("owed", "held")), LedgerRow.due_at <= view.now)
        .group_by(*key)
        .order_by(*key)
    )
    for state, currency, total in view.tx.execute(sums):
        what = "waiting to be paid" if state == "owed" else "held for your review"
        yield Notice("late", f"{format_minor(total, currency)} is {what}.", "payments")


def _about_batches(view: View) -> Iterator[Notice]:
    query = select(Batch).filter_by(study_id=view.study.id)
    for batch in view.tx.scalars(query.where(Batch.state.in_(batches.OPEN_STATES))):
        state = batches.state_of(batch, view.now)
        if state == "unknown":
            yield Notice("failed", f"{_name(batch)} may or may not have been paid.", "payments")
        elif state == "accepted":
            text = f"{_name(batch)} was accepted by Prolific, whose records don't show it yet."
            yield Notice("late", text, "payments")
        elif batches.objections(view.tx, batch):
            yield Notice("failed", f"{_name(batch)} must not be paid as it is.", "payments")
        else:
            yield Notice("late", f"{_name(batch)} is confirmed and not yet paid.", "payments")
    for each in pay_doubts.about_batches(view.tx, view.study):
        records = "don't show all of it" if each.missing else "have not been checked for it"
        text = f"{_name(each.batch)} is booked as paid, but Prolific's records {records}."
        yield Notice("failed" if each.missing else "late", text, "payments")


def _name(batch: Batch) -> str:
    return f"Batch {batch.id} ({format_minor(batch.total, batch.currency)})"
