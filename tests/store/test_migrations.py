import subprocess
import sys
from datetime import datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import MetaData, select

from cuewave.errors import Refusal
from cuewave.store.database import Database
from cuewave.store.migrating import alembic_config
from cuewave.store.schema import metadata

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
_STARTS_ON_CUE = """
import sys
from cuewave.conduct.lab import open_lab
from cuewave.core.settings import Settings
print(flush=True)
input()
print(open_lab(Settings(home=sys.argv[1], database_url=sys.argv[2])).secret)
"""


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


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_populated_database_of_each_schema_version_upgrades_whole(blank_url, revision):
    database, old = Database(blank_url), MetaData()
    database.migrate(revision)
    with database.writing() as connection:
        old.reflect(connection, only=lambda name, _: name != "alembic_version")
        rows = {
            table: {column.name: _SAMPLES.get(column.type.python_type, ["é"]) for column in table.c}
            for table in old.sorted_tables
        }
        for table, row in rows.items():
            connection.execute(table.insert(), row)
    database.migrate()
    with database.reading() as connection:
        assert {
            table: dict(connection.execute(select(table)).mappings().one()) for table in rows
        } == rows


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
