import os
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from cuewave.conduct.lab import open_lab
from cuewave.core.settings import Settings
from tests.faults.crowd import crowd_playing, stored
from tests.support.postgres import Postgres
from tests.support.servers import Gunicorn, environment_for, wait_until
from tests.support.studies import exported, live_study, prolific_link
from tests.support.visitor import Visitor

_DIES_WHILE_FINISHING = """
import os, signal, sys
from datetime import datetime
from cuewave.conduct.sessions import places
from cuewave.conduct.lab import open_lab
from cuewave.conduct.sessions.steps import next_step

recount = places.recount
def die_after_the_last_write(tx, *rest):
    recount(tx, *rest)
    tx.flush()
    os.kill(os.getpid(), signal.SIGKILL)
places.recount = die_after_the_last_write
next_step(open_lab(clock=lambda: datetime.fromisoformat(sys.argv[2])), sys.argv[1], 1)
"""


@pytest.fixture
def sqlite_lab(tmp_path):
    return open_lab(Settings(home=tmp_path))


def workers_of(server):
    pid = server.process.pid
    return [int(n) for n in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@pytest.mark.long
def test_kill_9_during_saves_loses_nothing_that_was_acknowledged(lab):
    with Gunicorn(lab.settings) as server, crowd_playing(lab, server.url) as outcome:
        server.kill()
        server.start()
    assert outcome["result"].retries


@pytest.mark.long
def test_a_restart_drains_requests_and_people_carry_on(sqlite_lab):
    with Gunicorn(sqlite_lab.settings) as server, crowd_playing(sqlite_lab, server.url):
        server.stop()
        assert server.process.returncode == 0
        server.start()
    assert "Traceback" not in server.log.read_text()


@pytest.mark.long
def test_kill_9_during_the_finishing_transaction_leaves_none_of_it(lab, client, clock):
    live_study(lab)
    person = Visitor(client, prolific_link(), go=lambda trial: True).enter()
    person.save([person.answer(trial) for trial in person.reach("robot")])
    command = [sys.executable, "-c", _DIES_WHILE_FINISHING, person.token, clock.now.isoformat()]
    died = subprocess.run(command, env=os.environ | environment_for(lab.settings))
    assert died.returncode == -signal.SIGKILL
    assert list(exported(lab, "sessions")["status"]) == ["active"]
    assert exported(lab, "payments").empty

    assert person.finish().code
    assert list(exported(lab, "payments")["kind"]) == ["base", "bonus"]
    assert len(exported(lab, "robot-trials")) == 8


@pytest.mark.long
def test_a_crash_and_restart_of_postgresql_loses_nothing(request, tmp_path):
    if not request.config.getoption("--postgres"):
        pytest.skip("needs --postgres")
    with Postgres(durable=True) as postgres, postgres.database() as url:
        lab = open_lab(Settings(home=tmp_path, database_url=url))
        with Gunicorn(lab.settings) as server, crowd_playing(lab, server.url) as outcome:
            postgres.stop("immediate")
            assert httpx.get(f"{server.url}/healthz", timeout=30).status_code == 503
            lab.db.engine.dispose()
            postgres.start()
    assert outcome["result"].retries


@pytest.mark.long
def test_a_file_locked_by_another_program_delays_saves_and_loses_none(sqlite_lab):
    path = sqlite_lab.db.engine.url.database
    with (
        Gunicorn(sqlite_lab.settings) as server,
        crowd_playing(sqlite_lab, server.url) as outcome,
        closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as other_program,
    ):
        other_program.execute("BEGIN IMMEDIATE")
        wait_until(lambda: "database is locked" in server.log.read_text())
    assert outcome["result"].retries


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limits")
def test_a_full_disk_acknowledges_nothing_until_there_is_room_again(sqlite_lab):
    def allow_files_up_to(size):
        for worker in workers:
            resource.prlimit(worker, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with Gunicorn(sqlite_lab.settings) as server:
        wait_until(lambda: len(workers_of(server)) == 2)
        workers = workers_of(server)
        with crowd_playing(sqlite_lab, server.url) as outcome:
            # The log still has room, and the database's files have none.
            allow_files_up_to(4000)
            wait_until(lambda: "disk" in server.log.read_text())
            time.sleep(0.3)
            when_full = stored(sqlite_lab)
            time.sleep(0.5)
            assert stored(sqlite_lab) == when_full
            allow_files_up_to(resource.RLIM_INFINITY)
    assert outcome["result"].retries
