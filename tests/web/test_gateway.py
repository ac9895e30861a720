import asyncio
import threading
from io import BytesIO

import pytest
from flask import Flask, request, send_file

from cuewave.web import gateway
from cuewave.web.admin.cookies import SIGN_IN
from cuewave.web.messages import MAX_BODY_BYTES

FILE = bytes(2**23)


@pytest.fixture
def site():
    app = Flask(__name__)
    app.secret_key = "for tests"
    app.files, app.released = [], threading.Event()

    @app.get("/file")
    def file():
        app.files.append(BytesIO(FILE))
        return send_file(app.files[-1], "video/mp4")

    @app.post("/admin/<name>")
    @app.post("/play/<name>")
    def received(name):
        if name == "slow":
            app.released.wait()
        return str(len(request.get_data()))

    yield app
    app.released.set()


async def ask(server, method, path, *parts, headers=(), send=None):
    """The status and body. A last part of None is never sent."""
    waiting, reply = asyncio.Queue(), []
    for number, part in enumerate(parts or [b""], 1):
        if part is not None:
            more = number < len(parts)
            waiting.put_nowait({"type": "http.request", "body": part, "more_body": more})

    async def keep(message):
        reply.append(message)

    scope = {"type": "http", "http_version": "1.1", "method": method, "path": path}
    await server(scope | {"query_string": b"", "headers": headers}, waiting.get, send or keep)
    return reply[0]["status"], b"".join(message.get("body", b"") for message in reply[1:])


def test_stalled_downloads_hold_no_thread_and_are_not_read_ahead(site):
    async def scenario():
        server, stalled = gateway.Gateway(site), asyncio.Queue()

        async def stall(message):
            if message["type"] == "http.response.body":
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


def test_busy_researchers_take_no_participants_thread(site):
    async def scenario():
        server = gateway.Gateway(site)
        busy = asyncio.gather(*(ask(server, "POST", "/admin/slow") for _ in range(20)))
        await asyncio.sleep(0)
        assert await ask(server, "POST", "/play/save", b"ab", b"c") == (200, b"3")
        site.released.set()
        await busy

    asyncio.run(scenario())


def test_a_body_that_never_ends_is_given_up(site, monkeypatch):
    monkeypatch.setattr(gateway, "BODY_SECONDS", 0)
    reply = asyncio.run(ask(gateway.Gateway(site), "POST", "/play/save", b"{", None))
    assert reply == (408, b"The request was too slow.")


@pytest.mark.parametrize(
    ("path", "signed", "read"),
    [("/admin/日本", True, 3), ("/admin/push", False, 2), ("/play/save", True, 2)],
)
def test_only_a_researchers_upload_is_read_past_the_limit(site, path, signed, read):
    cookie = site.session_interface.get_signing_serializer(site).dumps({SIGN_IN: "key"})
    headers = [(b"cookie", b"other=1"), (b"cookie", f"session={cookie * signed}".encode())]
    parts = [bytes(MAX_BODY_BYTES)] * 3
    reply = asyncio.run(ask(gateway.Gateway(site), "POST", path, *parts, headers=headers))
    assert reply == (200, b"%d" % (read * MAX_BODY_BYTES))
