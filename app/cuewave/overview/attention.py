"""What needs the researcher now, and who is playing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, func, select

from cuewave.overview.message_notices import about_invitations
from cuewave.overview.money_notices import about_money
from cuewave.overview.notice import Notice
from cuewave.overview.prolific_notices import about_prolific
from cuewave.overview.view import View
from cuewave.store.people import Participant
from cuewave.store.sessions import Event, IssuedTrial, Session, StoredResponse
from cuewave.words import count_of

QUIET_AFTER = timedelta(minutes=10)
ERROR_KINDS = ("error", "refused", "unreadable-response")
_SHOWN_PLAYING = 8


@dataclass(frozen=True)
class Playing:
    subject: str
    day: int
    started_at: datetime
    part: str | None
    progress: float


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
        found += [*about_invitations(view), *about_prolific(view), *about_money(view)]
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
