"""A throwaway PostgreSQL server on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psycopg

from cuewave.store.database import Database
from tests.support.servers import free_port


def postgres_folder():
    on_path = shutil.which("initdb")
    packaged = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = packaged[-1] if packaged else on_path and Path(on_path)
    return found and found.parent


class Postgres:
    def __init__(self, durable=False):
        self.durable = durable
        self._numbers = count()
        self._has_template = False

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="cuewave-postgres-"))
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        self.port = free_port()
        self._run("initdb", "-D", "data", "-U", "cuewave", "-A", "trust", "-E", "UTF8", "--no-sync")
        version = int((self.folder / "data/PG_VERSION").read_text())
        # Until version 15 this was the only way, and for a small database it is the quicker.
        self._strategy = "STRATEGY FILE_COPY" if version >= 15 else ""
        self.start()
        return self

    def __exit__(self, *error):
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [postgres_folder() / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c max_connections=200"
        options += "" if self.durable else " -c fsync=off"
        self._run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", mode)

    @contextmanager
    def suspended(self):
        """Every process of it, as when its machine is paused. Its sockets stay open."""
        first = int((self.folder / "data/postmaster.pid").read_text().split()[0])
        os.kill(first, signal.SIGSTOP)
        stopped = [first]
        try:
            listed = subprocess.run(["pgrep", "-P", str(first)], capture_output=True, check=True)
            for child in map(int, listed.stdout.split()):
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGSTOP)
                    stopped.append(child)
            yield
        finally:
            for process in stopped:
                with suppress(ProcessLookupError):
                    os.kill(process, signal.SIGCONT)

    def url(self, name):
        return f"postgresql://cuewave@127.0.0.1:{self.port}/{name}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    @contextmanager
    def database(self, template="template1"):
        name = f"test_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template} {self._strategy}")
        yield self.url(name)
        self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def migrated_database(self):
        if not self._has_template:
            self.execute("CREATE DATABASE migrated")
            template = Database(self.url("migrated"))
            template.migrate()
            template.engine.dispose()
            self._has_template = True
        return self.database("migrated")
