"""Changes take turns by holding a row: the person's for their sessions, then the study's."""

from sqlalchemy import bindparam, select

from cuewave.core.language import N_
from cuewave.errors import NotFound
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.store.studies import Study

NO_SUCH_SESSION = N_("This session is not known. Please open your study link again.")


# Built once, as building takes longer than running them, and every step does.
_LOCK_STUDY = select(Study).filter_by(id=bindparam("id")).with_for_update(key_share=True)
_LOCK_STUDY = _LOCK_STUDY.execution_options(populate_existing=True)
_LOCK_PERSON = select(Participant).filter_by(id=bindparam("id")).with_for_update(key_share=True)
_LOCK_PERSON = _LOCK_PERSON.execution_options(populate_existing=True)
_SESSION = select(Session).filter_by(token=bindparam("token"))
_OWNER = _SESSION.with_only_columns(Session.participant_id).scalar_subquery()
_LOCK_OWNER = select(Participant).filter_by(id=_OWNER).with_for_update(key_share=True)


def lock_study(tx: Transaction, study_id: int) -> Study:
    """Held by whatever changes its state, places or amounts, so that each sees the one before."""
    tx.info[Study] = True
    return tx.scalars(_LOCK_STUDY, {"id": study_id}).one()


def holds_a_study(tx: Transaction) -> bool:
    return Study in tx.info


def lock_participant(tx: Transaction, participant_id: int) -> Participant:
    person = tx.scalar(_LOCK_PERSON, {"id": participant_id})
    if person is None:
        raise NotFound("There is no such participant.")
    return person


def lock_session(tx: Transaction, token: str) -> Session:
    person = tx.scalar(_LOCK_OWNER, {"token": token})
    if person is None:
        raise NotFound(NO_SUCH_SESSION)
    # Read after the lock is ours, or it could be from before another request's change.
    session = tx.scalars(_SESSION, {"token": token}).one()
    assert session.participant is person
    return session
