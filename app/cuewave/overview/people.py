"""The list of participants, and finding one by their platform ID."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, func, select, true

from cuewave.overview.attention import had_an_error, is_stuck
from cuewave.overview.view import View
from cuewave.platforms.base import matching_form
from cuewave.store.people import Identity, Participant
from cuewave.store.sessions import Session, Verdict

PAGE_SIZE = 50


def _with_session(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    return Participant.id.in_(select(Session.participant_id).where(condition))


def _flagged(view: View) -> ColumnElement[bool]:
    failed = (
        select(Verdict.session_id).filter_by(outcome="failed").where(Verdict.effect != "exclude")
    )
    return _with_session(view.sessions & Session.id.in_(failed))


FILTERS: dict[str, tuple[str, Callable[[View], ColumnElement[bool]]]] = {
    "all": ("Everyone", lambda view: true()),
    "included": (
        "Included",
        lambda view: ~Participant.excluded & Participant.anchor_at.is_not(None),
    ),
    "excluded": ("Excluded", lambda view: Participant.excluded.is_(True)),
    "flagged": ("Flagged", _flagged),
    "unfinished": ("Day 0 unfinished", lambda view: Participant.anchor_at.is_(None)),
    "stuck": ("Gone quiet", lambda view: _with_session(is_stuck(view))),
    "errors": ("Had an error", lambda view: _with_session(had_an_error(view))),
    "withdrawn": ("Withdrawn", lambda view: Participant.withdrawn_at.is_not(None)),
}


@dataclass(frozen=True)
class Listed:
    person: Participant
    statuses: dict[int, str]
    """By wave."""
    flags: list[str]


def status_of(session: Session, now: datetime) -> str:
    if session.voided_at:
        return "voided"
    return "expired" if session.status == "active" and now > session.deadline_at else session.status


def list_people(view: View, show: str, page: int) -> tuple[int, Sequence[Listed]]:
    chosen = (view.people, FILTERS[show][1](view))
    total = view.tx.scalars(select(func.count()).select_from(Participant).where(*chosen)).one()
    query = select(Participant).where(*chosen).order_by(Participant.id.desc())
    people = view.tx.scalars(query.offset((page - 1) * PAGE_SIZE).limit(PAGE_SIZE)).all()
    theirs = Session.participant_id.in_([person.id for person in people])
    statuses: dict[int, dict[int, str]] = defaultdict(dict)
    for session in view.tx.scalars(select(Session).where(theirs).order_by(Session.id)):
        statuses[session.participant_id][session.wave] = status_of(session, view.now)
    failures = select(Session.participant_id, Verdict.rule).join(Verdict).distinct()
    failures = failures.where(theirs, Session.voided_at.is_(None), Verdict.outcome == "failed")
    flags = defaultdict(list)
    for person_id, rule in view.tx.execute(failures.where(Verdict.effect != "exclude")):
        flags[person_id].append(rule)
    return total, [Listed(person, statuses[person.id], flags[person.id]) for person in people]


def look_up(view: View, typed: str, *, by_identity: bool) -> Sequence[str]:
    """The subjects that a subject code, platform ID or e-mail address may mean."""
    text = matching_form(typed)
    matches = func.lower(Participant.subject) == text
    if by_identity:
        # Prolific's messages come from an address that begins with the ID.
        ids = {text, text.removesuffix("@email.prolific.com")}
        known = select(Identity.participant_id).filter_by(study_id=view.study.id)
        known = known.where(Identity.match.in_(ids) | (func.lower(Identity.email) == text))
        matches |= Participant.id.in_(known)
    query = select(Participant.subject).filter_by(study_id=view.study.id)
    return view.tx.scalars(query.where(matches)).all()
