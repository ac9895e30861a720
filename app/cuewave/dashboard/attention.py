"""What needs the researcher now, and who is playing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, func, select

from cuewave.conduct.sessions.standing import SESSION_INCLUDED
from cuewave.conduct.sessions.stopping import too_many_paid_stops
from cuewave.core.words import count_of
from cuewave.dashboard.measure_notices import about_measures
from cuewave.dashboard.message_notices import about_invitations
from cuewave.dashboard.money_notices import about_money
from cuewave.dashboard.notice import Notice
from cuewave.dashboard.privacy_notices import about_deletions
from cuewave.dashboard.prolific_notices import about_prolific
from cuewave.dashboard.scheduler_notices import about_scheduler
from cuewave.dashboard.view import View
from cuewave.store.people import REAL, Participant
from cuewave.store.sessions import Event, IssuedTrial, Session, StoredResponse, Verdict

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


def awaits_a_decision(view: View) -> ColumnElement[bool]:
    """Sessions that count although a rule could not judge them, and a dropped day 0 of someone
    whom the researcher chose to include."""
    unjudged = select(Verdict.session_id).filter_by(outcome="not evaluated")
    unjudged = unjudged.where(Verdict.effect != "flag")
    # Imports say what their files lack, and some rules pass over rehearsals on purpose.
    doubtful = SESSION_INCLUDED & Session.id.in_(unjudged) & ~Participant.imported
    wanted = (Participant.override == "include") & (Session.wave == 1) & Session.dropped
    undecided = view.sessions & (Session.cohort == REAL) & Session.override.is_(None)
    return undecided & (Session.participant_id == Participant.id) & (doubtful | wanted)


def notices(view: View) -> list[Notice]:
    sources = [about_scheduler, about_deletions, _about_people]
    if view.is_real:
        sources += [_about_paid_stops, about_measures, about_invitations]
        sources += [about_prolific, about_money]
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
        yield Notice(
            "late", f"{who} gone quiet in mid-session, and can still return.", "people", "stuck"
        )


def _about_paid_stops(view: View) -> Iterator[Notice]:
    if view.study.state == "paused" and too_many_paid_stops(view.tx, view.study, view.file):
        who = count_of(view.file.recruitment.most_paid_stops, "person has", "people have")
        text = (
            f"Recruitment is paused, as {who} earned pay without finishing day 0. If that is "
            "expected, raise paid_stops in the study file, and reopen the study."
        )
        yield Notice("failed", text, "setup")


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
