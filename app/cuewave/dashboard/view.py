"""One study's real or rehearsal data, at one moment."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, select

from cuewave.conduct.lab import Lab
from cuewave.conduct.sessions import windows
from cuewave.conduct.studies.lifecycle import find_study
from cuewave.store import purge
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.store.states import REHEARSAL, Cohort
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile


@dataclass(frozen=True)
class View:
    lab: Lab
    tx: Transaction
    study: Study
    file: StudyFile
    cohorts: tuple[Cohort, ...]
    now: datetime

    @property
    def is_real(self) -> bool:
        return self.cohorts == (Cohort.REAL,)

    @property
    def deletion_is_pending(self) -> bool:
        return purge.is_pending(self.tx, self.study.id)

    @property
    def people(self) -> ColumnElement[bool]:
        return (Participant.study_id == self.study.id) & Participant.cohort.in_(self.cohorts)

    @property
    def sessions(self) -> ColumnElement[bool]:
        """Those that stand: a voided one no longer counts."""
        ours = (Session.study_id == self.study.id) & Session.cohort.in_(self.cohorts)
        return ours & Session.voided_at.is_(None)

    @property
    def under_way(self) -> ColumnElement[bool]:
        return self.sessions & windows.under_way(self.now)


@contextmanager
def open_view(lab: Lab, name: str, cohorts: tuple[Cohort, ...] | None = None) -> Iterator[View]:
    """Unless told which, of the real data, or of the rehearsal if there is nothing else to show."""
    with lab.db.read() as tx:
        study = find_study(tx, name)
        if cohorts is None:
            anyone = select(Participant.id).filter_by(study_id=study.id).limit(1)
            rehearsed = tx.scalar(anyone) and not tx.scalar(anyone.filter_by(cohort=Cohort.REAL))
            cohorts = REHEARSAL if rehearsed else (Cohort.REAL,)
        yield View(lab, tx, study, lab.file(tx, study), cohorts, lab.clock())
