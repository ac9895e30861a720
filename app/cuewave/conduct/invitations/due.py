"""Who can start a wave now. Invitations, allow-lists and paste lists all rest on this."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, select

from cuewave.conduct.identities import took_part_in
from cuewave.conduct.sessions.earlier_studies import admitted
from cuewave.conduct.sessions.places import Places
from cuewave.conduct.sessions.windows import Window, is_open, window_of
from cuewave.platforms.direct import Direct
from cuewave.store.database import Transaction
from cuewave.store.people import Extension, Identity, Participant
from cuewave.store.sessions import Session
from cuewave.store.states import Cohort, SessionStatus, StudyState
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile, Wave


@dataclass(frozen=True)
class Due:
    identity_id: int
    platform: str
    platform_id: str
    email: str | None
    link_key: str | None
    wave: int
    window: Window | None = None
    """None for day 0, which has no dates."""
    round: int = 0
    """How often this wave was voided for them."""
    started: bool = False


_WHO = (Identity.id, Identity.platform, Identity.platform_id, Identity.email, Identity.link_key)


def people_due(
    tx: Transaction,
    study: Study,
    file: StudyFile,
    now: datetime,
    *,
    wave: int | None = None,
    identity_id: int | None = None,
) -> list[Due]:
    """Those whose window is open, who have not ended that wave and may be written to."""
    if study.state not in (StudyState.LIVE, StudyState.PAUSED):
        return []
    reachable = (Identity.study_id == study.id) & Identity.opted_out_at.is_(None)
    if identity_id is not None:
        reachable &= Identity.id == identity_id
    due = _newcomers(tx, study, file, now, reachable) if wave in (None, 1) else []
    enrolled = reachable & (Participant.study_id == study.id) & (Participant.cohort == Cohort.REAL)
    for position in [wave] if wave else range(1, len(file.waves) + 1):
        due += _returners(tx, position, file.wave(position), now, enrolled)
    return due


def _newcomers(
    tx: Transaction, study: Study, file: StudyFile, now: datetime, reachable: ColumnElement[bool]
) -> list[Due]:
    """People with an unused personal link, unless it would only turn them away."""
    query = select(*_WHO).where(reachable, Identity.participant_id.is_(None))
    if others := file.recruitment.not_after:
        query = query.where(Identity.match.not_in(took_part_in(others, Direct.name)))
    if file.recruitment.only_after:
        query = query.where(Identity.match.in_(admitted(file, Direct.name)))
    due = [Due(*row, wave=1) for row in tx.execute(query.order_by(Identity.id))]
    return [] if due and Places(tx, study, file, now).why_no_newcomers() else due


def _returners(
    tx: Transaction, position: int, wave: Wave, now: datetime, enrolled: ColumnElement[bool]
) -> Iterator[Due]:
    query = (
        select(*_WHO, Participant.anchor_at, Extension.closes_at, Session.status, Session.voided_at)
        .select_from(Participant)
        .join(Identity)
        .outerjoin(
            Extension, (Extension.participant_id == Participant.id) & (Extension.wave == position)
        )
        .outerjoin(Session, (Session.participant_id == Participant.id) & (Session.wave == position))
        .where(enrolled, ~Participant.excluded, Participant.withdrawn_at.is_(None))
        .order_by(Participant.anchor_at, Session.id)
    )
    if position == 1:
        query = query.where(Session.voided_at.is_not(None) | (Session.sitting > 1))
    else:
        query = query.where(Participant.included, is_open(position, wave, now))
    sittings = defaultdict(list)
    for row in tx.execute(query):
        sittings[row.id].append(row)
    for rows in sittings.values():
        last = rows[-1]
        started = position > 1 and last.status == SessionStatus.ACTIVE and not last.voided_at
        if last.status is None or last.voided_at or started:
            window = None
            if position > 1:
                window = window_of(position, wave, last.anchor_at, last.closes_at)
            voids = sum(bool(row.voided_at) for row in rows)
            who = (last.id, last.platform, last.platform_id, last.email, last.link_key)
            yield Due(*who, position, window, voids, started)
