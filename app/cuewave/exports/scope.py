"""Which of a study's people and sessions an export covers, within one snapshot."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, SQLColumnExpression, Text, cast, select

from cuewave.conduct.sessions.standing import SESSION_INCLUDED, SESSION_LEFT_OUT
from cuewave.conduct.sessions.windows import in_time
from cuewave.parts.columns import Column
from cuewave.store.database import Transaction
from cuewave.store.people import Participant
from cuewave.store.sessions import Session
from cuewave.store.states import REHEARSAL, Cohort, SessionStatus
from cuewave.store.studies import Study
from cuewave.study.model import StudyFile

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]


@dataclass(frozen=True)
class Selection:
    rehearsal: bool = False
    """Pilots and simulated people instead of real ones."""
    day: int | None = None
    included_only: bool = False
    """Only included people, and their included sessions."""

    def __str__(self) -> str:
        day = "" if self.day is None else f", day {self.day}"
        return ", rehearsal" * self.rehearsal + day + ", included only" * self.included_only

    @property
    def cohorts(self) -> tuple[Cohort, ...]:
        return REHEARSAL if self.rehearsal else (Cohort.REAL,)


@dataclass(frozen=True)
class Contents:
    columns: Sequence[Column]
    chunks: Iterable[Sequence[Sequence[Any]]]
    """Rows, a bounded number at a time, with text already guarded against spreadsheets."""


@dataclass(frozen=True)
class Scope:
    tx: Transaction
    study: Study
    file: StudyFile
    selection: Selection
    now: datetime

    def of_people(self) -> list[ColumnElement[bool]]:
        conditions = [
            Participant.study_id == self.study.id,
            Participant.cohort.in_(self.selection.cohorts),
            ~Participant.data_deleted,
        ]
        if self.selection.included_only:
            conditions.append(Participant.included.expression)
        return conditions

    def sessions(self, *columns: Any) -> AnySelect:
        """Its rows suit `standing`. They come in the order of every export."""
        conditions = self.of_people()
        if self.selection.day is not None:
            conditions.append(Session.day == self.selection.day)
        if self.selection.included_only:
            conditions.append(SESSION_INCLUDED)
        return (
            select(Session.id, Participant.subject, Session.wave, Session.day, Session.sitting)
            .add_columns(SESSION_LEFT_OUT.label("left_out"), Session.status, *columns)
            .select_from(Session)
            .join(Participant, Participant.id == Session.participant_id)
            .where(*conditions)
            .order_by(bytewise(Participant.subject), Session.wave, Session.id)
        )

    def batches(self, query: AnySelect) -> Iterator[Sequence[AnyRow]]:
        yield from self.tx.connection().execute(query.execution_options(yield_per=250)).partitions()


def bytewise(text: SQLColumnExpression[str]) -> ColumnElement[str]:
    """Sorts as SQLite does, whatever the language of a PostgreSQL database."""
    return cast(text, Text().with_variant(Text(collation="C"), "postgresql"))


def standing(session: AnyRow, *, part_dropped: bool = False) -> tuple[int, int, int, int]:
    excluded = int(session.left_out or part_dropped)
    return session.day, session.sitting, excluded, int(session.status == SessionStatus.FINISHED)


def status_of(session: Session | AnyRow, now: datetime) -> str:
    if session.voided_at:
        return "voided"
    expired = session.status == SessionStatus.ACTIVE and not in_time(session, now)
    return "expired" if expired else session.status
