"""Servers on loopback: a WSGI app in a thread, or `cuewave serve` as it is really run."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress

import httpx
from werkzeug.serving import WSGIRequestHandler, make_server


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
def serve_in_thread(app, port=0, **options):
    server = make_server("127.0.0.1", port, app, threaded=True, request_handler=_Quiet, **options)
    thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02})
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()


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
