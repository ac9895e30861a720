"""Backups that happen by themselves."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import sys
import threading
from contextlib import closing
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from subprocess import PIPE, Popen

import pytest
from sqlalchemy import select

from cuewave.conduct.lab import Lab, open_lab
from cuewave.core.settings import Settings
from cuewave.errors import Refusal
from cuewave.operations import backup_process, backups
from cuewave.operations.backup_process import back_up_in_child
from cuewave.operations.backups import backup_state, keep_up
from cuewave.operations.restoring import restore
from cuewave.store import backup, backup_folder, migrating, schema
from cuewave.store.access import AuditEntry
from cuewave.store.database import Database
from cuewave.web.app import create_app
from tests.dashboard.cast import STUDY
from tests.support.fieldwork import at_once
from tests.support.servers import serve, wait_until
from tests.support.studies import live_study
from tests.web.admin.researcher import Researcher


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "disk").mkdir()
    return tmp_path / "disk"


@pytest.fixture
def settings(settings, folder):
    return settings.model_copy(update={"daily_backups": True, "backup_folder": folder})


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    def back_up(database, secret, path, spare):
        db = Database(database)
        db.know_secret(secret)
        try:
            backup.back_up(db, path, spare)
        finally:
            db.engine.dispose()

    monkeypatch.setattr(backups, "back_up_in_child", back_up)


@pytest.fixture
def days(lab, monkeypatch):
    """Lets so many pass, with backups whose content does not matter."""
    monkeypatch.setattr(backups, "back_up_in_child", lambda *given: given[2].write_text("whole"))

    def go_by(count, each=1):
        for _ in range(count):
            lab.clock.advance(days=each)
            keep_up(lab)

    return go_by


def files(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != ".cuewave-backups")


def replica(lab, **changes):
    return replace(lab, settings=lab.settings.model_copy(update=changes))


@pytest.mark.long
def test_a_server_makes_one_by_itself(lab, folder, monkeypatch):
    monkeypatch.setattr(backups, "back_up_in_child", back_up_in_child)
    live_study(lab)
    with serve(create_app(lab)):
        good = wait_until(lambda: backup_state(lab).last_good)
    assert files(folder) == [good.path.name]
    assert good.path.stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(good.path)) as file:
        assert file.execute("SELECT name FROM studies").fetchall() == [("study",)]


def test_its_process_has_the_lowest_priority_and_ends_with_the_server(folder):
    command = [sys.executable, "-m", backup_process.__name__]
    with socket.create_server(("127.0.0.1", 0)) as silent, Popen(command, stdin=PIPE) as child:
        database = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/silent"
        child.stdin.write(f"{json.dumps([database, '', str(folder / 'new'), 0])}\n".encode())
        child.stdin.flush()
        wait_until(lambda: os.getpriority(os.PRIO_PROCESS, child.pid) == 19)
        child.stdin.close()
        assert child.wait(30) == 1


def test_of_several_workers_one_makes_each_days(lab, folder):
    for hours, count in ((0, 1), (23, 1), (1, 2)):
        lab.clock.advance(hours=hours)
        at_once(*[lambda: keep_up(lab)] * 3)
        assert len(files(folder)) == count
    assert backup_state(lab).problem is None


def test_a_replica_with_its_own_folder_trusts_the_other_while_that_runs(lab, tmp_path, days):
    if lab.db.is_sqlite:
        pytest.skip("only PostgreSQL is shared between machines")
    other = replica(lab, home=tmp_path / "other", backup_folder=None)
    days(1)
    for _ in range(3):
        lab.clock.advance(minutes=40)
        keep_up(other)
        keep_up(lab)
    assert files(other.settings.backups) == []
    assert str(lab.settings.backups) in backup_state(other).last_good.elsewhere
    lab.clock.advance(hours=2)
    keep_up(other)
    assert len(files(other.settings.backups)) == 1


def test_none_is_made_where_they_are_turned_off(lab, folder):
    keep_up(replica(lab, daily_backups=False))
    assert not any(folder.iterdir())


def test_thinning_keeps_a_week_and_then_one_a_week_and_no_other_file(lab, folder, days):
    tag = backup.server_tag(lab.db)
    strangers = ["mine.sqlite", "automatic-20200101-000000-abcd-00000001.sqlite"]
    strangers.append(f"automatic-20200101-000000-abcd-{tag}.sqlite")
    for name in strangers:
        (folder / name).write_text("not listed")
        os.utime(folder / name, (0, 0))
    days(45)
    good = backup_state(lab).good
    ages = [(lab.clock() - each.made_at).days for each in good]
    assert ages == [0, 1, 2, 3, 4, 5, 6, 10, 17, 24, 31]
    assert files(folder) == sorted(strangers + [each.path.name for each in good])


@pytest.mark.parametrize("jump", [4000, -4000])
def test_a_clock_that_jumps_neither_thins_backups_nor_stops_them(lab, folder, days, jump):
    days(5)
    before = files(folder)
    days(1, each=jump)
    days(1, each=-jump)
    assert set(before) < set(files(folder))
    assert backup_state(lab).last_good.made_at == lab.clock()
    assert backup_state(lab).problem is None


def test_the_last_good_one_outlives_any_run_of_failures(lab, folder, days, monkeypatch):
    days(10)
    *newer, oldest = backup_state(lab).good
    for each in newer:
        each.path.unlink()
    monkeypatch.setattr(backups, "back_up_in_child", lambda *given: 1 / 0)
    days(3, each=30)
    state = backup_state(lab)
    assert (state.last_good, state.stale, files(folder)) == (oldest, True, [oldest.path.name])


@pytest.mark.parametrize(("empty", "said"), [(False, "is missing"), (True, "may not be mounted")])
def test_a_disk_that_is_not_there_is_shown_and_retried(lab, app, folder, days, empty, said):
    live_study(lab)
    days(1)
    away = folder.rename(folder.with_name("away"))
    if empty:
        folder.mkdir()
    days(1)
    assert not any(folder.glob("*"))
    admin, owner = Researcher(app), Researcher(app, "owner", ["study"])
    assert said in admin.read("/admin/backups")
    assert "The daily backup has been failing" in owner.read(STUDY)
    assert str(folder) not in owner.read(STUDY)
    away.replace(folder)
    keep_up(lab)
    assert (len(files(folder)), backup_state(lab).problem) == (2, None)
    assert "backup" not in owner.read(STUDY)


def test_a_folder_that_hangs_holds_up_no_page(lab, days, monkeypatch):
    days(1)
    over = threading.Event()
    monkeypatch.setattr(backup_folder, "_PATIENCE_S", 0.05)
    monkeypatch.setattr(backup_folder, "is_in", lambda *given: over.wait(60))
    assert "does not answer" in backup_state(lab).problem
    over.set()


def test_a_copy_that_fails_its_check_is_not_kept(lab, folder, monkeypatch):
    name = "_from_sqlite" if lab.db.is_sqlite else "_from_postgresql"
    copy = getattr(backup, name)

    def copy_badly(db, draft, pace):
        copy(db, draft, pace)
        with draft.open("r+b") as file:
            file.seek(4096 * 5)
            file.write(b"\xff" * 4096)

    monkeypatch.setattr(backup, name, copy_badly)
    keep_up(lab)
    assert "failed its check" in backup_state(lab).problem
    assert (files(folder), backup_state(lab).last_good) == ([], None)


@pytest.mark.parametrize("moment", ["fault_in", "back_up"], ids=["in the copy", "after it"])
def test_kill_9_leaves_no_half_backup_and_the_next_clears_up(lab, folder, moment):
    def die_after_it():
        step = getattr(backup, moment)
        setattr(backup, moment, lambda *given: (step(*given), signal.raise_signal(signal.SIGKILL)))
        keep_up(lab)

    lab.db.engine.dispose()
    process = get_context("fork").Process(target=die_after_it)
    process.start()
    process.join(60)
    assert process.exitcode == -signal.SIGKILL
    assert files(folder)
    assert not any(map(backup.fault_in, folder.glob("*.sqlite")))
    assert backup_state(lab).last_good is None
    good = wait_until(lambda: keep_up(lab) or backup_state(lab).last_good)
    assert files(folder) == [good.path.name]


@pytest.mark.parametrize("free_mb", [[900], [5000, 900]], ids=["at the start", "on the way"])
def test_it_leaves_room_on_the_databases_disk(lab, folder, monkeypatch, free_mb):
    usage, free = shutil.disk_usage(folder)._replace(total=10**11), iter(free_mb)
    if not lab.db.is_sqlite and folder.stat().st_dev != Path("/").stat().st_dev:
        pytest.skip("the temporary folder is on another disk than PostgreSQL usually is")
    monkeypatch.setattr(backup, "_STEPS_BETWEEN_LOOKS", 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=next(free, 900) * 1e6))
    keep_up(lab)
    assert "1,000 MB must stay free for the database" in backup_state(lab).problem
    assert files(folder) == []


@pytest.mark.usefixtures("days")
def test_the_dashboard_says_when_there_is_none_or_it_is_old_or_gone(lab, app):
    live_study(lab)
    admin = Researcher(app)
    read = admin.read
    assert "There is no good backup" in read("/admin/backups")
    assert "no recent backup" in read(STUDY)
    keep_up(lab)
    assert "The last good backup was made" in read("/admin/backups")
    assert "backup" not in read(STUDY)
    lab.clock.advance(hours=37)
    admin.sign_in(admin.email)
    assert "The last good backup is from 2 March 2026" in read("/admin/backups")
    assert "no recent backup" in read(STUDY)
    keep_up(lab)
    backup_state(lab).last_good.path.write_text("cut")
    assert "has gone" in read("/admin/backups")


def test_only_an_administrator_downloads_one_and_that_is_on_the_record(lab, app, folder):
    live_study(lab)
    keep_up(lab)
    (folder / "another.sqlite").write_text("another server's")
    path = backup_state(lab).last_good.path
    admin, owner = Researcher(app).client, Researcher(app, "owner", ["study"]).client
    assert owner.get(f"/admin/backups/{path.name}").status_code == 403
    assert owner.get("/admin/backups").status_code == 403
    assert admin.get("/admin/backups/another.sqlite").status_code == 404
    with admin.get(f"/admin/backups/{path.name}") as response:
        assert response.data == path.read_bytes()
    with lab.db.read() as tx:
        (entry,) = tx.scalars(select(AuditEntry).filter_by(action="downloaded a backup"))
        assert (entry.detail, "@" in entry.actor) == (path.name, True)


def test_a_browser_is_shown_why_a_deleted_one_does_not_download(lab, app, folder):
    keep_up(lab)
    path, admin = backup_state(lab).last_good.path, Researcher(app).client
    # With a `download` attribute, a browser would show no error page.
    assert f'<a href="/admin/backups/{path.name}">' in admin.get("/admin/backups").text
    path.unlink()
    assert "thinned out or deleted" in admin.get(f"/admin/backups/{path.name}").text


def test_after_a_restore_a_server_lists_its_own_backups_and_no_others(lab, folder, tmp_path):
    for _ in range(2):
        lab.clock.advance(days=1)
        keep_up(lab)
    good = backup_state(lab).good
    restore(lab, good[1].path, replace=True)
    assert backup_state(lab).good == good

    settings = Settings(home=tmp_path / "trial", backup_folder=folder, secret_key=lab.secret)
    trial = open_lab(settings, lab.clock)
    restore(trial, good[0].path)
    assert backup_state(trial).good == []

    keep_up(trial)
    own = backup_state(trial).good
    trial.db.engine.dispose()
    Path(trial.db.engine.url.database).unlink()
    rebuilt = open_lab(settings, lab.clock)
    restore(rebuilt, own[0].path)
    assert backup_state(rebuilt).good == own


@pytest.fixture
def old(request, engine, folder, tmp_path, clock):
    """A lab whose database is that of the first release."""
    settings = Settings(home=tmp_path / "old", backup_folder=folder)
    if engine == "postgresql":
        making = request.getfixturevalue("postgres").database()
        settings = Settings(**dict(settings) | {"database_url": making.__enter__()})
        request.addfinalizer(lambda: making.__exit__(None, None, None))
    lab = Lab(settings, Database(settings.database()), settings.secret(), clock)
    lab.db.migrate("0001")
    yield lab
    lab.db.engine.dispose()


def test_an_upgrade_waits_for_a_good_backup_and_leaves_just_one(old, folder, monkeypatch):
    folder.rmdir()
    with pytest.raises(Refusal, match=r"not upgraded.*is missing"):
        open_lab(old.settings, old.clock)
    with old.db.reading() as connection:
        assert schema.revision_of(connection) == "0001"
    folder.mkdir()
    with monkeypatch.context() as patch:
        upgrade = migrating.upgrade
        patch.setattr(migrating, "upgrade", lambda c, to: upgrade(c, to) if to == "0001" else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            open_lab(old.settings, old.clock)
    assert files(folder) == []
    good = backup_state(open_lab(old.settings, old.clock)).last_good
    assert files(folder) == [good.path.name]
    with closing(sqlite3.connect(good.path)) as file:
        assert file.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
