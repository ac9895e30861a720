"""One study's real or rehearsal data, at one moment."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement

from cuewave.conduct.lab import Lab
from cuewave.store.database import Transaction
from cuewave.store.people import REAL, Participant
from cuewave.store.sessions import Session
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile


@dataclass(frozen=True)
class View:
    lab: Lab
    tx: Transaction
    study: Study
    file: StudyFile
    cohorts: tuple[str, ...]
    now: datetime

    @property
    def is_real(self) -> bool:
        return self.cohorts == (REAL,)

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
        return self.sessions & (Session.status == "active") & (Session.deadline_at >= self.now)


def view_of(lab: Lab, tx: Transaction, study: Study, cohorts: tuple[str, ...]) -> View:
    return View(lab, tx, study, lab.file(tx, study), cohorts, lab.clock())
