"""The statement that issues trials, and the two of a save. Each serves any number of rows, and its
text never changes, so that neither SQLAlchemy nor the database prepares it again."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from operator import itemgetter
from typing import Any

import orjson
from sqlalchemy import (
    JSON,
    ColumnClause,
    ColumnElement,
    Connection,
    DateTime,
    Executable,
    Row,
    Table,
    Text,
    bindparam,
    cast,
    column,
    func,
    select,
    true,
)
from sqlalchemy.dialects import postgresql

from cuewave.store.base import Base, UtcDateTime
from cuewave.store.people import Participant
from cuewave.store.sessions import IssuedTrial, Session, StoredResponse

Found = Row[*tuple[Any, ...]]

# Tables, as the columns of mapped classes cost a comparison each at every execution.
_PEOPLE, _SESSIONS, _TRIALS, _RESPONSES = (
    Base.metadata.tables[kind.__tablename__]
    for kind in (Participant, Session, IssuedTrial, StoredResponse)
)
_OF_A_SESSION = [
    Session.__mapper__.columns[name].label(name)
    for name in (
        *("id", "token", "study_id", "participant_id", "version", "wave", "sitting", "plan", "tab"),
        *("status", "started_at", "deadline_at", "last_seen_at", "consented_at", "voided_at"),
        "quota_used",
    )
]
_OF_A_TRIAL = _TRIALS.c["seq", "part", "step", "kind", "export", "show", "key", "issued_at"]


def find_trials(
    connection: Connection, bounds: Mapping[str, tuple[int, int]], *, only_free: bool
) -> dict[str, list[Found]]:
    """For each token that is known, its session beside each of its trials from the first number to
    the last, or beside none. `only_free` locks the people, and leaves out any that are locked."""
    found: dict[str, list[Found]] = {}
    query = _finding(connection.dialect.name, only_free)
    for row in connection.execute(query, {"bounds": bounds}).all():
        found.setdefault(row.token, []).append(row)
    return found


@cache
def _finding(dialect: str, only_free: bool) -> Executable:
    wanted = func.json_each(bindparam("bounds", type_=JSON))
    each = wanted.table_valued("key", column("value", JSON)).alias("wanted")
    is_wanted = _SESSIONS.c.token == each.c.key
    in_bounds = _TRIALS.c.seq.between(each.c.value[0].as_integer(), each.c.value[1].as_integer())
    if dialect == "sqlite":
        query = select(*_OF_A_SESSION, *_OF_A_TRIAL).select_from(each).join(_SESSIONS, is_wanted)
        return query.outerjoin(_TRIALS, (_TRIALS.c.session_id == _SESSIONS.c.id) & in_bounds)
    # With an OFFSET, PostgreSQL looks each one up. It would guess at 100 tokens, and might scan.
    sessions = select(*_OF_A_SESSION).where(is_wanted).correlate(each).offset(0)
    if only_free:
        sessions = sessions.join_from(_SESSIONS, _PEOPLE)
        sessions = sessions.with_for_update(key_share=True, of=_PEOPLE, skip_locked=True)
    session = sessions.lateral()
    trials = select(*_OF_A_TRIAL).where(_TRIALS.c.session_id == session.c.id, in_bounds)
    trial = trials.correlate(each, session).offset(0).lateral()
    return select(session, trial).select_from(each).join(session, true()).outerjoin(trial, true())


def insert_trials(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    _insert(connection, _TRIALS, rows, only_new=False)


def insert_responses(connection: Connection, rows: Sequence[dict[str, Any]]) -> int:
    """Passes over those whose trial has one already. Gives how many it stored."""
    return _insert(connection, _RESPONSES, rows, only_new=True)


def _insert(
    connection: Connection, table: Table, rows: Sequence[dict[str, Any]], *, only_new: bool
) -> int:
    """A column at a time, as SQLAlchemy would spend longer on each row than the database does."""
    is_sqlite, names, columns = connection.dialect.name == "sqlite", table.c.keys(), []
    for name, kind in _types(table):
        values: Iterable[Any] = map(itemgetter(name), rows)
        if kind is JSON:
            # As text, since PostgreSQL would refuse to unpack a NUL that it is willing to store.
            values = map(bytes.decode, map(orjson.dumps, values))
        elif kind is UtcDateTime and is_sqlite:
            values = _moments_as_text(list(values))
        columns.append(values)
    each = list(zip(*columns, strict=True))
    if is_sqlite:
        return connection.exec_driver_sql(_insert_each(table, only_new), each).rowcount
    packed = [dict(zip(names, row, strict=True)) for row in each]
    return connection.execute(_insert_all(table, only_new), {"packed": packed}).rowcount


@cache
def _types(table: Table) -> list[tuple[str, type]]:
    return [(each.name, type(each.type)) for each in table.c]


def _moments_as_text(moments: list[datetime]) -> list[str]:
    """As SQLAlchemy writes them. Often a whole batch has the same one."""
    same = moments.count(moments[0])
    distinct, times = (moments[:1], same) if same == len(moments) else (moments, 1)
    return [each.astimezone(UTC).isoformat(" ", "microseconds")[:-6] for each in distinct] * times


@cache
def _insert_each(table: Table, only_new: bool) -> str:
    names, places = ", ".join(f'"{each.name}"' for each in table.c), ", ".join("?" * len(table.c))
    insert = f"INSERT INTO {table.name} ({names}) VALUES ({places})"
    return f"{insert} ON CONFLICT DO NOTHING" if only_new else insert


@cache
def _insert_all(table: Table, only_new: bool) -> Executable:
    """With a statement for each row, psycopg took a third of a save's time."""
    fields: list[ColumnClause[Any]] = []
    values: list[ColumnElement[Any]] = []
    for each in table.c:
        if isinstance(each.type, UtcDateTime):
            fields.append(column(each.name, DateTime(timezone=True)))
            values.append(func.timezone("UTC", column(each.name)))
        else:
            fields.append(column(each.name, Text() if isinstance(each.type, JSON) else each.type))
            values.append(cast(column(each.name), each.type))
    unpacked = func.json_to_recordset(bindparam("packed", type_=JSON)).table_valued(*fields)
    rows = select(*values).select_from(unpacked.render_derived(with_types=True))
    insert = postgresql.insert(table).from_select(table.c.keys(), rows)
    insert = insert.on_conflict_do_nothing() if only_new else insert
    return insert.execution_options(preserve_rowcount=True)
