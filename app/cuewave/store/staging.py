"""An import's rows: written in small transactions where no study shows them, and published in one.

Each person is staged as a stand-in with the sessions that are new or changed. A changed session is
a whole copy, which takes the old one's place.
"""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import (
    ColumnDefault,
    Connection,
    Integer,
    bindparam,
    delete,
    func,
    insert,
    select,
    text,
    update,
)
from sqlalchemy.orm import aliased, class_mapper

from cuewave.core.clock import Clock
from cuewave.parts.base import Answer, Json
from cuewave.store import leftovers
from cuewave.store.base import Base
from cuewave.store.batches import turn
from cuewave.store.database import Database, Transaction
from cuewave.store.people import Import, Participant
from cuewave.store.sessions import IssuedTrial, PartRun, Session, StoredResponse, Verdict
from cuewave.store.states import Cohort
from cuewave.store.waiting import OUTAGES

_DERIVED = ("anchor_at", "included", "excluded", "reasons", "waves_met", "group")


class Overtaken(Exception):
    """What was staged no longer fits the study, or has been cleared away."""


@dataclass
class StagedSession:
    """None of its objects is stored. `session` has an id if it replaces that one."""

    session: Session
    runs: dict[str, PartRun] = field(default_factory=dict)
    verdicts: Sequence[Verdict] = ()
    answers: dict[str, Sequence[Answer]] = field(default_factory=dict)
    """Of the parts that it gains."""
    rows_kept: int = 0
    """How many trials the session that it replaces has."""


class StagedPerson(NamedTuple):
    person: Participant
    sessions: Sequence[StagedSession]

    @property
    def size(self) -> int:
        """In trials, with an allowance for each session's other rows."""
        return sum(40 + s.rows_kept + sum(map(len, s.answers.values())) for s in self.sessions)


@dataclass
class Stage:
    db: Database
    clock: Clock
    study_id: int
    key: str
    sessions: int = 0

    def add(self, people: Sequence[StagedPerson]) -> None:
        """In one transaction."""
        ours = {"study_id": None, "import_key": self.key, "override_reason": None}
        stand_ins = [_row(each.person) | ours for each in people]
        with turn(self.db) as tx:
            connection = tx.connection()
            alive = update(Import).filter_by(key=self.key).values(seen_at=self.clock())
            if not connection.execute(alive).rowcount:
                raise Overtaken
            ids = _insert(connection, Participant, stand_ins, "subject")
            owned = [
                (staged, {"participant_id": person_id, "token": secrets.token_urlsafe(24)})
                for each, person_id in zip(people, ids, strict=True)
                for staged in each.sessions
            ]
            rows = [_row(staged.session) | own | {"study_id": None} for staged, own in owned]
            ids = _insert(connection, Session, rows, "token")
            _fill(connection, dict(zip(ids, (staged for staged, _ in owned), strict=True)))
        self.sessions += len(ids)

    def publish(self, tx: Transaction) -> None:
        """The caller holds the study's lock. It moves rows of people and sessions, but no trial."""
        run = tx.connection().execute
        if not run(delete(Import).filter_by(key=self.key)).rowcount:
            raise Overtaken
        stand_in, known, staged = aliased(Participant), aliased(Participant), aliased(Session)

        def is_staged(person: Any) -> Any:
            return person.study_id.is_(None) & (person.import_key == self.key)

        def is_known_as(person: Any, other: Any) -> Any:
            in_study = (person.study_id == self.study_id) & (person.cohort == Cohort.REAL)
            return in_study & (other.cohort == Cohort.REAL) & (person.subject == other.subject)

        known_id = select(known.id).where(is_known_as(known, stand_in)).correlate(stand_in)
        old = aliased(Session)
        same_wave = select(old.id).where(old.wave == staged.wave).correlate(staged, stand_in)
        same_wave = same_wave.where(old.participant_id == known_id.scalar_subquery())
        replaced = select(same_wave.scalar_subquery()).select_from(stand_in)
        replaced = replaced.join(staged, staged.participant_id == stand_in.id)
        leftovers.set_aside(tx, Session.id.in_(replaced.where(is_staged(stand_in))), self.clock())

        derived = {name: getattr(stand_in, name) for name in _DERIVED}
        theirs = (is_staged(stand_in), is_known_as(Participant, stand_in))
        run(update(Participant).where(*theirs).values(derived))
        owner = func.coalesce(known_id.scalar_subquery(), stand_in.id)
        theirs = (is_staged(stand_in), Session.participant_id == stand_in.id)
        moved = update(Session).where(*theirs).values(study_id=self.study_id, participant_id=owner)
        if run(moved).rowcount != self.sessions:
            # A backup from the middle of this import has been restored under it.
            raise Overtaken
        has_sessions = select(Session.id).filter_by(participant_id=Participant.id).exists()
        new = update(Participant).where(is_staged(Participant), has_sessions)
        run(new.values(study_id=self.study_id, import_key=None))


@contextmanager
def staging(db: Database, clock: Clock, study_id: int) -> Iterator[Stage]:
    """Whatever is not published by the end is deleted, by the scheduler if this process dies."""
    stage = Stage(db, clock, study_id, secrets.token_hex(8))
    with db.write() as tx:
        tx.add(Import(key=stage.key, study_id=study_id, seen_at=clock()))
    try:
        yield stage
    finally:
        with suppress(*OUTAGES):
            with db.write() as tx:
                tx.execute(delete(Import).filter_by(key=stage.key))
            leftovers.clear(db, clock())


def _row(unstored: Base) -> Json:
    """What the ORM would insert for it, without any id."""
    row = {}
    for name, column in class_mapper(type(unstored)).columns.items():
        value, default = vars(unstored).get(name), column.default
        if value is None and isinstance(default, ColumnDefault):
            value = default.arg(None) if default.is_callable else default.arg
        row[column.name] = value
    row.pop("id", None)
    return row


def _insert(connection: Connection, model: type[Base], rows: list[Json], unique: str) -> list[int]:
    table = Base.metadata.tables[model.__tablename__]
    made = connection.execute(insert(table).returning(table.c[unique], table.c.id), rows)
    ids = {row[0]: row.id for row in made}
    return [ids[row[unique]] for row in rows]


def _fill(connection: Connection, sessions: dict[int, StagedSession]) -> None:
    runs, verdicts, copies, spans, responses = [], [], [], [], []
    for session_id, staged in sessions.items():
        own, seq = {"session_id": session_id}, staged.rows_kept + 1
        runs += [_row(run) | own for run in staged.runs.values()]
        verdicts += [_row(verdict) | own for verdict in staged.verdicts]
        if staged.rows_kept:
            copies.append({"old": staged.session.id, "new": session_id})
        for part, answers in staged.answers.items():
            step = seq
            for trial, alike in groupby(answers, attrgetter("trial")):
                first, export = seq, trial.table
                responses += [
                    (session_id, number, part, export, orjson.dumps(answer.rows).decode())
                    for number, answer in enumerate(alike, first)
                ]
                seq = responses[-1][1] + 1
                span = {"new": session_id, "first": first, "last": seq - 1, "of_step": step}
                spans.append(span | {"of_part": part, "of_kind": trial.kind, "of_export": export})
    for statement, rows in (
        (insert(Base.metadata.tables["part_runs"]), runs),
        (insert(Base.metadata.tables["verdicts"]), verdicts),
        (_copy_of(IssuedTrial), copies),
        (_copy_of(StoredResponse), copies),
        (_UNSHOWN_TRIALS, spans),
    ):
        if rows:
            connection.execute(statement, rows)
    _insert_responses(connection, responses)


def _copy_of(model: type[Base]) -> Any:
    table = Base.metadata.tables[model.__tablename__]
    new = bindparam("new", type_=Integer)
    columns = [new if column.name == "session_id" else column for column in table.c]
    source = select(*columns).where(table.c.session_id == bindparam("old")).order_by(table.c.seq)
    return insert(table).from_select(table.c.keys(), source)


# The database counts them out several times faster than it could be handed them.
_UNSHOWN_TRIALS = text(
    "INSERT INTO trials (session_id, seq, part, step, kind, export, show, key, progress)"
    " WITH RECURSIVE numbers (seq) AS"
    " (SELECT CAST(:first AS integer) UNION ALL SELECT seq + 1 FROM numbers WHERE seq < :last)"
    " SELECT :new, seq, :of_part, :of_step, :of_kind, :of_export, '{}', '{}', 0 FROM numbers"
)


def _insert_responses(connection: Connection, rows: Sequence[tuple[Any, ...]]) -> None:
    """Straight to the driver, as SQLAlchemy would spend longer on each row than the database."""
    columns = 'responses (session_id, seq, part, export, "rows", tab, data)'
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"INSERT INTO {columns} VALUES (?, ?, ?, ?, ?, 1, '{{}}')", rows)
        return
    driver: Any = connection.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(f"COPY {columns} FROM STDIN") as copy:
        for row in rows:
            copy.write_row((*row, 1, "{}"))
