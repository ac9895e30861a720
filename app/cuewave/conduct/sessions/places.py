"""Capacity and counterbalancing. A place is held by whoever has consented and is playing day 0, and
kept by whoever is included."""

from collections import Counter
from datetime import datetime, timedelta
from random import Random
from typing import Literal

from sqlalchemy import delete, func, select

from cuewave.conduct.sessions.locks import lock_study
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import IS_ACTIVE, Session
from cuewave.store.states import Cohort, StudyState
from cuewave.store.studies import CellCount, Study
from cuewave.study.model import StudyFile


def places_taken(
    tx: Transaction,
    study: Study,
    file: StudyFile,
    cohort: Cohort,
    now: datetime,
    *,
    with_unconsented: bool = False,
) -> Counter[str]:
    kept = select(CellCount.cell, CellCount.kept).filter_by(study_id=study.id, cohort=cohort)
    held = (
        select(Participant.cell, func.count())
        .select_from(Session)
        .join(Participant)
        .where(
            Session.study_id == study.id,
            Session.cohort == cohort,
            IS_ACTIVE,
            Session.last_seen_at > now - timedelta(minutes=file.recruitment.idle_minutes),
            Session.wave == 1,
            ~Participant.excluded,
        )
        .group_by(Participant.cell)
    )
    if not with_unconsented:
        held = held.where(Session.consented_at.is_not(None))
    taken: Counter[str] = Counter()
    for cell, count in tx.execute(kept.union_all(held)):
        taken[cell] += count
    return taken


def is_full(tx: Transaction, study: Study, file: StudyFile, now: datetime) -> bool:
    capacity = file.recruitment.capacity
    return (
        capacity is not None and places_taken(tx, study, file, Cohort.REAL, now).total() >= capacity
    )


def why_no_newcomers(
    tx: Transaction, study: Study, file: StudyFile, now: datetime
) -> Literal["not-running", "paused", "full"] | None:
    if study.state != StudyState.LIVE:
        return "paused" if study.state == StudyState.PAUSED else "not-running"
    return "full" if is_full(tx, study, file, now) else None


def least_filled_cell(
    tx: Transaction, study: Study, file: StudyFile, cohort: Cohort, now: datetime, random: Random
) -> str:
    """Those who are still reading the consent form count, or a crowd would all get one cell."""
    taken: Counter[str] = Counter()
    if file.counterbalance:
        taken = places_taken(tx, study, file, cohort, now, with_unconsented=True)
    fewest = min(taken[cell] for cell in file.cells)
    return random.choice([cell for cell in file.cells if taken[cell] == fewest])


def recount(tx: Transaction, study_id: int, cohort: Cohort) -> None:
    """Counts afresh rather than adding one, so that the figures can't drift."""
    lock_study(tx, study_id)
    included = select(Participant.cell, func.count()).where(Participant.included)
    kept = tx.execute(included.filter_by(study_id=study_id, cohort=cohort).group_by("cell")).all()
    tx.execute(delete(CellCount).filter_by(study_id=study_id, cohort=cohort))
    tx.add_all(CellCount(study_id=study_id, cohort=cohort, cell=c, kept=n) for c, n in kept)
