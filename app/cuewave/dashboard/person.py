"""Everything about one person."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select

from cuewave.conduct.identities import identity_of
from cuewave.conduct.payments.ledger import UNSETTLED
from cuewave.conduct.sessions.endings import session_ending
from cuewave.conduct.sessions.windows import Window, follow_up_windows
from cuewave.dashboard.attention import ERROR_KINDS
from cuewave.dashboard.figures import Figure, own_figures
from cuewave.dashboard.view import View
from cuewave.exports.scope import status_of
from cuewave.parts.columns import Column
from cuewave.parts.registry import tasks
from cuewave.store.access import AuditEntry
from cuewave.store.invitations import Invitation
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Identity, Participant
from cuewave.store.sessions import Event, PartRun, Session, StoredEntry, StoredResponse, Verdict
from cuewave.store.states import (
    LedgerState,
    SessionStatus,
)

_NOTABLE_EVENTS = ("resumed", "withdrew", "second-answer", *ERROR_KINDS)
_MOST_EVENTS = 50


@dataclass(frozen=True)
class Measured:
    part: str
    column: Column
    value: object
    by_browser: bool


@dataclass(frozen=True)
class SessionDetails:
    session: Session
    status: str
    answers: dict[str, int]
    """How many responses each part has, in the order played."""
    trials: int
    """Those of a task, without its practice."""
    entries: int
    """Saves by a researcher's own script."""
    minutes: float | None
    code: str | None
    """As the person's last page gives it, once the session is finished."""
    verdicts: Sequence[Verdict]
    measures: Sequence[Measured]
    event_counts: dict[str, int]
    events: Sequence[Event]
    pay: Sequence[LedgerRow]


@dataclass(frozen=True)
class PersonDetails:
    person: Participant
    identity: Identity | None
    sessions: Sequence[SessionDetails]
    windows: Sequence[Window]
    invitations: Sequence[Invitation]
    ledger: Sequence[LedgerRow]
    figures: Sequence[Figure]
    history: Sequence[AuditEntry]

    @property
    def owed(self) -> list[LedgerRow]:
        return [row for row in self.ledger if row.state in UNSETTLED]

    @property
    def paid(self) -> list[LedgerRow]:
        return [row for row in self.ledger if row.state == LedgerState.PAID]


def person_details(view: View, person: Participant, *, with_identity: bool) -> PersonDetails:
    tx, identity = view.tx, identity_of(view.tx, person)
    sessions = tx.scalars(select(Session).filter_by(participant_id=person.id).order_by(Session.id))
    rows = select(LedgerRow).filter_by(participant_id=person.id).order_by(LedgerRow.id)
    ledger = tx.scalars(rows).all()
    earned = [row for row in ledger if row.state != LedgerState.WRITTEN_OFF]
    invitations = select(Invitation).filter_by(identity_id=identity.id if identity else None)
    history = select(AuditEntry).filter_by(study=view.study.name, subject=person.subject)
    return PersonDetails(
        person,
        identity if with_identity else None,
        [_session_details(view, session, earned) for session in sessions],
        [] if person.imported else follow_up_windows(tx, view.file, person),
        tx.scalars(invitations.order_by(Invitation.id)).all(),
        ledger,
        own_figures(view, person),
        tx.scalars(history.order_by(AuditEntry.id)).all(),
    )


def _session_details(view: View, session: Session, earned: Sequence[LedgerRow]) -> SessionDetails:
    tx, file = view.tx, view.lab.version(view.tx, session.study_id, session.version)
    tables = [task.trials.name for task in tasks().values() if task.trials]
    tables += [part.known.trials for part in file.missing_parts.values() if part.known.trials]
    of_task = func.count().filter(StoredResponse.export.in_(tables))
    counts = select(StoredResponse.part, func.count(), of_task).filter_by(session_id=session.id)
    by_part = tx.execute(counts.group_by(StoredResponse.part)).all()
    answered = {part: count for part, count, _ in by_part}
    runs = select(PartRun.name, PartRun.measures).filter_by(session_id=session.id)
    measured = dict(tx.execute(runs).all())
    kinds = select(Event.kind, func.count()).filter_by(session_id=session.id).group_by(Event.kind)
    notable = select(Event).filter_by(session_id=session.id).where(Event.kind.in_(_NOTABLE_EVENTS))
    verdicts = tx.scalars(select(Verdict).filter_by(session_id=session.id))
    end = session.finished_at or session.last_seen_at
    imported = session.participant.imported
    finished = session.status == SessionStatus.FINISHED
    ending = session_ending(view.lab, tx, session) if finished else None
    return SessionDetails(
        session,
        status_of(session, view.now),
        {name: answered[name] for name in session.plan if name in answered},
        sum(trials for *_, trials in by_part),
        tx.scalars(select(func.count()).where(StoredEntry.session_id == session.id)).one(),
        None if imported else (end - session.started_at).total_seconds() / 60,
        ending.handback.code if ending and ending.handback else None,
        sorted(verdicts, key=lambda verdict: (verdict.outcome, verdict.rule)),
        [
            Measured(name, column, values[column.name], file.parts[name].measured_by_browser)
            for name in session.plan
            if (values := measured.get(name))
            for column in file.parts[name].measure_columns()
            if values.get(column.name) is not None
        ],
        dict(tx.execute(kinds.order_by(Event.kind)).all()),
        tx.scalars(notable.order_by(Event.at, Event.id).limit(_MOST_EVENTS)).all(),
        [row for row in earned if row.session_id == session.id],
    )
