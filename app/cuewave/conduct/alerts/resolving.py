"""Which alerts are open, and recording what was done about one."""

from sqlalchemy import ColumnElement, delete, func, select

from cuewave.conduct import audit
from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions.locks import lock_participant
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.core.words import count_of
from cuewave.errors import NotFound, Refusal
from cuewave.store import gate, purge
from cuewave.store.alerts import IS_OPEN, RaisedAlert
from cuewave.store.database import Transaction
from cuewave.store.sessions import Session
from cuewave.store.states import Cohort

LONGEST_NOTE = 2000
REAL_AND_OPEN = IS_OPEN & (Session.cohort == Cohort.REAL) & Session.study_id.is_not(None)
"""For a query that joins alerts to their sessions."""


def open_counts(tx: Transaction) -> dict[int, int]:
    """By the id of each study that has any, of real people."""
    query = (
        select(RaisedAlert.study_id, func.count())
        .join_from(RaisedAlert, Session)
        .where(REAL_AND_OPEN)
    )
    return dict(tx.execute(query.group_by(RaisedAlert.study_id)).all())


def check_none_open(tx: Transaction, sessions: ColumnElement[bool]) -> None:
    """Before deleting the only means of reaching someone."""
    query = select(func.count()).join_from(RaisedAlert, Session).where(REAL_AND_OPEN, sessions)
    if count := tx.scalar(query):
        raise Refusal(
            f"{count_of(count, 'alert is', 'alerts are')} still open, and nobody could be reached "
            "afterwards. First record what you did, under Alerts."
        )


def resolve(lab: Lab, name: str, alert_id: int, note: str) -> None:
    note = note.replace("\r\n", "\n").strip()
    if not 0 < len(note) <= LONGEST_NOTE:
        raise Refusal(f"Say what you did, in up to {LONGEST_NOTE:,} characters.")
    with lab.db.write() as tx:
        study = find_study(tx, name)
        whose = select(Session.participant_id).join_from(RaisedAlert, Session)
        person_id = tx.scalar(whose.where(RaisedAlert.id == alert_id, Session.study_id == study.id))
        person = lock_participant(tx, person_id) if person_id else None
        if not (person and (alert := tx.get(RaisedAlert, alert_id))):
            raise NotFound("That alert is no longer there.")
        # The log outlasts a deletion, so it does not say whose alert this was.
        detail = f"alert {alert.id}"
        if person.data_are_gone:
            detail += f": {note}"
            tx.execute(delete(RaisedAlert).filter_by(id=alert.id))
            purge.ask_for(tx, study.id, lab.clock())
        elif alert.resolved_at:
            # Two owners may each have acted on it, and both accounts belong on the record.
            note = gate.clean(tx, study.id, note)
            if note == alert.note or alert.note.endswith(added := f"\n\n{lab.actor} added: {note}"):
                return
            alert.note += added
        else:
            alert.note = gate.clean(tx, study.id, note)
            alert.resolved_at, alert.resolved_by = lab.clock(), lab.actor
        audit.record(lab, tx, "recorded what was done about an alert", study, detail)
