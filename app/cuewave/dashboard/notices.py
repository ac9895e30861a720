"""Everything that needs the researcher now, as the overview lists it."""

from collections.abc import Iterator

from sqlalchemy import func, select

from cuewave.conduct.invitations.planning import Mailing
from cuewave.conduct.payments import batches, doubts
from cuewave.conduct.sessions.stopping import too_many_paid_stops
from cuewave.conduct.studies.measure_checks import silent_on_missing
from cuewave.core.money import format_minor
from cuewave.core.words import count_of
from cuewave.dashboard.amendments import about_amendments
from cuewave.dashboard.attention import Notice, awaits_a_decision, had_an_error, is_stuck
from cuewave.dashboard.prolific import about_prolific
from cuewave.dashboard.view import View
from cuewave.operations.backups import backup_state
from cuewave.store.jobs import JobFailure
from cuewave.store.payments import Batch, LedgerRow
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.store.states import (
    BatchState,
    DoubtKind,
    InvitationKind,
    InvitationRoute,
    InvitationState,
    LedgerState,
    StudyState,
)

_ABOUT_PEOPLE = {
    DoubtKind.TWICE: "Base pay went, or is about to go, twice to {}.",
    DoubtKind.UNCOMPARED: "Base pay as a bonus to {} has not been compared with Prolific.",
    DoubtKind.STOPPED: "The study stopped {} after consent, unpaid.",
    DoubtKind.RETURNED: "{} finished, and then returned their submission.",
}


def notices(view: View) -> list[Notice]:
    sources = [_about_the_server, _about_people]
    if view.is_real:
        sources += [_about_paid_stops, _about_measures, _about_invitations]
        sources += [about_prolific, _about_money, about_amendments]
    found = [notice for source in sources for notice in source(view)]
    return sorted(found, key=lambda notice: notice.level != "failed")


def _about_people(view: View) -> Iterator[Notice]:
    asking = select(func.count()).where(view.people, Participant.deletion_unconfirmed)
    if count := view.tx.scalar(asking):
        who = count_of(count, "person has", "people have")
        yield Notice("failed", f"{who} asked you to delete their answers.", "people", "deletion")
    sessions = select(func.count()).select_from(Session)
    if count := view.tx.scalar(sessions.where(had_an_error(view))):
        text = f"{count_of(count, 'session', 'sessions')} hit an error in the browser this week."
        yield Notice("failed", text, "people", "errors")
    if count := view.tx.scalar(sessions.join(Participant).where(awaits_a_decision(view))):
        what = count_of(count, "session needs", "sessions need")
        text = f"{what} you to keep or drop {'it' if count == 1 else 'them'}: the rules can't say."
        yield Notice("late", text, "people", "undecided")
    if count := view.tx.scalar(sessions.where(is_stuck(view))):
        who = count_of(count, "person has", "people have")
        text = f"{who} gone quiet in mid-session, and can still return."
        yield Notice("late", text, "people", "stuck")


def _about_paid_stops(view: View) -> Iterator[Notice]:
    paused = view.study.state == StudyState.PAUSED
    if paused and too_many_paid_stops(view.tx, view.study, view.file):
        who = count_of(view.file.most_paid_stops, "person has", "people have")
        text = (
            f"Recruitment is paused, as {who} earned pay without finishing day 0. If that is "
            "expected, raise paid_stops in the study file, and reopen the study."
        )
        yield Notice("failed", text, "setup")


def _about_the_server(view: View) -> Iterator[Notice]:
    if why := view.file.why_unplayable:
        meanwhile = "Its data can still be exported, and its people paid."
        text = f"{why} Until then nobody can take part or is invited. {meanwhile}"
        yield Notice("failed", text, "setup")
    ours = (JobFailure.study_id == view.study.id) | JobFailure.study_id.is_(None)
    found = view.tx.scalars(select(JobFailure).where(ours).order_by(JobFailure.since.desc()))
    # Two replicas can each have recorded it.
    for each in {each.job: each for each in found}.values():
        when = f"{each.since:%-d %B, %H:%M} UTC"
        # The error of a job that serves every study may be about another one.
        cause = f" ({each.error.rstrip('.')})" if each.study_id or view.lab.granted is None else ""
        text = f"{each.job} has been failing since {when}{cause}. It is being retried."
        yield Notice("failed", f"{text} The server's log has the details.", "overview")
    if view.study.launched_at and view.lab.settings.daily_backups and backup_state(view.lab).stale:
        text = "This server has no recent backup. Its administrator can see why under Backups."
        yield Notice("failed", text, "overview")
    if view.deletion_is_pending:
        text = (
            "Something that was erased or deleted is still in the database's files. The server "
            "clears it once no export is running and, in a large database, nobody is playing."
        )
        yield Notice("late", text, "overview")


def _about_measures(view: View) -> Iterator[Notice]:
    for each in silent_on_missing(view.file) if view.study.launched_at else ():
        yield Notice(
            "late",
            f"The study does not say how missing values count in {each.name}.{each.measure_name}, "
            f"so {each.users} may rest on only some rows.",
            "setup",
        )


def _about_invitations(view: View) -> Iterator[Notice]:
    mailing = Mailing(view.lab, view.tx, view.study)
    if count := len(mailing.in_trouble(InvitationState.FAILED, InvitationState.PENDING)):
        text = f"{count_of(count, 'message', 'messages')} could not be sent."
        yield Notice("failed", text, "recruitment")
    if count := len(mailing.in_trouble(InvitationState.UNKNOWN)):
        text = f"{count_of(count, 'message', 'messages')} may have been sent, or may not."
        yield Notice("late", f"{text} Decide whether to send again.", "recruitment")
    by_hand = [
        pair for pair in mailing.outstanding() if mailing.route(pair[0]) == InvitationRoute.LIST
    ]
    for kind in InvitationKind:
        what = "an invitation" if kind == InvitationKind.INVITE else "a reminder"
        if waiting := [due for due, owed in by_hand if owed == kind]:
            who = count_of(len({due.identity_id for due in waiting}), "person needs", "people need")
            days = sorted({view.file.wave(due.wave).day for due in waiting})
            text = f"{who} {what} from you for {', '.join(f'day {day}' for day in days)}."
            yield Notice("late", text, "recruitment")


def _about_money(view: View) -> Iterator[Notice]:
    yield from _about_batches(view)
    for kind, listed in doubts.about_people(view.tx, view.study, view.file).items():
        people = count_of(len({each.person_id for each in listed}), "person", "people")
        text = _ABOUT_PEOPLE[kind].format(people)
        yield Notice("failed" if kind == DoubtKind.TWICE else "late", text, "payments")
    key = (LedgerRow.state, LedgerRow.currency)
    sums = (
        select(*key, func.sum(LedgerRow.amount))
        .where(LedgerRow.study_id == view.study.id, LedgerRow.cohort.in_(view.cohorts))
        .where(LedgerRow.state.in_((LedgerState.OWED, LedgerState.HELD)))
        .where(LedgerRow.due_at <= view.now)
        .group_by(*key)
        .order_by(*key)
    )
    for state, currency, total in view.tx.execute(sums):
        what = "waiting to be paid" if state == LedgerState.OWED else "held for your review"
        yield Notice("late", f"{format_minor(total, currency)} is {what}.", "payments")


def _about_batches(view: View) -> Iterator[Notice]:
    query = select(Batch).filter_by(study_id=view.study.id)
    for batch in view.tx.scalars(query.where(Batch.state.in_(batches.OPEN_STATES))):
        state = batches.state_of(batch, view.now)
        if state == BatchState.UNKNOWN:
            yield Notice("failed", f"{_name(batch)} may or may not have been paid.", "payments")
        elif state == BatchState.SENDING:
            text = f"{_name(batch)} was sent to Prolific, and may have been paid."
            yield Notice("late", text, "payments")
        elif state == BatchState.ACCEPTED:
            text = f"{_name(batch)} was accepted by Prolific, whose records don't show it yet."
            yield Notice("late", text, "payments")
        elif batches.objections(view.tx, batch):
            yield Notice("failed", f"{_name(batch)} must not be paid as it is.", "payments")
        elif state == BatchState.LISTED:
            text = f"{_name(batch)} was downloaded to pay by hand, and is not marked as paid."
            yield Notice("late", text, "payments")
        else:
            yield Notice("late", f"{_name(batch)} is confirmed and not yet paid.", "payments")
    for batch, missing in doubts.about_batches(view.tx, view.study).items():
        records = "don't show all of it" if missing else "have not been checked for it"
        text = f"{_name(batch)} is booked as paid, but Prolific's records {records}."
        yield Notice("failed" if missing else "late", text, "payments")


def _name(batch: Batch) -> str:
    return f"Batch {batch.id} ({format_minor(batch.total, batch.currency)})"
