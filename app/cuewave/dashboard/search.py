"""Finding a person by whatever they quote in a message."""

from collections.abc import Iterator

from sqlalchemy import func, or_, select

from cuewave.conduct.identities import has_tombstone
from cuewave.conduct.studies.codes import CODED_OUTCOMES, own_code, shared_code
from cuewave.core.identifiers import matching_form
from cuewave.dashboard.view import View
from cuewave.platforms.base import is_id
from cuewave.platforms.links import PLATFORMS
from cuewave.store.people import Identity, Participant, has_submission_id
from cuewave.store.sessions import Session
from cuewave.store.states import SessionStatus

_AROUND_AN_ID = ".,;:!?()[]<>\"'“”‘’"


def _forms(typed: str) -> set[str]:
    whole = matching_form(typed)
    bare = whole.strip(_AROUND_AN_ID)
    return {whole, bare, *(bare.removesuffix(p.relay_suffix) for p in PLATFORMS.values())} - {""}


def look_up(view: View, typed: str, *, by_identity: bool) -> list[str]:
    """The subjects that a subject code may mean or, `by_identity`, a platform ID, an e-mail
    address, a submission ID or a person's own completion code."""
    forms = _forms(typed)
    matches = func.lower(Participant.subject).in_(forms) | (Participant.subject == typed.strip())
    if by_identity:
        matches |= Participant.id.in_(set(_by_identity(view, forms)))
    query = select(Participant.subject).filter_by(study_id=view.study.id).order_by(Participant.id)
    return list(view.tx.scalars(query.where(matches)))


def _by_identity(view: View, forms: set[str]) -> Iterator[int]:
    by_address = func.lower(Identity.email).in_(forms)
    named = or_(Identity.match.in_(forms), by_address, *map(has_submission_id, forms))
    known = select(Identity.participant_id).filter_by(study_id=view.study.id).where(named)
    yield from filter(None, view.tx.scalars(known))
    finished = select(Session.id, Session.participant_id)
    finished = finished.filter_by(study_id=view.study.id, status=SessionStatus.FINISHED)
    for session_id, person_id in view.tx.execute(finished):
        if own_code(view.study, session_id).lower() in forms:
            yield person_id


def why_not_found(view: View, typed: str) -> str:
    forms, name = _forms(typed), view.study.name
    for wave in view.file.waves:
        codes = (shared_code(view.study, wave, each) for each in (*CODED_OUTCOMES, "screened-out"))
        if any(code and code.lower() in forms for code in codes):
            return f"That code is the same for everyone on day {wave.day}. Ask for their ID."
    if any(has_tombstone(view.lab, view.tx, [name], p, f) for p in PLATFORMS for f in forms):
        return "That ID took part, and has since been erased or unlinked. Nothing was owed to it."
    if len(typed.split()) > 1 or not any(is_id(f) or "@" in f for f in forms):
        return "That is not an ID, an address or a code. Paste just one, by itself."
    return (
        "Nobody with that ID has begun this study. If it is typed rightly, it has no data, and is "
        "owed nothing."
    )
