"""Stands between gunicorn's event loop and Flask. The loop does all waiting on clients, so a slow
or idle connection never holds a thread, and researchers never take participants' threads."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing
from io import BytesIO
from typing import Any

from a2wsgi import WSGIMiddleware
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
_TOO_SLOW = {"type": "http.response.start", "status": 408, "headers": [(b"connection", b"close")]}


class Gateway:
    def __init__(self, app: Flask) -> None:
        self._app = app
        self._for_participants: Any = WSGIMiddleware(self._call_flask, workers=12)
        self._for_researchers: Any = WSGIMiddleware(self._call_flask, workers=3)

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
        """a2wsgi would keep a thread waiting on the client, so both bodies pass in the scope."""
        if not scope["query_string"].isascii():
            scope["query_string"] = b""
        for_researcher = scope["path"].startswith(RESEARCHER_PATHS)
        may_upload = for_researcher and from_a_researcher(
            self._app, {"PATH_INFO": RESEARCHER_PATHS[0], "HTTP_COOKIE": _header(scope, b"cookie")}
        )
        limit = MAX_UPLOAD_BYTES if may_upload else MAX_BODY_BYTES
        body, size = BytesIO(), int(_header(scope, b"content-length") or 0)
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
            await send(_TOO_SLOW)
            await send({"type": "http.response.body", "body": b"The request was too slow."})
            return

        # Flask refuses a body that is too large, by its length alone.
        scope["cuewave.request"] = body, max(size, body.tell())
        pool = self._for_researchers if for_researcher else self._for_participants
        head: asyncio.Queue[Message] = asyncio.Queue()
        await pool(scope, receive, head.put)
        await _send_reply(send, head.get_nowait(), scope.pop("cuewave.reply"))

    def _call_flask(self, environ: Any, start_response: Any) -> list[bytes]:
        """A file is handed back unread, to go out as fast as the client takes it."""
        scope = environ["asgi.scope"]
        body, size = scope.pop("cuewave.request")
        body.seek(0)
        environ["wsgi.input"], environ["CONTENT_LENGTH"] = body, str(size)
        environ.pop("HTTP_TRANSFER_ENCODING", None)
        environ["wsgi.file_wrapper"] = lambda file, _: FileWrapper(file, _CHUNK_BYTES)
        content: Any = self._app(environ, start_response)
        if not isinstance(content, FileWrapper):
            with closing(content):
                content = b"".join(content)
        scope["cuewave.reply"] = content
        return []


def _header(scope: Message, name: bytes) -> str:
    return b"; ".join(value for key, value in scope["headers"] if key == name).decode("latin-1")


async def _send_reply(send: Send, head: Message, content: bytes | FileWrapper) -> None:
    if isinstance(content, bytes):
        await send(head)
        await send({"type": "http.response.body", "body": content})
        return
    with closing(content):
        await send(head)
        while chunk := await asyncio.to_thread(next, content, b""):
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body"})
