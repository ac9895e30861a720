import asyncio
import gc
import threading
import tracemalloc
from io import BytesIO
from types import SimpleNamespace

import pytest
from flask import Flask, request, send_file

from cuewave.core.settings import Settings
from cuewave.web import gateway, lanes
from cuewave.web.admin.cookies import SIGN_IN
from cuewave.web.app import _showing_failures
from cuewave.web.messages import MAX_BODY_BYTES

FILE = bytes(2**23)


@pytest.fixture
def site(tmp_path):
    app = Flask(__name__)
    app.secret_key = "for tests"
    app.extensions["cuewave"] = SimpleNamespace(settings=Settings(home=tmp_path))
    app.wsgi_app = _showing_failures(app, app.wsgi_app)
    app.files, app.begun, app.released = [], [], threading.Event()

    @app.get("/file")
    def file():
        app.files.append(BytesIO(FILE))
        return send_file(app.files[-1], "video/mp4")

    @app.route("/admin/<name>", methods=["GET", "POST"])
    @app.post("/play/<name>")
    @app.post("/static/<name>")
    @app.post("/files/<name>")
    @app.post("/<name>")
    def received(name):
        app.begun.append(name)
        if name == "slow":
            app.released.wait()
        return str(len(request.get_data()))

    yield app
    app.released.set()


def scope(method, path, headers):
    kind = {"type": "http", "http_version": "1.1"}
    return kind | {"method": method, "path": path, "query_string": b"", "headers": headers}


async def ask(server, method, path, *parts, headers=(), send=None):
    """The status and body. A last part of None is never sent."""
    waiting, reply = asyncio.Queue(), []
    for number, part in enumerate(parts or [b""], 1):
        if part is not None:
            more = number < len(parts)
            waiting.put_nowait({"type": "http.request", "body": part, "more_body": more})

    async def keep(message):
        reply.append(message)

    await server(scope(method, path, headers), waiting.get, send or keep)
    return reply[0]["status"], b"".join(message.get("body", b"") for message in reply[1:])


def test_stalled_downloads_hold_no_thread_and_are_not_read_ahead(site):
    async def scenario():
        server, stalled = gateway.Gateway(site), asyncio.Queue()

        async def stall(message):
            if message["type"] == "http.response.body" and not message.get("body"):
                stalled.put_nowait(message)
                await asyncio.Future()

        downloads = [
            asyncio.create_task(ask(server, "GET", "/file", send=stall)) for _ in range(40)
        ]
        for _ in downloads:
            await stalled.get()
        assert max(file.tell() for file in site.files) < len(FILE) / 10
        assert await ask(server, "GET", "/file") == (200, FILE)

    asyncio.run(scenario())
    assert all(file.closed for file in site.files)


def test_researchers_stuck_changes_hold_up_no_participant_and_no_page(site):
    async def scenario():
        server = gateway.Gateway(site)
        busy = asyncio.gather(*(ask(server, "POST", "/admin/slow") for _ in range(20)))
        await asyncio.sleep(0)
        assert await ask(server, "POST", "/play/next", b"ab", b"c") == (200, b"3")
        assert await ask(server, "GET", "/admin/overview") == (200, b"0")
        site.released.set()
        await busy

    asyncio.run(scenario())


def test_a_range_is_sent_a_chunk_at_a_time_and_no_further_once_its_reader_has_gone(site):
    async def scenario():
        server, arriving, sizes = gateway.Gateway(site), asyncio.Queue(), []
        arriving.put_nowait({"type": "http.request"})

        async def leave(message):
            sizes.append(len(message.get("body", b"")))
            arriving.put_nowait({"type": "http.disconnect"})

        await server(scope("GET", "/file", [(b"range", b"bytes=5-")]), arriving.get, leave)
        assert 0 < sum(sizes) < len(FILE) / 10
        ranged = await ask(server, "GET", "/file", headers=[(b"range", b"bytes=5-")])
        assert ranged == (206, FILE[5:])

    asyncio.run(scenario())
    assert all(file.closed for file in site.files)


def test_stuck_threads_silence_nobody_and_what_was_turned_away_never_starts(site, monkeypatch):
    monkeypatch.setattr(gateway, "ANSWER_SECONDS", 1)
    monkeypatch.setattr(lanes, "MOST_WAITING", 30)

    async def scenario():
        server = gateway.Gateway(site)
        stuck = [asyncio.create_task(ask(server, "POST", "/play/slow")) for _ in range(50)]
        await asyncio.sleep(0)
        assert sum(each.done() for each in stuck) >= 50 - 12 - 30
        for path in ("/healthz", "/static/a", "/files/a", "/admin/a"):
            assert await ask(server, "POST", path) == (200, b"0")
        replies = await asyncio.gather(*stuck)
        assert {status for status, _ in replies} == {503}
        assert sum(b"may or may not" in text for _, text in replies) == 12
        site.released.set()
        assert await ask(server, "POST", "/play/next") == (200, b"0")

    asyncio.run(asyncio.wait_for(scenario(), 30))
    assert site.begun.count("slow") == 12


def test_a_request_that_was_given_up_is_freed_without_the_collector(site, monkeypatch):
    monkeypatch.setattr(gateway, "ANSWER_SECONDS", 0.2)
    monkeypatch.setattr(gateway, "BODY_SECONDS", 0.2)

    async def scenario():
        server, large = gateway.Gateway(site), bytes(MAX_BODY_BYTES - 1)
        await asyncio.gather(*(ask(server, "POST", "/play/slow") for _ in range(12)))
        tracemalloc.start()
        sent = [(large,), (large, None)] * 5
        replies = await asyncio.gather(*(ask(server, "POST", "/play/next", *each) for each in sent))
        assert [status for status, _ in replies] == [503, 408] * 5
        await asyncio.sleep(0)
        return tracemalloc.get_traced_memory()[0]

    gc.disable()
    try:
        assert asyncio.run(scenario()) < MAX_BODY_BYTES
    finally:
        tracemalloc.stop()
        gc.enable()


def test_whole_bodies_that_wait_leave_room_for_small_ones_only(site, monkeypatch):
    monkeypatch.setattr(gateway, "BODIES_BYTES", 2 * MAX_BODY_BYTES)

    async def scenario():
        server, large = gateway.Gateway(site), bytes(MAX_BODY_BYTES)
        waiting = asyncio.gather(*(ask(server, "POST", "/play/slow", large) for _ in range(2)))
        await asyncio.sleep(0)
        assert (await ask(server, "POST", "/play/next", large))[0] == 503
        assert await ask(server, "POST", "/play/next", b"a", b"b") == (200, b"2")
        site.released.set()
        await waiting
        assert (await ask(server, "POST", "/play/next", large))[0] == 200

    asyncio.run(asyncio.wait_for(scenario(), 30))


@pytest.mark.parametrize(
    ("path", "signed", "read"),
    [("/admin/日本", True, 3), ("/admin/push", False, 2), ("/play/next", True, 2)],
)
def test_only_a_researchers_upload_is_read_past_the_limit(site, path, signed, read):
    cookie = site.session_interface.get_signing_serializer(site).dumps({SIGN_IN: "key"})
    headers = [(b"cookie", b"other=1"), (b"cookie", f"session={cookie * signed}".encode())]
    parts = [bytes(MAX_BODY_BYTES)] * 3
    reply = asyncio.run(ask(gateway.Gateway(site), "POST", path, *parts, headers=headers))
    assert reply == (200, b"%d" % (read * MAX_BODY_BYTES))
