import json
import multiprocessing
import os
import socket
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from flask import Response

from cuewave.conduct.lab import open_lab
from cuewave.core.settings import Settings
from cuewave.web import gateway, participant, worker
from cuewave.web.app import create_app
from tests.faults.crowd import crowd_playing
from tests.support.servers import Gunicorn, serve, wait_until
from tests.support.studies import live_study, prolific_link
from tests.support.visitor import Visitor

SAVE = b"POST /play/save HTTP/1.1\r\nHost: x\r\n"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    lab = open_lab(Settings(home=tmp_path_factory.mktemp("home"), database_url=None))
    with Gunicorn(lab.settings) as server:
        yield lab, server


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=30)


@pytest.mark.long
def test_idle_and_half_sent_requests_starve_nobody(running):
    lab, server = running
    with ExitStack() as stack:
        for beginning in (b"", SAVE, SAVE + b"Content-Length: 500\r\n\r\n{") * 70:
            stack.enter_context(connect(server)).sendall(beginning)
        with crowd_playing(lab, server.url) as outcome:
            pass
    assert outcome["result"].retries == 0


@pytest.mark.parametrize("path", [b"/play/save", b"/admin/sign-in"])
def test_an_oversized_body_is_refused_before_it_is_sent(running, path):
    with connect(running[1]) as connection:
        connection.sendall(
            b"POST %s HTTP/1.1\r\nHost: x\r\nContent-Type: application/x-www-form-urlencoded\r\n"
            b"Content-Length: 90000000\r\n\r\n" % path
        )
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_body_without_a_length_is_held_to_the_same_limit(running):
    chunks = (b"x" * 2**16 for _ in range(17))
    assert httpx.post(f"{running[1].url}/play/save", content=chunks, timeout=30).status_code == 413


def test_a_malformed_request_leaves_no_id_or_address_in_the_log(running):
    with connect(running[1]) as connection:
        connection.sendall(b"GET /s/study?PROLIFIC_PID=MARKER HTTP/9\r\nBad Header\r\n\r\n")
        assert connection.recv(12).startswith(b"HTTP/1.1 4")
    logged = running[1].log.read_text().partition("\n")[2]
    assert "MARKER" not in logged
    assert "127.0.0.1" not in logged


def test_forwarded_headers_are_not_believed_unless_we_are_told_to(running):
    forged = {"X-Forwarded-Proto": "https", "X-Forwarded-Prefix": "/x", "Script-Name": "/x"}
    reply = httpx.get(f"{running[1].url}/admin/sign-in", headers=forged, timeout=30)
    assert "Secure" not in reply.headers["Set-Cookie"]
    assert 'href="/static/admin.css' in reply.text


@pytest.fixture
def serving(lab, monkeypatch):
    """Starts a server with some limits changed. Gives a client, and a way to open connections."""

    @contextmanager
    def start(**limits):
        for name, value in limits.items():
            monkeypatch.setattr(gateway if hasattr(gateway, name) else worker, name, value)
        app, closed = create_app(lab), []

        def endless():
            try:
                while True:
                    yield bytes(2**16)
            finally:
                closed.append(True)

        app.add_url_rule("/endless", "endless", lambda: Response(endless()))
        app.add_url_rule("/state", "state", lambda: {"pid": os.getpid(), "closed": len(closed)})
        with serve(app) as url, httpx.Client(base_url=url, timeout=30) as http, ExitStack() as held:

            def send(beginning):
                connection = held.enter_context(connect(http.base_url))
                with suppress(ConnectionError):
                    connection.sendall(beginning)
                return connection

            yield http, send

    return start


def all_of(connection):
    received = b""
    with suppress(ConnectionError):
        while part := connection.recv(2**16):
            received += part
    return received


def peak_megabytes(http):
    status = Path(f"/proc/{http.get('/state').json()['pid']}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="reads memory from /proc")
@pytest.mark.sqlite_is_enough
def test_300_unfinished_bodies_take_little_memory_and_stop_no_save(lab, serving):
    live_study(lab)
    person = Visitor(create_app(lab).test_client(), prolific_link()).enter()
    save = person.credentials | {"responses": [person.answer(person.reach("robot")[0])]}
    with serving() as (http, send):
        before = peak_megabytes(http)
        for _ in range(300):
            send(SAVE + b"Content-Length: 1000001\r\n\r\n" + bytes(10**6))
        assert http.post("/play/save", json=save).json() == {"live": True}
        padded = json.dumps(save) + " " * 10**6
        assert http.post("/play/save", content=padded).json() == {"live": True}
        assert peak_megabytes(http) - before < 100


@pytest.mark.sqlite_is_enough
def test_a_body_that_never_ends_gets_a_408_that_the_runner_can_read(serving):
    with serving(BODY_SECONDS=0.2) as (_, send):
        reply = all_of(send(SAVE + b"Content-Length: 500\r\n\r\n{"))
    assert reply.startswith(b"HTTP/1.1 408")
    assert b'{"error":"The request was too slow' in reply


@pytest.mark.sqlite_is_enough
def test_headers_that_never_end_are_closed_however_they_trickle(serving):
    with serving(HEAD_SECONDS=0.4) as (_, send):
        silent, second = send(b""), send(b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n" + SAVE)
        trickling = send(SAVE + b"Slow: ")
        with pytest.raises(ConnectionError):
            for _ in range(400):
                trickling.sendall(b"x")
                time.sleep(0.02)
        assert all_of(silent) == b""
        assert all_of(second).count(b"HTTP/1.1 ") == 1


@pytest.mark.parametrize(
    "flood",
    [
        SAVE + b"Long: " + b"x" * 40_000,
        SAVE + b"Long: " + b"x" * 40_000 + b"\r\n\r\n",
        b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n" * 500,
    ],
    ids=["unfinished", "finished", "sent ahead"],
)
def test_too_much_before_a_body_is_refused(running, flood):
    with connect(running[1]) as connection:
        connection.sendall(flood)
        assert connection.recv(12) == b"HTTP/1.1 400"


@pytest.mark.sqlite_is_enough
def test_a_reader_that_stalls_is_cut_off_and_a_slow_one_is_not(serving):
    download = b"GET /endless HTTP/1.1\r\nHost: x\r\n\r\n"
    with serving(HEAD_SECONDS=0.4, STALL_SECONDS=1) as (http, send):
        slow, stalled = send(download), send(download)
        wait_until(lambda: slow.recv(2**18) and http.get("/state").json()["closed"], 20)
        all_of(stalled)
        assert all(slow.recv(2**18) for _ in range(100))
        assert http.get("/state").json()["closed"] == 1


@pytest.mark.sqlite_is_enough
def test_with_too_many_connections_the_longest_idle_makes_way(serving):
    with serving(MOST_CONNECTIONS=10, HEAD_SECONDS=100) as (http, send):
        idle = [send(b"") for _ in range(20)]
        assert http.get("/healthz").status_code == 200
        assert all_of(idle[0]) == b""


def test_with_every_thread_stuck_a_landing_page_says_so_and_static_files_come(
    lab, serving, monkeypatch
):
    live_study(lab)
    monkeypatch.setattr(participant, "open_link", lambda *_: threading.Event().wait())
    with serving(ANSWER_SECONDS=2) as (http, send):
        for _ in range(14):
            send(b"GET %s HTTP/1.1\r\nHost: x\r\n\r\n" % prolific_link().encode())
        assert http.get("/static/admin.css").status_code == 200
        assert http.get("/healthz").status_code == 200
        page = http.get(prolific_link())
    assert (page.status_code, page.headers["Retry-After"]) == (503, "1")
    assert "<p>The server is busy just now" in page.text
    assert "Content-Security-Policy" in page.headers


@pytest.mark.sqlite_is_enough
def test_workers_end_when_their_master_is_killed(lab):
    others = set(multiprocessing.active_children())
    with serve(create_app(lab)) as url:
        (master,) = set(multiprocessing.active_children()) - others
        master.kill()
        with pytest.raises(httpx.TransportError):
            wait_until(lambda: not httpx.get(f"{url}/healthz", verify=False), 20)
