"""Who can start a visit now. Invitations, allow-lists and paste lists all rest on this."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Row, select
from sqlalchemy.orm import aliased

from cuewave.conduct.sessions.places import why_no_newcomers
from cuewave.conduct.sessions.windows import Window, window_of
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
    """Those whose window is open, who have not ended that visit and may be written to."""
    if study.state not in ("live", "paused"):
        return []
    reachable = (Identity.study_id == study.id) & Identity.opted_out_at.is_(None)
    if identity_id is not None:
        reachable &= Identity.id == identity_id
    due = _newcomers(tx, study, file, now, reachable) if wave in (None, 1) else []
    for position in [wave] if wave else range(1, len(file.waves) + 1):
        due += _returners(tx, study, file, now, reachable, position)
    return due


def _due(row: Row[*tuple[Any, ...]], wave: int) -> Due:
    return Due(row.id, row.platform, row.platform_id, row.email, row.link_key, wave)


def _newcomers(
    tx: Transaction, study: Study, file: StudyFile, now: datetime, reachable: ColumnElement[bool]
) -> list[Due]:
    """People with an unused personal link, unless it would only turn them away."""
    query = select(*_WHO).where(reachable, Identity.participant_id.is_(None))
    if others := file.recruitment.not_after:
        elsewhere = aliased(Identity)
        took_part = (
            select(elsewhere.match)
            .join(Session, Session.participant_id == elsewhere.participant_id)
            .join(Study, Study.id == elsewhere.study_id)
            .where(Study.name.in_(others), Session.consented_at.is_not(None))
            .where(elsewhere.link_key.is_not(None))
        )
        query = query.where(Identity.match.not_in(took_part))
    due = [_due(row, 1) for row in tx.execute(query.order_by(Identity.id))]
    return [] if due and why_no_newcomers(tx, study, file, now) else due


def _returners(
    tx: Transaction,
    study: Study,
    file: StudyFile,
    now: datetime,
    reachable: ColumnElement[bool],
    position: int,
) -> Iterator[Due]:
    wave = file.wave(position)
    query = (
        select(*_WHO, Participant.anchor_at, Extension.closes_at, Session.status, Session.voided_at)
        .select_from(Participant)
        .join(Identity)
        .outerjoin(
            Extension, (Extension.participant_id == Participant.id) & (Extension.wave == position)
        )
        .outerjoin(Session, (Session.participant_id == Participant.id) & (Session.wave == position))
        .where(reachable, Participant.study_id == study.id, Participant.cohort == REAL)
        .where(~Participant.excluded, Participant.withdrawn_at.is_(None))
        .order_by(Participant.anchor_at, Session.id)
    )
    if position == 1:
        query = query.where(Session.voided_at.is_not(None) | (Session.sitting > 1))
    else:
        opened_by = now - timedelta(days=wave.day)
        still_open = Participant.anchor_at > opened_by - timedelta(hours=wave.window_hours)
        query = query.where(
            Participant.included,
            Participant.anchor_at <= opened_by,
            still_open | (Extension.closes_at > now),
        )
    sittings = defaultdict(list)
    for row in tx.execute(query):
        sittings[row.id].append(row)
    for rows in sittings.values():
        last = rows[-1]
        started = position > 1 and last.status == "active" and not last.voided_at
        if last.status is None or last.voided_at or started:
            window = None
            if position > 1:
                window = window_of(position, wave, last.anchor_at, last.closes_at)
            voids = sum(bool(row.voided_at) for row in rows)
            yield replace(_due(last, position), window=window, round=voids, started=started)
