"""What the last page says. The completion code is made here and nowhere else."""

from dataclasses import dataclass
from datetime import datetime
from typing import cast

from sqlalchemy import select

from cuewave.conduct import codes
from cuewave.conduct.entrance import Link
from cuewave.conduct.identities import arrival_of, identity_of
from cuewave.conduct.lab import Lab
from cuewave.conduct.ledger import KINDS
from cuewave.conduct.windows import Window, follow_up_windows
from cuewave.money import format_minor
from cuewave.platforms.base import Departure, Handback, Outcome
from cuewave.platforms.links import PLATFORMS
from cuewave.store.database import Transaction
from cuewave.store.payments import LedgerRow
from cuewave.store.people import REAL
from cuewave.store.sessions import Session
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile


@dataclass(frozen=True)
class Earned:
    label: str
    amount: str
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
    next_visit: Window | None = None
    deadline: datetime | None = None
    rehearsal: bool = False
    withdrawn: bool = False
    data_deleted: bool = False
    deletion_unconfirmed: bool = False
    can_withdraw: bool = False


def unsuitable_ending(link: Link) -> Ending:
    wave = link.file.wave(link.wave or 1)
    code = codes.shared_code(link.study, wave, "unsuitable")
    departure = Departure("unsuitable", link.file, wave, link.arrival, code)
    return Ending("unsuitable", handback=PLATFORMS[link.arrival.platform].hand_back(departure))


def session_ending(lab: Lab, tx: Transaction, session: Session) -> Ending:
    """An excluded person's is the same as anyone's."""
    study = tx.get_one(Study, session.study_id)
    file, person = lab.file(tx, study), session.participant
    name = "expired" if session.status == "active" else session.status
    if session.voided_at:
        name = "voided"
    invited_back = name in ("finished", "expired") and not person.withdrawn_at
    later = follow_up_windows(tx, file, person) if invited_back and study.state != "closed" else []
    now = lab.clock()
    return Ending(
        name,
        study.name,
        file,
        handback=_handback(lab, tx, study, session) if name not in ("expired", "voided") else None,
        earned=_earned(tx, session),
        next_visit=next((w for w in later if w.wave > session.wave and w.closes_at > now), None),
        deadline=session.deadline_at,
        rehearsal=session.cohort != REAL,
        withdrawn=person.withdrawn_at is not None,
        data_deleted=person.data_deleted,
        deletion_unconfirmed=person.deletion_unconfirmed,
        can_withdraw=not person.data_deleted and (name != "declined" or session.wave > 1),
    )


def _handback(lab: Lab, tx: Transaction, study: Study, session: Session) -> Handback | None:
    identity = identity_of(tx, session.participant)
    if identity is None:
        return None
    # A correction to a code or return address applies at once, even to sessions under way. Only a
    # draft can have lost the wave since.
    file = lab.file(tx, study)
    if session.wave > len(file.waves):
        file = lab.version(tx, study.id, session.version)
    wave, outcome = file.wave(session.wave), cast(Outcome, session.status)
    departure = Departure(
        outcome,
        file,
        wave,
        arrival_of(identity, session),
        codes.shared_code(study, wave, outcome),
        codes.own_code(study, session.id) if outcome == "finished" else None,
    )
    return PLATFORMS[identity.platform].hand_back(departure)


def _earned(tx: Transaction, session: Session) -> tuple[Earned, ...]:
    query = select(LedgerRow).filter_by(session_id=session.id).order_by(LedgerRow.id)
    return tuple(
        Earned(
            KINDS[row.kind],
            format_minor(row.amount, row.currency),
            row.due_at if row.due_at > row.created_at else None,
            row.state == "held",
        )
        for row in tx.scalars(query.where(LedgerRow.state != "written-off"))
    )
