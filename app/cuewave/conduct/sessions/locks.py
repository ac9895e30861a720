"""Changes take turns by holding a row: the person's for their sessions, then the study's."""

from sqlalchemy import bindparam, select

from cuewave.core.language import N_
from cuewave.errors import NotFound
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.store.studies import Study

NO_SUCH_SESSION = N_("This session is not known. Please open your study link again.")


def lock_study(tx: Transaction, study_id: int) -> Study:
    """Held by whatever changes its state, places or amounts, so that each sees the one before."""
    return tx.get_one(Study, study_id, with_for_update={"key_share": True}, populate_existing=True)


def lock_participant(tx: Transaction, participant_id: int) -> Participant:
    person = tx.get(
        Participant, participant_id, with_for_update={"key_share": True}, populate_existing=True
    )
    if person is None:
        raise NotFound("There is no such participant.")
    return person


# Built once, as building takes longer than running them, and every step does.
_SESSION = select(Session).filter_by(token=bindparam("token"))
_OWNER = _SESSION.with_only_columns(Session.participant_id).scalar_subquery()
_LOCK_OWNER = select(Participant).filter_by(id=_OWNER).with_for_update(key_share=True)


def lock_session(tx: Transaction, token: str) -> Session:
    person = tx.scalar(_LOCK_OWNER, {"token": token})
    if person is None:
        raise NotFound(NO_SUCH_SESSION)
    # Read after the lock is ours, or it could be from before another request's change.
    session = tx.scalars(_SESSION, {"token": token}).one()
    assert session.participant is person
    return session
