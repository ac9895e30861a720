"""Servers on loopback: cuewave under gunicorn, and other people's sites in a thread."""

import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import httpx
from werkzeug.serving import WSGIRequestHandler, make_server

from cuewave.core.clock import MovableClock
from cuewave.web import child_process, server


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up after {seconds} s"
        time.sleep(0.05)
    return result


class _Quiet(WSGIRequestHandler):
    def log(self, *arguments):
        pass


@contextmanager
def serve_in_thread(app):
    site = make_server("127.0.0.1", 0, app, threaded=True, request_handler=_Quiet)
    thread = threading.Thread(target=site.serve_forever, kwargs={"poll_interval": 0.02})
    thread.start()
    try:
        yield f"http://127.0.0.1:{site.port}"
    finally:
        site.shutdown()
        thread.join()


class SharedClock(MovableClock):
    """A server that is forked from this process sees it move."""

    _EPOCH, _TICK = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)

    def __init__(self, now):
        self._ticks = multiprocessing.RawValue("q")
        self.now = now

    @property
    def now(self):
        return self._EPOCH + self._ticks.value * self._TICK

    @now.setter
    def now(self, moment):
        self._ticks.value = (moment - self._EPOCH) // self._TICK


@contextmanager
def serve(app, port=0):
    """The server of `cuewave serve`, with its gateway and scheduler. It is forked from this
    process, so it starts at once and keeps the test's clock."""

    def run():
        os.setpgid(0, 0)
        threading.Thread(target=_end_with_the_tests, daemon=True).start()
        # A process for exports would take a second to load, and go by the real time.
        child_process.enable = lambda app: None
        server.run(app, listener, 1, lambda: None)

    app.extensions["cuewave"].db.engine.dispose()
    with server.listen("127.0.0.1", port) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        process = multiprocessing.get_context("fork").Process(target=run)
        process.start()
    os.setpgid(process.pid, process.pid)
    try:
        httpx.get(f"{url}/healthz", trust_env=False, verify=False, timeout=60).raise_for_status()
        yield url
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.join()
        wait_until(lambda: not _listens(urlsplit(url).port))


def _end_with_the_tests():
    """A fork holds its parent's pipe to xdist, which would never learn that the parent had died."""
    multiprocessing.parent_process().join()
    os.killpg(0, signal.SIGKILL)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, port, **options):
    """Another program's server, from when it listens until the block ends."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command, stdout=log, stderr=log, start_new_session=True, **options
        )
        try:
            wait_until(lambda: process.poll() is not None or _listens(port))
            log.seek(0)
            assert process.poll() is None, log.read().decode()
            yield log
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def environment_for(settings, **more):
    variables = {"CUEWAVE_HOME": str(settings.home)}
    variables["CUEWAVE_DAILY_BACKUPS"] = str(settings.daily_backups)
    if settings.database_url:
        variables["CUEWAVE_DATABASE_URL"] = settings.database_url.get_secret_value()
    return variables | more


class Gunicorn:
    """Runs on the real clock. It keeps its port when it is stopped and started again."""

    def __init__(self, settings, *arguments, command="serve", **variables):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = settings.home / f"server-{self.port}.log"
        self._command = [sys.executable, "-m", "cuewave", command, "--port", str(self.port)]
        self._command += arguments
        self._variables = os.environ | environment_for(settings, **variables)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()

    def start(self, **options):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command,
                env=self._variables,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **options,
            )
        wait_until(self._answers, 180)

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", trust_env=False, verify=False).is_success
        return False

    def kill(self):
        """Like `kill -9` of the master and all of its workers."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def stop(self):
        self.process.terminate()
        self.process.wait(60)
