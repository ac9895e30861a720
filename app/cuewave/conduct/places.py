"""Capacity and counterbalancing. A place is held by whoever is playing day 0, and kept by whoever
finishes it and is included."""

from collections import Counter
from datetime import datetime, timedelta
from random import Random

from sqlalchemy import delete, func, select

from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.store.studies import CellCount, Study
from cuewave.study.model import StudyFile


def places_taken(
    tx: Transaction, study: Study, file: StudyFile, cohort: str, now: datetime
) -> Counter[str]:
    kept = select(CellCount.cell, CellCount.kept).filter_by(study_id=study.id, cohort=cohort)
    held = (
        select(Participant.cell, func.count())
        .select_from(Session)
        .join(Participant)
        .where(
            Session.study_id == study.id,
            Session.cohort == cohort,
            Session.status == "active",
            Session.last_seen_at > now - timedelta(minutes=file.recruitment.idle_minutes),
            Session.wave == 1,
            Session.voided_at.is_(None),
        )
        .group_by(Participant.cell)
    )
    taken: Counter[str] = Counter()
    for cell, count in tx.execute(kept.union_all(held)):
        taken[cell] += count
    return taken


def least_filled(file: StudyFile, taken: Counter[str], random: Random) -> str:
    fewest = min(taken[cell] for cell in file.cells)
    return random.choice([cell for cell in file.cells if taken[cell] == fewest])


def recount(tx: Transaction, study_id: int, cohort: str) -> None:
    """Counts afresh rather than adding one, so that the figures can't drift."""
    tx.execute(select(Study.id).filter_by(id=study_id).with_for_update(key_share=True))
    lost_day_0 = select(Session.participant_id).filter_by(
        study_id=study_id, cohort=cohort, status="finished", dropped=True, wave=1, voided_at=None
    )
    kept = tx.execute(
        select(Participant.cell, func.count())
        .filter_by(study_id=study_id, cohort=cohort, excluded=False, data_deleted=False)
        .where(Participant.anchor_at.is_not(None), Participant.id.not_in(lost_day_0))
        .group_by(Participant.cell)
    ).all()
    tx.execute(delete(CellCount).filter_by(study_id=study_id, cohort=cohort))
    tx.add_all(CellCount(study_id=study_id, cohort=cohort, cell=c, kept=n) for c, n in kept)
