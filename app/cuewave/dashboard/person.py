"""Everything about one person."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select

from cuewave.conduct.identities import identity_of
from cuewave.conduct.payments.ledger import UNSETTLED
from cuewave.conduct.sessions.endings import session_ending
from cuewave.conduct.sessions.standing import screen_out
from cuewave.conduct.sessions.windows import follow_up_windows
from cuewave.dashboard.attention import ERROR_KINDS
from cuewave.dashboard.figures import study_figures
from cuewave.dashboard.groups import REASONS
from cuewave.dashboard.view import View
from cuewave.exports.scope import status_of
from cuewave.parts.columns import Column
from cuewave.parts.conditions import EVERY_PART
from cuewave.parts.registry import tasks
from cuewave.store.access import AuditEntry
from cuewave.store.invitations import Invitation
from cuewave.store.payments import LedgerRow
from cuewave.store.people import Participant
from cuewave.store.sessions import (
    Event,
    PartRun,
    ScreenOut,
    Session,
    StoredEntry,
    StoredResponse,
    Verdict,
)
from cuewave.store.states import LedgerState, SessionStatus
from cuewave.study.condition_words import rules_in_words

_NOTABLE_EVENTS = ("resumed", "withdrew", "second-answer", "events-not-kept", *ERROR_KINDS)
_MOST_EVENTS = 50


@dataclass(frozen=True)
class Measured:
    part: str
    column: Column
    value: object
    by_browser: bool


class PersonDetails:
    def __init__(self, view: View, person: Participant, *, with_identity: bool) -> None:
        tx, identity = view.tx, identity_of(view.tx, person)
        self.person, self.identity = person, identity if with_identity else None
        why = select(screen_out(ScreenOut.reason), screen_out(ScreenOut.group))
        reason, self.full_group = tx.execute(why.where(Participant.id == person.id)).one()
        self.screened_out = reason and REASONS[reason]
        rows = select(LedgerRow).filter_by(participant_id=person.id).order_by(LedgerRow.id)
        self.ledger = tx.scalars(rows).all()
        self.owed = [row for row in self.ledger if row.state in UNSETTLED]
        self.paid = [row for row in self.ledger if row.state == LedgerState.PAID]
        earned = [row for row in self.ledger if row.state != LedgerState.WRITTEN_OFF]
        sessions = select(Session).filter_by(participant_id=person.id).order_by(Session.id)
        self.sessions = [SessionDetails(view, each, earned) for each in tx.scalars(sessions)]
        self.windows = [] if person.imported else follow_up_windows(tx, view.file, person)
        offered = {window.wave for window in follow_up_windows(tx, view.file, person)}
        waves = enumerate(view.file.waves, 1)
        self.waves = sum(not wave.when or position in offered for position, wave in waves)
        """How many are for them."""
        invitations = select(Invitation).filter_by(identity_id=identity.id if identity else None)
        self.invitations = tx.scalars(invitations.order_by(Invitation.id)).all()
        self.figures = study_figures(view, person)
        history = select(AuditEntry).filter_by(study=view.study.name, subject=person.subject)
        self.history = tx.scalars(history.order_by(AuditEntry.id)).all()


class SessionDetails:
    def __init__(self, view: View, session: Session, earned: Sequence[LedgerRow]) -> None:
        tx, version = view.tx, session.judged_version or session.version
        file = view.lab.version(tx, session.study_id, version)
        self.session, self.status = session, status_of(session, view.now)
        self.pay = [row for row in earned if row.session_id == session.id]
        length = (session.finished_at or session.last_seen_at) - session.started_at
        self.minutes = None if session.participant.imported else length.total_seconds() / 60
        finished = session.status == SessionStatus.FINISHED
        handback = session_ending(view.lab, tx, session).handback if finished else None
        self.code = handback.code if handback else None
        """As the person's last page gives it."""

        tables = [task.trials.name for task in tasks().values() if task.trials]
        tables += [part.known.trials for part in file.missing_parts.values() if part.known.trials]
        # Deleting a person's answers takes a while, and none shows meanwhile.
        shown_id = -1 if session.participant.data_are_gone else session.id
        of_task = func.count().filter(StoredResponse.export.in_(tables))
        counts = select(StoredResponse.part, func.count(), of_task).filter_by(session_id=shown_id)
        by_part = tx.execute(counts.group_by(StoredResponse.part)).all()
        answered = {part: count for part, count, _ in by_part}
        self.answers = {name: answered[name] for name in session.plan if name in answered}
        self.trials = sum(trials for *_, trials in by_part)
        """Those of a task, without its practice."""
        self.entries = tx.scalar(select(func.count()).where(StoredEntry.session_id == shown_id))
        """Saves by a researcher's own script."""

        verdicts = tx.scalars(select(Verdict).filter_by(session_id=session.id))
        self.verdicts = sorted(verdicts, key=lambda verdict: (verdict.outcome, verdict.rule))
        self.rules = rules_in_words(file)
        runs = select(PartRun.name, PartRun.measures).filter_by(session_id=session.id)
        measured = dict(tx.execute(runs).all())
        self.measures = [
            Measured(name, column, values[column.name], file.parts[name].measured_by_browser)
            for name in session.plan
            if (values := measured.get(name))
            for column in file.parts[name].measure_columns()
            if values.get(column.name) is not None
        ]
        kinds = select(Event.kind, func.count()).filter_by(session_id=shown_id)
        self.event_counts = dict(tx.execute(kinds.group_by(Event.kind).order_by(Event.kind)).all())
        notable = select(Event).filter_by(session_id=shown_id).order_by(Event.at, Event.id)
        notable = notable.where(Event.kind.in_(_NOTABLE_EVENTS))
        self.events = tx.scalars(notable.limit(_MOST_EVENTS)).all()

    def is_reported(self, verdict: Verdict) -> bool:
        """Whether it rests on a figure that the browser reported."""
        reported = (each for each in self.measures if each.by_browser)
        names = {f"{p}.{each.column.name}" for each in reported for p in (each.part, EVERY_PART)}
        return not names.isdisjoint(verdict.measure.split(";"))
