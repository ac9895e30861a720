"""What the last page says. The completion code is made here and nowhere else."""

from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import cast

from sqlalchemy import bindparam, select

from cuewave.conduct.alerts import helping
from cuewave.conduct.identities import arrival_of, identity_of
from cuewave.conduct.lab import Lab
from cuewave.conduct.payments import ledger
from cuewave.conduct.payments.ledger import KINDS
from cuewave.conduct.sessions.entrance import Link
from cuewave.conduct.sessions.record import SessionRecord
from cuewave.conduct.sessions.windows import Window, follow_up_windows
from cuewave.conduct.studies import codes
from cuewave.core.language import speaking
from cuewave.core.money import from_minor
from cuewave.parts.base import Stop
from cuewave.platforms.base import Departure, Handback, Outcome
from cuewave.platforms.links import PLATFORMS
from cuewave.store import purge
from cuewave.store.database import Transaction
from cuewave.store.payments import LedgerRow
from cuewave.store.sessions import Session
from cuewave.store.states import Cohort, LedgerState, SessionStatus, StudyState
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile


@dataclass(frozen=True)
class Earned:
    label: str
    amount: Decimal
    currency: str
    due_at: datetime | None
    """Set for a prize that is paid later."""
    held: bool


@dataclass(frozen=True)
class Ending:
    name: str
    study: str | None = None
    file: StudyFile | None = None
    handback: Handback | None = None
    earned: tuple[Earned, ...] = ()
    window: Window | None = None
    next_window: Window | None = None
    deadline: datetime | None = None
    rehearsal: bool = False
    withdrawn: bool = False
    data_deleted: bool = False
    deletion_unconfirmed: bool = False
    deletion_pending: bool = False
    can_withdraw: bool = False
    reason: str | None = None
    """Why the task stopped them, where it is not that they are ineligible. It may be empty."""
    help: tuple[str, ...] = ()
    """That of the alerts which the session raised."""
    alert_kept: bool = False
    """An alert is still open, although they asked for their answers to be deleted."""
    needs_same_browser: bool = False
    """No link can prove that the session is theirs."""
    screened_out: bool = False


_EARNED = select(LedgerRow).filter_by(session_id=bindparam("session")).order_by(LedgerRow.id)
_EARNED = _EARNED.where(LedgerRow.state != LedgerState.WRITTEN_OFF)
# After the others there is still something to come back to, which returning would give up.
_FINAL = ("full", "paused", "not-running", "not-invited", "too-late")


def with_next_step(ending: Ending, link: Link) -> Ending:
    """For someone who was not let in: what to do about their submission."""
    if ending.name not in (*_FINAL, "unsuitable"):
        return ending
    outcome: Outcome = "unsuitable" if ending.name == "unsuitable" else "turned-away"
    wave = link.file.wave(link.wave or 1)
    code = codes.shared_code(link.study, wave, outcome)
    departure = Departure(outcome, link.file, wave, link.arrival, code)
    return replace(ending, handback=_in_their_language(departure))


def no_place_ending(lab: Lab, tx: Transaction, session: Session, name: str) -> Ending:
    """The last place went while they read the consent form."""
    study = tx.get_one(Study, session.study_id)
    handback = _handback(lab, tx, study, session, "turned-away")
    return Ending(name, study.name, lab.file(tx, study), handback)


def session_ending(lab: Lab, tx: Transaction, session: Session) -> Ending:
    """An excluded person's is the same as anyone's."""
    study = tx.get_one(Study, session.study_id)
    file, person = lab.file(tx, study), session.participant
    name: str = "expired" if session.status == SessionStatus.ACTIVE else session.status
    if session.voided_at:
        name = "voided"
    invited_back = name in (SessionStatus.FINISHED, "expired") and not person.withdrawn_at
    later = (
        follow_up_windows(tx, file, person)
        if invited_back and study.state != StudyState.CLOSED
        else []
    )
    now, declined_day_0 = lab.clock(), name == SessionStatus.DECLINED and session.wave == 1
    outcome = cast(Outcome, "turned-away" if name == "expired" else name)
    if name == SessionStatus.INELIGIBLE and ledger.paid_by_screen_out(tx, session):
        outcome = "screened-out"
    return Ending(
        name,
        study.name,
        file,
        handback=None if name == "voided" else _handback(lab, tx, study, session, outcome),
        earned=_earned(tx, session),
        next_window=next((w for w in later if w.wave > session.wave and w.closes_at > now), None),
        deadline=session.deadline_at,
        help=tuple(dict.fromkeys(each.text for each in helping.help_for(lab, tx, session))),
        alert_kept=person.data_deleted and helping.has_open_alert(tx, person.id),
        rehearsal=session.cohort != Cohort.REAL,
        withdrawn=person.withdrawn_at is not None,
        data_deleted=person.data_deleted,
        deletion_unconfirmed=person.deletion_unconfirmed,
        deletion_pending=person.data_deleted and purge.is_pending(tx, study.id),
        can_withdraw=not (person.data_deleted or declined_day_0),
        reason=_stop_reason(lab, tx, session) if name == SessionStatus.INELIGIBLE else None,
        screened_out=outcome == "screened-out",
    )


def _stop_reason(lab: Lab, tx: Transaction, session: Session) -> str | None:
    record = SessionRecord.of(lab, tx, session)
    step = record.open_part and record.next_step(record.open_part)
    return step.reason if isinstance(step, Stop) else None


def _handback(
    lab: Lab, tx: Transaction, study: Study, session: Session, outcome: Outcome
) -> Handback | None:
    identity = identity_of(tx, session.participant)
    if identity is None:
        return None
    # A correction to a code or return address applies at once, even to sessions under way. Only a
    # draft can have lost the wave since.
    file = lab.file(tx, study)
    if session.wave > len(file.waves):
        file = lab.version(tx, study.id, session.version)
    wave = file.wave(session.wave)
    departure = Departure(
        outcome,
        file,
        wave,
        arrival_of(identity, session),
        codes.shared_code(study, wave, outcome),
        codes.own_code(study, session.id) if outcome == "finished" else None,
    )
    return _in_their_language(departure)


def _in_their_language(departure: Departure) -> Handback:
    with speaking(departure.study.speech):
        return PLATFORMS[departure.arrival.platform].hand_back(departure)


def _earned(tx: Transaction, session: Session) -> tuple[Earned, ...]:
    return tuple(
        Earned(
            KINDS[row.kind],
            from_minor(row.amount, row.currency),
            row.currency,
            row.due_at if row.due_at > row.created_at else None,
            row.state == LedgerState.HELD and not row.held_by_platform,
        )
        for row in tx.scalars(_EARNED, {"session": session.id})
    )
