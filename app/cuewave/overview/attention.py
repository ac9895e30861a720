"""What needs the researcher now, and who is playing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import ColumnElement, func, select

from cuewave.conduct import batches
from cuewave.conduct.invitations import BY_HAND, Mailing
from cuewave.money import format_minor
from cuewave.overview.view import View
from cuewave.store.outreach import Invitation, ProlificWave
from cuewave.store.payments import Batch, LedgerRow
from cuewave.store.people import Participant
from cuewave.store.sessions import Event, IssuedTrial, Session, StoredResponse

QUIET_AFTER = timedelta(minutes=10)
ERROR_KINDS = ("error", "refused", "unreadable-response")
_SHOWN_PLAYING = 8


@dataclass(frozen=True)
class Notice:
    level: Literal["failed", "late"]
    text: str
    page: Literal["people", "recruitment", "payments"]
    show: str | None = None
    """The filter of the people page."""


@dataclass(frozen=True)
class Playing:
    subject: str
    day: int
    started_at: datetime
    part: str | None
    progress: float


def count_of(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def is_stuck(view: View) -> ColumnElement[bool]:
    quiet = Session.last_seen_at < view.now - QUIET_AFTER
    return view.under_way & quiet & Session.consented_at.is_not(None)


def had_an_error(view: View) -> ColumnElement[bool]:
    errors = select(Event.session_id).filter_by(study_id=view.study.id)
    errors = errors.where(Event.kind.in_(ERROR_KINDS), Event.at > view.now - timedelta(days=7))
    return view.sessions & Session.id.in_(errors)


def notices(view: View) -> list[Notice]:
    found = list(_about_people(view))
    if view.is_real:
        found += [*_about_invitations(view), *_about_money(view)]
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
    if count := view.tx.scalar(sessions.where(is_stuck(view))):
        who = count_of(count, "person has", "people have")
        yield Notice(
            "late", f"{who} gone quiet in mid-session, and can still return.", "people", "stuck"
        )


def _about_invitations(view: View) -> Iterator[Notice]:
    mailing = Mailing(view.lab, view.tx, view.study)
    troubled = select(Invitation.identity_id, Invitation.wave).filter_by(study_id=view.study.id)
    troubled = troubled.where(Invitation.state.in_(("failed", "pending")), Invitation.error != "")
    # Once the person has come, or their window has closed, there is nothing left to do about it.
    due = {(each.identity_id, each.wave) for each in mailing.due}
    if count := len(due.intersection(map(tuple, view.tx.execute(troubled)))):
        text = f"{count_of(count, 'invitation', 'invitations')} could not be sent."
        yield Notice("failed", text, "recruitment")
    for remote in view.tx.scalars(select(ProlificWave).filter_by(study_id=view.study.id)):
        if remote.error:
            day = view.file.wave(remote.wave).day
            text = f"Day {day}'s allow-list on Prolific is out of date."
            yield Notice("failed", text, "recruitment")
    by_hand = [(due, kind) for due, kind in mailing.outstanding() if mailing.route(due) == BY_HAND]
    for kind, what in (("invite", "an invitation"), ("remind", "a reminder")):
        if waiting := [due for due, owed in by_hand if owed == kind]:
            who = count_of(len({due.identity_id for due in waiting}), "person needs", "people need")
            days = sorted({view.file.wave(due.wave).day for due in waiting})
            text = f"{who} {what} from you for {', '.join(f'day {day}' for day in days)}."
            yield Notice("late", text, "recruitment")


def _about_money(view: View) -> Iterator[Notice]:
    query = select(Batch).filter_by(study_id=view.study.id)
    for batch in view.tx.scalars(query.where(Batch.state.in_(batches.OPEN_STATES))):
        name = f"Batch {batch.id} ({format_minor(batch.total, batch.currency)})"
        if batches.state_of(batch, view.now) == "unknown":
            yield Notice("failed", f"{name} may or may not have been paid.", "payments")
        else:
            yield Notice("late", f"{name} is confirmed and not yet paid.", "payments")
    sums = (
        select(LedgerRow.state, LedgerRow.currency, func.sum(LedgerRow.amount))
        .where(LedgerRow.study_id == view.study.id, LedgerRow.cohort.in_(view.cohorts))
        .where(LedgerRow.state.in_(("owed", "held")), LedgerRow.due_at <= view.now)
        .group_by(LedgerRow.state, LedgerRow.currency)
    )
    for state, currency, total in view.tx.execute(sums):
        what = "waiting to be paid" if state == "owed" else "held for your review"
        yield Notice("late", f"{format_minor(total, currency)} is {what}.", "payments")


def playing_now(view: View) -> tuple[int, Sequence[Playing]]:
    """How many there are, and the latest of them."""
    recent = view.under_way & (Session.last_seen_at >= view.now - QUIET_AFTER)
    query = select(Session.id, Participant.subject, Session.day, Session.started_at)
    query = query.join(Participant).where(recent).order_by(Session.id.desc())
    shown = []
    for session_id, subject, day, started_at in view.tx.execute(query.limit(_SHOWN_PLAYING)):
        last = select(func.max(StoredResponse.seq)).filter_by(session_id=session_id)
        trial = select(IssuedTrial.part, IssuedTrial.progress).filter_by(session_id=session_id)
        at = view.tx.execute(trial.filter_by(seq=last.scalar_subquery())).first() or (None, 0)
        shown.append(Playing(subject, day, started_at, *at))
    count = view.tx.scalars(select(func.count()).select_from(Session).where(recent)).one()
    return count, shown
