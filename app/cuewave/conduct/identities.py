"""Recognising a person by their platform ID."""

from collections.abc import Collection

from sqlalchemy import Select, bindparam, select

from cuewave.conduct.lab import Lab
from cuewave.core.identifiers import matching_form
from cuewave.platforms.base import Arrival
from cuewave.platforms.links import PLATFORMS
from cuewave.store import gate
from cuewave.store.database import Transaction
from cuewave.store.people import Identity, Participant, SubmissionLink, Tombstone
from cuewave.store.sessions import Session
from cuewave.store.studies import Study

_KNOWN = select(Identity).filter_by(study_id=bindparam("study"), platform=bindparam("platform"))
_KNOWN = _KNOWN.execution_options(populate_existing=True)
_BY_LINK = _KNOWN.filter_by(link_key=bindparam("given"))
_BY_ID = _KNOWN.filter_by(match=bindparam("given"))
_OF_A_PERSON = select(Identity).filter_by(participant_id=bindparam("person"))


def find_identity(tx: Transaction, study: Study, arrival: Arrival) -> Identity | None:
    where = {"study": study.id, "platform": arrival.platform}
    if PLATFORMS[arrival.platform].is_personal:
        return tx.scalar(_BY_LINK, where | {"given": arrival.platform_id})
    return tx.scalar(_BY_ID, where | {"given": matching_form(arrival.platform_id)})


def identity_of(tx: Transaction, person: Participant) -> Identity | None:
    return tx.scalar(_OF_A_PERSON, {"person": person.id})


def arrival_of(identity: Identity, session: Session) -> Arrival:
    """The link by which this session was begun."""
    link = identity.submissions.get(str(session.id)) or SubmissionLink(id=None, details={})
    return Arrival(identity.platform, identity.platform_id, link["id"], link["details"])


def remember_arrival(identity: Identity, session: Session, arrival: Arrival) -> None:
    link = SubmissionLink(id=arrival.submission, details=dict(arrival.details))
    identity.submissions = identity.submissions | {str(session.id): link}


def tombstone_digest(lab: Lab, platform: str, match: str) -> str:
    return gate.tombstone_digest(lab.secret, platform, match)


def has_tombstone(
    lab: Lab, tx: Transaction, names: Collection[str], platform: str, match: str
) -> bool:
    digest = tombstone_digest(lab, platform, match)
    query = select(Tombstone.digest).filter_by(digest=digest).join(Study)
    return tx.scalar(query.where(Study.name.in_(names))) is not None


def took_part_in(names: Collection[str], platform: str) -> Select[str]:
    """The matching forms of their IDs. Someone who never got past consent has seen nothing, so
    does not count."""
    return (
        select(Identity.match)
        .join(Session, Session.participant_id == Identity.participant_id)
        .join(Study, Study.id == Identity.study_id)
        .where(Study.name.in_(names), Identity.platform == platform)
        .where(Session.consented_at.is_not(None))
        .correlate(None)
    )
