"""SQLite adds a constraint by replacing the table. A release's database loses nothing by that."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import inspect

from cuewave.core.settings import sqlite_url
from cuewave.store.database import Database
from cuewave.store.migrating import upgrade
from tests.released.test_upgrade import ARCHIVES, Release

_MIGRATES = """
import os, signal, sys
from sqlalchemy import event
from cuewave.store.database import Database

database = Database(sys.argv[1])

@event.listens_for(database.engine, "after_cursor_execute")
def die(connection, cursor, statement, *rest):
    if statement.strip() in sys.argv[2:]:
        os.kill(os.getpid(), signal.SIGKILL)

print(flush=True)
input()
database.migrate("0009")
"""


@pytest.fixture(scope="module")
def unconstrained(tmp_path_factory):
    path = Release(ARCHIVES[0], tmp_path_factory.mktemp("release")).folder / "cuewave.sqlite"
    migrate(path, "0008")
    # As if the latest rows had been deleted, and the lab had added something of its own.
    run(path, "UPDATE sqlite_sequence SET seq = seq + 100")
    run(path, "CREATE VIEW finishers AS SELECT id FROM sessions WHERE status = 'finished'")
    return path


@pytest.fixture
def path(unconstrained, tmp_path):
    return shutil.copy(unconstrained, tmp_path / "cuewave.sqlite")


def migrate(path, revision):
    database = Database(sqlite_url(path))
    database.migrate(revision)
    database.engine.dispose()


def run(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def contents(path, like):
    """Every row, in the order stored, and all that the tables declare but their CHECKs."""
    old, new = (Database(sqlite_url(each)).engine for each in (like, path))
    found = {"counters": sorted(run(path, "SELECT * FROM sqlite_sequence"))}
    found["view"] = run(path, "SELECT * FROM finishers ORDER BY id")
    found["never reuse ids"] = sorted(
        run(path, "SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'")
    )
    tables = inspect(new)
    for table in set(tables.get_table_names()) - {"alembic_version"}:
        names = [column["name"] for column in inspect(old).get_columns(table)]
        # quote() tells 1 from 1.0 and '1', and NULL from 'null'.
        values = ", ".join(f'quote("{name}")' for name in names)
        found[table, "rows"] = run(path, f"SELECT {values} FROM {table} ORDER BY rowid")
        found[table, "columns"] = run(path, f"PRAGMA table_info({table})")[: len(names)]
        for read in (tables.get_indexes, tables.get_unique_constraints, tables.get_foreign_keys):
            found[table, read.__name__] = sorted(read(table), key=lambda each: each["name"])
    old.dispose()
    new.dispose()
    return found


def start(path, *last_statement):
    command = [sys.executable, "-c", _MIGRATES, sqlite_url(path), *last_statement]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    process.stdout.readline()
    return process


def test_every_row_key_index_and_counter_is_kept(unconstrained, path):
    before = contents(path, unconstrained)
    assert all(before[table, "rows"] for table in ("responses", "verdicts", "ledger", "batches"))
    migrate(path, "0009")
    assert contents(path, unconstrained) == before
    assert run(path, "PRAGMA foreign_key_check") == []
    assert run(path, "PRAGMA integrity_check") == [("ok",)]


def test_a_process_killed_with_a_table_dropped_has_changed_nothing(unconstrained, path):
    before = contents(path, unconstrained)
    process = start(path, "DROP TABLE sessions")
    process.communicate("\n")
    assert process.returncode == -signal.SIGKILL
    assert run(path, "SELECT * FROM alembic_version") == [("0008",)]
    assert contents(path, unconstrained) == before
    migrate(path, "0009")
    assert contents(path, unconstrained) == before


@pytest.mark.long
def test_processes_that_start_together_replace_the_tables_once(unconstrained, path):
    before = contents(path, unconstrained)
    processes = [start(path) for _ in range(3)]
    for process in processes:
        print(file=process.stdin, flush=True)
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert contents(path, unconstrained) == before


def test_no_table_is_dropped_while_deletions_would_cascade(path):
    database = Database(sqlite_url(path))
    with pytest.raises(RuntimeError, match="foreign keys"), database.writing() as connection:
        upgrade(connection, "0009")
