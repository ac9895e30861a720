import socket
from contextlib import ExitStack

import httpx
import pytest

from cuewave.conduct.lab import open_lab
from cuewave.core.settings import Settings
from tests.faults.crowd import crowd_playing
from tests.support.servers import Gunicorn

SAVE = b"POST /play/save HTTP/1.1\r\nHost: x\r\n"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    lab = open_lab(Settings(home=tmp_path_factory.mktemp("home"), database_url=None))
    with Gunicorn(lab.settings) as server:
        yield lab, server


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=30)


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
