"""Transactions on SQLite or PostgreSQL. Nothing outside this package asks which it is."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import orjson
from sqlalchemy import Connection, Engine, make_url, orm
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from cuewave.errors import Refusal
from cuewave.store import gate, schema, sqlite_engine, waiting
from cuewave.store.base import Base
from cuewave.store.health import Health
from cuewave.store.waiting import OUTAGES, Limits, RowLocked, Unavailable
from cuewave.store.write_turn import WriteTurn

Transaction = orm.Session

_MIGRATION_LOCK = 0x63756577
_POOL_WAIT_S = 0.5
_MOST_COURTESY_S = 0.05
_SET_IDLE_MS = "SET LOCAL idle_in_transaction_session_timeout ="


class Database:
    def __init__(self, url: str) -> None:
        self.usual_limits = waiting.LONG
        """For work that has chosen none. A server makes them a participant's."""
        self.engine = _create_engine(url, self.limits)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self._turn = WriteTurn(str(self.engine.url.database))
        self.health = Health(self)

    def limits(self) -> Limits:
        return waiting.chosen.get() or self.usual_limits

    def migrate(self, revision: str = "head", first: Callable[[str], object] | None = None) -> None:
        """Safe when several processes start together: the others wait, then find nothing to do.
        `first` is given the revision of an older database, before anything in it changes."""
        with self.opening():
            with self.reading() as connection:
                if schema.revision_of(connection) == schema.LATEST:
                    return
            with waiting.long_work(alone=True), self._changing_tables() as connection:
                from cuewave.store.migrating import upgrade  # Slow to load.

                if first and (old := schema.revision_of(connection)) and old < schema.LATEST:
                    first(old)
                upgrade(connection, revision)

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Around a command's first use of it, where a failure most likely means a wrong setting."""
        try:
            yield
        except DatabaseError as error:
            cause = str(error.orig).strip().splitlines()[0]
            raise Refusal(
                f"The database at {self.engine.url} can't be opened ({cause}): check that it is "
                "running and writable, and that CUEWAVE_DATABASE_URL is right."
            ) from error

    @contextmanager
    def _changing_tables(self) -> Iterator[Connection]:
        """SQLite changes a table by dropping it for a copy, which with foreign keys on would delete
        every row that refers to it. So no migration may count on a cascade."""
        with self.turn_to_write(), self._connect() as connection, connection.begin():
            # Closed afterwards, so that nothing else is handed a connection without foreign keys.
            connection.detach()
            if self.is_sqlite:
                connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Commits durably on leaving. SQLite has one writer at a time. PostgreSQL has many, so
        lock the row that a decision rests on: the participant first, then the study."""
        with self.saving() as connection:
            gate.guard(connection)
            yield connection

    @contextmanager
    def saving(self) -> Iterator[Connection]:
        """`writing` for saves, which clean their own text and are spared the gate's look."""
        try:
            with self.turn_to_write(), self._connect() as connection, connection.begin():
                if self.is_sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                elif (limits := self.limits()).idle_writing_s != limits.idle_reading_s:
                    connection.exec_driver_sql(f"{_SET_IDLE_MS} {limits.idle_writing_s * 1000:.0f}")
                yield connection
        except RowLocked:
            from cuewave.store.postgresql_engine import end_stalled_writers

            end_stalled_writers(self.engine)
            raise
        except OUTAGES:
            self.health.doubt()
            raise

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent snapshot, which keeps no writer waiting."""
        with self._connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self.writing() as connection, orm.Session(connection) as transaction:
            yield transaction
            transaction.flush()
            transaction.expunge_all()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.reading() as connection, orm.Session(connection) as transaction:
            yield transaction

    def know_secret(self, secret: str | None) -> None:
        """With it, the gate also recognises the IDs of people who were erased."""
        self.engine.update_execution_options(secret=secret)

    def insert_new(self, table: type[Base]) -> postgresql.Insert | sqlite.Insert:
        """An INSERT that passes over rows whose key is already there."""
        insert = sqlite.insert if self.is_sqlite else postgresql.insert
        return insert(Base.metadata.tables[table.__tablename__]).on_conflict_do_nothing()

    def turn_to_write(self) -> AbstractContextManager[None]:
        return self._turn(self.limits().lock_s) if self.is_sqlite else nullcontext()

    def keeps_others_waiting(self, *, with_shared_rows: bool) -> bool:
        """Asked within a write that could be committed now, or go on. On PostgreSQL only one that
        has locked rows which others need is in anyone's way."""
        return self._turn.is_wanted() if self.is_sqlite else with_shared_rows

    def let_others_write(self) -> None:
        """Between two writes, as whoever lets go of SQLite's lock is the likeliest to get it next.
        A queue that never empties is joined in the end."""
        deadline = time.monotonic() + _MOST_COURTESY_S
        while self.is_sqlite and self._turn.is_wanted() and time.monotonic() < deadline:
            time.sleep(0.001)

    def _connect(self) -> Connection:
        deadline = time.monotonic() + self.limits().lock_s
        while True:
            try:
                return self.engine.connect()
            except PoolTimeout:
                if time.monotonic() >= deadline:
                    raise Unavailable("every connection to the database is in use") from None


def _create_engine(text: str, limits: Callable[[], Limits]) -> Engine:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    shared: dict[str, Any] = {
        "json_serializer": lambda value: orjson.dumps(value).decode(),
        "json_deserializer": orjson.loads,
        # A failed statement's parameters can hold a platform ID, and errors are logged.
        "hide_parameters": True,
        "pool_size": 8,
        "max_overflow": 16,
        "pool_timeout": _POOL_WAIT_S,
    }
    if url and url.get_backend_name() in ("postgresql", "postgres"):
        from cuewave.store import postgresql_engine  # Its driver is slow to load.

        return postgresql_engine.create(url, limits, **shared)
    if url and url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return sqlite_engine.create(url, limits, **shared)
    raise Refusal(
        "CUEWAVE_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME or "
        "sqlite:///FILE; leave it unset to use SQLite in CUEWAVE_HOME."
    )
