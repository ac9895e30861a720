import re
import subprocess
import sys
from datetime import datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Enum, MetaData, inspect, select, text
from sqlalchemy.exc import IntegrityError

from cuewave.errors import Refusal
from cuewave.store.database import Database
from cuewave.store.migrating import alembic_config
from cuewave.store.schema import metadata
from tests.support.warm import USUAL_UPGRADE

REVISIONS = [
    each.revision for each in ScriptDirectory.from_config(alembic_config()).walk_revisions()
]
_SAMPLES = {
    int: 1,
    str: "é",
    bool: True,
    float: 0.1,
    bytes: b"\0",
    datetime: datetime.fromisoformat("2026-01-02"),
}
CLOSED_COLUMNS = [c for t in metadata.sorted_tables for c in t.c if isinstance(c.type, Enum)]
_STARTS_ON_CUE = """
import sys
from cuewave.conduct.lab import open_lab
from cuewave.core.settings import Settings
print(flush=True)
input()
print(open_lab(Settings(home=sys.argv[1], database_url=sys.argv[2])).secret)
"""


@pytest.fixture(autouse=True)
def _every_migration_runs(monkeypatch):
    monkeypatch.setattr("cuewave.store.migrating.upgrade", USUAL_UPGRADE)


@pytest.fixture
def blank_url(request, engine, tmp_path):
    if engine == "sqlite":
        yield f"sqlite:///{tmp_path / 'blank.sqlite'}"
    else:
        with request.getfixturevalue("postgres").database() as url:
            yield url


def test_the_migrations_produce_exactly_the_models_schema(blank_url):
    database = Database(blank_url)
    database.migrate()
    with database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, metadata) == []
        made = MetaData()
        made.reflect(connection)
    for table in metadata.sorted_tables:
        assert (
            made.tables[table.name].primary_key.columns.keys() == table.primary_key.columns.keys()
        )


def a_row_in_every_table(database):
    old, shaped = MetaData(), {str(column): column.type.enums[-1] for column in CLOSED_COLUMNS}
    shaped["identities.submissions"] = {"1": {"id": "é", "details": {}}}
    # It is counted again on the way, and the one person is excluded.
    shaped["cell_counts.kept"] = 0
    # So is this: an entry costs 128, and an event as much and the bytes of its detail.
    shaped["sessions.entry_bytes"] = 2 * 128 + len(_SAMPLES[str].encode())
    with database.writing() as connection:
        old.reflect(connection, only=lambda name, _: name != "alembic_version")
        rows = {
            table: {
                column.name: shaped.get(str(column), _SAMPLES.get(column.type.python_type, ["é"]))
                for column in table.c
            }
            for table in old.sorted_tables
        }
        for table, row in rows.items():
            connection.execute(table.insert(), row)
    return rows


def read_again(database, rows):
    with database.reading() as connection:
        return {table: dict(connection.execute(select(table)).mappings().one()) for table in rows}


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_populated_database_of_each_schema_version_upgrades_whole(blank_url, revision):
    database = Database(blank_url)
    database.migrate(revision)
    rows = a_row_in_every_table(database)
    database.migrate()
    assert read_again(database, rows) == rows


def test_an_upgrade_counts_what_sessions_hold_and_the_clicks_that_were_turned_away(blank_url):
    database = Database(blank_url)
    database.migrate("0011")
    rows = {table.name: (table, row) for table, row in a_row_in_every_table(database).items()}
    (events, event), (entries, entry) = rows["events"], rows["entries"]
    click = event | {"session_id": None, "kind": "turned-away"}
    with database.writing() as connection:
        reasons = enumerate(["full", "paused", "full"], 2)
        connection.execute(events.insert(), [click | {"id": n, "detail": r} for n, r in reasons])
        connection.execute(entries.insert(), entry | {"number": 2, "data": ["é" * 498]})
        connection.execute(rows["responses"][0].update().values(data=["x" * 2996]))
    database.migrate()
    with database.reading() as connection:
        clicks = connection.execute(text("SELECT reason, clicks FROM turned_away")).all()
        assert sorted(clicks) == [("full", 2), ("paused", 1)]
        assert connection.scalars(select(events.c.id)).all() == [1]
        assert (
            connection.scalar(text("SELECT entry_bytes FROM sessions")) == 128 + 130 + 1000 + 3000
        )


def test_the_migrations_allow_exactly_the_members_of_the_models_enums(blank_url):
    database = Database(blank_url)
    database.migrate()
    made = {
        check["name"]: set(re.findall("'([^']*)'", check["sqltext"]))
        for checks in inspect(database.engine).get_multi_check_constraints().values()
        for check in checks
    }
    assert made == {f"ck_{c.table.name}_{c.name}": set(c.type.enums) for c in CLOSED_COLUMNS}


def test_the_database_takes_every_member_of_a_closed_set_and_nothing_else(blank_url):
    database = Database(blank_url)
    database.migrate()
    a_row_in_every_table(database)
    assert len(CLOSED_COLUMNS) > 20
    for column in CLOSED_COLUMNS:
        change = text(f"UPDATE {column.table.name} SET {column.name} = :value")
        with database.writing() as connection:
            for member in column.type.enum_class:
                connection.execute(change, {"value": member.value})
                assert connection.scalar(select(column)) is member
        for wrong in ("", "other", member.swapcase()):
            refused = pytest.raises(IntegrityError, match=f"ck_{column.table.name}_{column.name}")
            with refused, database.writing() as connection:
                connection.execute(change, {"value": wrong})


def test_a_value_that_no_release_stored_is_named_and_nothing_changes(blank_url):
    database = Database(blank_url)
    database.migrate("0008")
    rows = a_row_in_every_table(database)
    with database.writing() as connection:
        connection.execute(text("UPDATE ledger SET state = 'Paid'"))
    before = read_again(database, rows)
    with pytest.raises(Refusal, match=r"ledger.state holds 'Paid'.*owed, held, batched, paid"):
        database.migrate()
    assert read_again(database, rows) == before


def test_deleting_still_cascades_in_the_process_that_migrated(blank_url):
    database = Database(blank_url)
    database.migrate("0008")
    a_row_in_every_table(database)
    database.migrate()
    with database.writing() as connection:
        connection.execute(text("DELETE FROM participants"))
        assert connection.scalar(text("SELECT count(*) FROM responses")) == 0
        assert connection.execute(text("SELECT participant_id FROM ledger")).all() == [(None,)]


@pytest.mark.long
def test_processes_that_start_together_migrate_once_and_share_one_secret(blank_url, tmp_path):
    command = [sys.executable, "-c", _STARTS_ON_CUE, tmp_path / "home", blank_url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    secrets = {process.communicate()[0] for process in processes}
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert len(secrets) == 1
    assert len(secrets.pop()) > 32


def test_a_database_from_a_newer_release_is_left_alone(lab):
    with lab.db.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Refusal, match="newer cuewave"):
        lab.db.migrate()


def test_sqlite_commits_durably(tmp_path):
    with Database(f"sqlite:///{tmp_path / 'x.sqlite'}").engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
