"""What a server prepares once in its life, thousands of tests would each prepare again.

Nothing here holds any of a test's data. Commands and `Gunicorn` run without it.
"""

import gc
import os
import sys

import pytest
from argon2 import PasswordHasher
from flask import Flask
from jinja2 import FileSystemBytecodeCache
from sqlalchemy.util import LRUCache
from werkzeug.routing import Rule

from cuewave.operations import accounts
from cuewave.store import database, migrating, schema

USUAL_HASHER = accounts._hasher
"""Slow by design, so tests get a quick one."""
USUAL_UPGRADE = migrating.upgrade
_dumps = {}


def pytest_configure():
    # Container images often forbid it, and then every process compiles cuewave from its source.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    # As the `cuewave` command does.
    gc.set_threshold(20_000)


class _CompiledStatements:
    """SQLAlchemy's keys begin with the engine's own dialect object, and these with its name."""

    def __init__(self):
        self._compiled = LRUCache(3000)

    def get(self, key):
        return self._compiled.get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        self._compiled[key[0].name, *key[1:]] = compiled


class _Route(Rule):
    """Compiles the function that builds its address when that is first wanted."""

    def _compile_builder(self, append_unknown=True):
        compile_it, builder = super()._compile_builder, None

        def build(rule, /, **values):
            nonlocal builder
            builder = builder or compile_it(append_unknown)
            return builder(rule, **values)

        return build


def _upgrade(connection, revision):
    """The migrations run on the first blank SQLite file, and later ones get a copy of the result.
    Each new home begins with such a file, as does each backup of PostgreSQL."""
    run = connection.exec_driver_sql
    revision = schema.LATEST if revision == "head" else revision
    if connection.dialect.name != "sqlite" or run("SELECT count(*) FROM sqlite_master").scalar():
        USUAL_UPGRADE(connection, revision)
    elif revision in _dumps:
        for statement in _dumps[revision]:
            run(statement)
    else:
        USUAL_UPGRADE(connection, revision)
        _begin, *statements, _commit = connection.connection.dbapi_connection.iterdump()
        _dumps[revision] = statements


@pytest.fixture(scope="session", autouse=True)
def _warm(tmp_path_factory):
    statements, create_engine = _CompiledStatements(), database._create_engine

    def engine(*arguments):
        new = create_engine(*arguments)
        new.update_execution_options(compiled_cache=statements)
        return new

    class Templates(Flask.jinja_environment):
        def __init__(self, app, **options):
            super().__init__(app, bytecode_cache=templates, **options)

    # In files, so that what a forked server compiles is kept too.
    templates = FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "_create_engine", engine)
        patch.setattr(migrating, "upgrade", _upgrade)
        patch.setattr(Flask, "jinja_environment", Templates)
        patch.setattr(Flask, "url_rule_class", _Route)
        patch.setattr(accounts, "_hasher", PasswordHasher(1, memory_cost=8, parallelism=1))
        # The collector need not look through the libraries again and again.
        gc.freeze()
        yield
