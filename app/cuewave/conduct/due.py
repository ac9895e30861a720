"""Who can start a follow-up now. Invitations, allow-lists and paste lists all rest on this."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import and_, select

from cuewave.conduct.windows import Window, window_of
from cuewave.store.database import Transaction
from cuewave.store.people import REAL, Extension, Identity, Participant
from cuewave.store.sessions import Session
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile


@dataclass(frozen=True)
class Due:
    identity_id: int
    platform: str
    platform_id: str
    email: str | None
    link_key: str | None
    wave: int
    window: Window | None
    """None for day 0, which has no dates."""
    round: int = 0
    """How often this wave was voided for them."""
    started: bool = False


_WHO = (Identity.id, Identity.platform, Identity.platform_id, Identity.email, Identity.link_key)


def people_due(
    tx: Transaction, study: Study, file: StudyFile, now: datetime, identity_id: int | None = None
) -> list[Due]:
    """Those whose window is open, who have not ended that visit and may be written to."""
    if study.state not in ("live", "paused"):
        return []
    reachable = [Identity.study_id == study.id, Identity.opted_out_at.is_(None)]
    if identity_id is not None:
        reachable.append(Identity.id == identity_id)
    due = []
    if study.state == "live":
        listed = select(*_WHO).where(*reachable, Identity.participant_id.is_(None))
        due += [Due(*who, wave=1, window=None) for who in tx.execute(listed)]  # type: ignore[misc]

    for position, wave in enumerate(file.waves[1:], 2):
        opened_by = now - timedelta(days=wave.day)
        still_open = Participant.anchor_at > opened_by - timedelta(hours=wave.window_hours)
        query = (
            select(*_WHO, Participant.anchor_at, Extension.closes_at)
            .add_columns(Session.status, Session.voided_at)
            .select_from(Participant)
            .join(Identity)
            .outerjoin(
                Extension,
                and_(Extension.participant_id == Participant.id, Extension.wave == position),
            )
            .outerjoin(
                Session, and_(Session.participant_id == Participant.id, Session.wave == position)
            )
            .where(*reachable, Participant.study_id == study.id, Participant.cohort == REAL)
            .where(~Participant.excluded, Participant.withdrawn_at.is_(None))
            .where(Participant.anchor_at <= opened_by, still_open | (Extension.closes_at > now))
            .order_by(Participant.anchor_at, Session.id)
        )
        sittings = defaultdict(list)
        for *person, status, voided_at in tx.execute(query):
            sittings[tuple(person)].append("voided" if voided_at else status)
        for (*who, anchor_at, extended_to), statuses in sittings.items():
            if statuses[-1] in (None, "voided", "active"):
                window = window_of(position, wave, anchor_at, extended_to)
                voids, started = statuses.count("voided"), statuses[-1] == "active"
                due.append(Due(*who, wave=position, window=window, round=voids, started=started))  # type: ignore[misc]
    return due
