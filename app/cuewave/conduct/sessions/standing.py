"""Who and what is included. Pages, exports, places and invitations all read what is derived here.

A person is included when their first wave is finished and stands, and nothing excludes them. A
session is included when it is finished and stands, and its person is included.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeVar

from sqlalchemy import ScalarSelect, bindparam, select
from sqlalchemy.orm import InstrumentedAttribute, aliased

from cuewave.conduct.sessions import places
from cuewave.conduct.sessions.locks import lock_participant
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import ScreenOut, Session, Verdict
from cuewave.store.states import Override, SessionStatus
from cuewave.study.rules import Effect, Outcome

T = TypeVar("T")
BY_RESEARCHER, UNKNOWN_TO_PLATFORM = "researcher", "unknown-to-platform"
Failures = Mapping[Session, Sequence[Verdict]]
"""Each session's failed verdicts."""

# Both are for queries that join sessions to their participants.
SESSION_LEFT_OUT = (
    Participant.excluded
    | Session.dropped
    | Session.voided_at.is_not(None)
    # Until day 0 is finished nobody has been judged, which is not to be left out.
    | (~Participant.included & ((Session.wave > 1) | (Session.status == SessionStatus.FINISHED)))
)
SESSION_INCLUDED = (Session.status == SessionStatus.FINISHED) & ~SESSION_LEFT_OUT

_THEIRS = Session.participant_id == bindparam("person")
_SESSIONS = select(Session).where(_THEIRS).order_by(Session.wave, Session.id)
_FAILED = select(Session, Verdict).join(Verdict).where(_THEIRS, Verdict.outcome == Outcome.FAILED)


def screen_out(column: InstrumentedAttribute[T]) -> ScalarSelect[T]:
    """For a query on participants: a column of the screen-out that stands, or NULL. Voiding that
    day 0 is the only way to be screened again."""
    sitting = aliased(Session)
    query = select(column).join(sitting, sitting.id == ScreenOut.session_id)
    query = query.where(sitting.participant_id == Participant.id, sitting.voided_at.is_(None))
    return query.correlate(Participant).scalar_subquery()


def sessions_of(tx: Transaction, person: Participant) -> Sequence[Session]:
    """By wave, and within a wave by sitting."""
    return tx.scalars(_SESSIONS, {"person": person.id}).all()


def standing_sessions(sessions: Sequence[Session]) -> dict[int, Session]:
    """Of `sessions_of` someone, the one that stands in each wave: its latest, unless voided."""
    latest = {session.wave: session for session in sessions}
    return {wave: session for wave, session in latest.items() if not session.voided_at}


def review(tx: Transaction, *people: Participant) -> None:
    """Call it after any change to a person's sessions, verdicts, overrides or data."""
    changed = set()
    for person in people:
        was_included = person.included
        if person.data_are_gone:
            # Their verdicts are gone, so what those decided is left as it was.
            person.included = False
        else:
            derive(person, sessions_of(tx, person), _failures(tx, person))
        if person.included != was_included:
            changed.add((person.study_id, person.cohort))
    for study_id, cohort in changed:
        places.recount(tx, study_id, cohort)


def _failures(tx: Transaction, person: Participant) -> Failures:
    failed = defaultdict(list)
    for session, verdict in tx.execute(_FAILED, {"person": person.id}):
        failed[session].append(verdict)
    return failed


def derive(person: Participant, sessions: Sequence[Session], failed: Failures) -> None:
    """From all of their sessions, in the order of `sessions_of`. None of it need be stored yet."""
    for session in sessions:
        _apply_drops(session, failed[session])

    standing = standing_sessions(sessions).values()
    reasons = sorted({v.rule for s in standing for v in failed[s] if v.effect == Effect.EXCLUDE})
    if any(session.wave == 1 and session.unknown_to_platform for session in sessions):
        reasons.append(UNKNOWN_TO_PLATFORM)
    if person.override == Override.EXCLUDE:
        reasons.append(BY_RESEARCHER)
    person.reasons = ";".join(reasons)
    person.excluded = bool(reasons) and person.override != Override.INCLUDE
    # A pilot or an import may begin at a later wave than day 0.
    first_wave_stands = any(
        session.wave == sessions[0].wave
        and session.status == SessionStatus.FINISHED
        and not session.dropped
        for session in standing
    )
    person.included = first_wave_stands and not (person.excluded or person.data_deleted)


def _apply_drops(session: Session, failed: Sequence[Verdict]) -> None:
    if session.override:
        session.dropped, session.dropped_parts = session.override == Override.EXCLUDE, []
        return
    by_a_stranger = session.wave > 1 and session.unknown_to_platform
    session.dropped = by_a_stranger or any(each.effect == Effect.DROP_SESSION for each in failed)
    parts = {each.measure.partition(".")[0] for each in failed if each.effect == Effect.DROP_PART}
    session.dropped_parts = sorted(parts)


def set_known_to_platform(tx: Transaction, person_id: int, wave: int, known: bool) -> None:
    """An ID that the platform does not know on day 0 is nobody's, and leaves the analyses. In a
    later wave someone else may have typed it, so only that wave does."""
    person = lock_participant(tx, person_id)
    sittings = select(Session).filter_by(participant_id=person.id, wave=wave)
    for sitting in tx.scalars(sittings.execution_options(populate_existing=True)):
        sitting.unknown_to_platform = not known
    review(tx, person)
