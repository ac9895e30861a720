"""Stands between gunicorn's event loop and Flask. The loop does all waiting on clients, so a slow
or idle connection never holds a thread, and researchers never take participants' threads.

It is ours because the adapters of a2wsgi and asgiref keep a thread waiting on a slow download, and
a2wsgi's, wrapped so that it does not, makes a save cost over a quarter more processor time.
"""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from typing import Any

from flask import Flask
from werkzeug.wsgi import FileWrapper

from cuewave.operations.scheduler import Scheduler
from cuewave.web.admin.cookies import RESEARCHER_PATHS, from_a_researcher
from cuewave.web.admin.guard import MAX_UPLOAD_BYTES
from cuewave.web.messages import MAX_BODY_BYTES

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

BODY_SECONDS = 60
_UPLOAD_SECONDS = 900
_CHUNK_BYTES = 2**18


class Gateway:
    def __init__(self, app: Flask) -> None:
        self._app = app
        self._for_participants = ThreadPoolExecutor(12, "participants")
        self._for_researchers = ThreadPoolExecutor(3, "researchers")

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._run_scheduler(receive, send)
        elif scope["type"] == "http":
            await self._answer(scope, receive, send)

    async def _run_scheduler(self, receive: Receive, send: Send) -> None:
        scheduler = Scheduler(self._app.extensions["cuewave"])
        await receive()
        scheduler.start()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await asyncio.to_thread(scheduler.stop, 5)
        await send({"type": "lifespan.shutdown.complete"})

    async def _answer(self, scope: Message, receive: Receive, send: Send) -> None:
        body = BytesIO()
        environ = _environ(scope, body)
        for_researcher = environ["PATH_INFO"].startswith(RESEARCHER_PATHS)
        may_upload = for_researcher and from_a_researcher(self._app, environ)
        limit = MAX_UPLOAD_BYTES if may_upload else MAX_BODY_BYTES
        size = int(environ.get("CONTENT_LENGTH") or 0)
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS if may_upload else BODY_SECONDS):
                more = size <= limit
                while more and body.tell() <= limit:
                    part = await receive()
                    if part["type"] != "http.request":
                        return
                    body.write(part.get("body", b""))
                    more = part.get("more_body", False)
        except TimeoutError:
            await _send_whole(send, 408, [(b"connection", b"close")], b"The request was too slow.")
            return

        # Flask refuses a body that is too large, by its length alone.
        environ["CONTENT_LENGTH"] = str(max(size, body.tell()))
        body.seek(0)
        pool = self._for_researchers if for_researcher else self._for_participants
        run = asyncio.get_running_loop().run_in_executor
        status, headers, content = await run(pool, self._call_flask, environ)
        if isinstance(content, bytes):
            await _send_whole(send, status, headers, content)
            return
        with closing(content):
            await send({"type": "http.response.start", "status": status, "headers": headers})
            while chunk := await run(None, next, content, b""):
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await send({"type": "http.response.body"})

    def _call_flask(
        self, environ: Message
    ) -> tuple[int, list[tuple[bytes, bytes]], bytes | FileWrapper]:
        """A file is handed back unread, to go out as fast as the client takes it."""
        started: list[Any] = []
        content: Any = self._app(environ, lambda *head: started.extend(head))  # type: ignore[arg-type]
        status, fields = started[:2]
        headers = [(name.lower().encode(), value.encode("latin-1")) for name, value in fields]
        if isinstance(content, FileWrapper):
            return int(status[:3]), headers, content
        with closing(content):
            return int(status[:3]), headers, b"".join(content)


def _environ(scope: Message, body: BytesIO) -> Message:
    """The ASGI specification's mapping to WSGI, for a body that is read whole."""
    host, port = scope.get("server") or ("localhost", 80)
    environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": scope["path"].encode().decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode() if scope["query_string"].isascii() else "",
        "SERVER_NAME": host,
        "SERVER_PORT": str(port),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "REMOTE_ADDR": (scope.get("client") or [None])[0],
        "wsgi.version": (1, 0),
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
        "wsgi.url_scheme": scope.get("scheme", "http"),
        "wsgi.input": body,
        "wsgi.errors": sys.stdout,
        "wsgi.file_wrapper": lambda file, _: FileWrapper(file, _CHUNK_BYTES),
    }
    for name, value in scope["headers"]:
        prefix = "" if name in (b"content-length", b"content-type") else "HTTP_"
        key = prefix + name.decode("latin-1").upper().replace("-", "_")
        earlier = environ[key] + ("; " if name == b"cookie" else ",") if key in environ else ""
        environ[key] = earlier + value.decode("latin-1")
    environ.pop("HTTP_TRANSFER_ENCODING", None)
    return environ


async def _send_whole(
    send: Send, status: int, headers: list[tuple[bytes, bytes]], content: bytes
) -> None:
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": content})
