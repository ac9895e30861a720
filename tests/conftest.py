"""Fixtures for every test. `--postgres` runs the tests that use `lab` on a real PostgreSQL too."""

import os
import shutil
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from cuewave.conduct.lab import Lab
from cuewave.core.settings import Settings
from cuewave.store.database import Database
from cuewave.web.app import create_app
from tests.support.npm import npm as npm
from tests.support.postgres import Postgres
from tests.support.servers import SharedClock, serve

pytest.register_assert_rewrite("tests.browser.accessibility", "tests.browser.saved")
pytest_plugins = ["tests.support.warm", "tests.support.watchdog"]

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
hypothesis_settings.load_profile("seeded")

# What these test can't tell the databases apart.
_SQLITE_IS_ENOUGH = {"browser", "analysis", "parts", "platforms"}


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="also test on PostgreSQL")
    parser.addoption(
        "--save-pictures", action="store_true", help="renew the walkthrough's pictures"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite_is_enough: what it tests is not the database's work")
    config.addinivalue_line(
        "markers", "long: left to `make test-long`, as it takes 6 seconds or more"
    )


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("sqlite_is_enough"):
        return
    if "engine" in metafunc.fixturenames and metafunc.config.getoption("--postgres"):
        in_browser = "browser" in metafunc.fixturenames
        if not in_browser and metafunc.definition.nodeid.split("/")[1] not in _SQLITE_IS_ENOUGH:
            engines = ["sqlite", pytest.param("postgresql", marks=pytest.mark.long)]
            metafunc.parametrize("engine", engines, indirect=True)


@pytest.fixture(autouse=True)
def _no_settings_from_the_shell(monkeypatch):
    for name in [name for name in os.environ if name.startswith("CUEWAVE_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def engine(request):
    return getattr(request, "param", "sqlite")


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def _empty_sqlite(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "cuewave.sqlite"
    database = Database(f"sqlite:///{path}")
    database.migrate()
    database.engine.dispose()
    return path


@pytest.fixture
def settings(request, engine, tmp_path):
    """Of a new home with an empty, migrated database."""
    home = tmp_path / "home"
    home.mkdir()
    if engine == "sqlite":
        shutil.copy(request.getfixturevalue("_empty_sqlite"), home)
        yield Settings(home=home, daily_backups=False)
    else:
        with request.getfixturevalue("postgres").migrated_database() as url:
            yield Settings(home=home, database_url=url, daily_backups=False)


@pytest.fixture
def clock():
    """The server's. It stands still until a test moves it."""
    return SharedClock(datetime(2026, 3, 2, 15, 0, tzinfo=UTC))


@pytest.fixture
def lab(settings, clock):
    lab = Lab(settings, Database(settings.database()), settings.secret(), clock)
    yield lab
    lab.db.engine.dispose()


@pytest.fixture
def app(lab):
    app = create_app(lab)
    app.testing = True
    return app


@pytest.fixture
def client(app):
    return app.test_client()


@pytest.fixture
def server(lab):
    """The address of the app under gunicorn, which shares `clock`."""
    with serve(create_app(lab)) as url:
        yield url
