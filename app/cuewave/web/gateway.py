"""Stands between the event loop and Flask. The loop does all waiting on clients, so a slow or idle
connection never holds a thread, and each kind of request has threads of its own.

It is ours because the adapters of a2wsgi and asgiref keep a thread waiting on a slow download, and
put no limit on the wait for a thread.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from flask import Flask
from werkzeug.exceptions import ClientDisconnected, RequestTimeout
from werkzeug.wsgi import ClosingIterator

from cuewave.conduct.sessions.messages import Save
from cuewave.conduct.sessions.saving import save_together
from cuewave.errors import Refusal
from cuewave.operations.scheduler import Scheduler
from cuewave.store.waiting import OUTAGES
from cuewave.web.admin.cookies import RESEARCHER_PATHS, from_a_researcher
from cuewave.web.admin.guard import MAX_UPLOAD_BYTES
from cuewave.web.app import FAILURE
from cuewave.web.bodies import SMALL_BYTES, Body, Receive, Room
from cuewave.web.experiments_address import is_for_experiments
from cuewave.web.headers import add_headers
from cuewave.web.lanes import Busy, Lane, Turns
from cuewave.web.messages import MAX_BODY_BYTES, parse_message
from cuewave.web.participant import SAVE_PATH, saved
from cuewave.web.study_files import CACHED_ONLY, NOT_CACHED
from cuewave.web.wsgi import Answer, Message, call_flask, encoded, environ_of, next_chunk

Send = Callable[[Message], Awaitable[None]]

BODY_SECONDS = 60.0
BODIES_BYTES = 32 * 2**20
ANSWER_SECONDS = 8.0
_UPLOAD_SECONDS = 900
_SAVES_A_COMMIT = 64


def _lane(threads: int, start_s: float, finish_s: float) -> Lane[Callable[[], Any], Any]:
    return Lane(
        lambda calls: [call() for call in calls],
        threads=threads,
        start_s=start_s,
        finish_s=finish_s,
    )


class Gateway:
    def __init__(self, app: Flask) -> None:
        self._app, limit = app, ANSWER_SECONDS
        self._settings = app.extensions["cuewave"].settings
        self._call_flask = partial(call_flask, app)
        self._bodies = Room(
            total_bytes=BODIES_BYTES, body_bytes=MAX_BODY_BYTES, seconds=BODY_SECONDS
        )
        self._uploads = Room(
            total_bytes=2 * MAX_UPLOAD_BYTES, body_bytes=MAX_UPLOAD_BYTES, seconds=_UPLOAD_SECONDS
        )
        self._for_participants = _lane(12, limit, limit)
        self._for_saves = Lane(
            self._save_together, threads=1, start_s=limit, finish_s=limit, together=_SAVES_A_COMMIT
        )
        self._saved = {live: self._reply_to_a_save(live) for live in (True, False)}
        self._for_chunks = _lane(2, 4 * limit, 4 * limit)
        self._for_cached_files = Turns()
        # A path takes the first that it starts with. Static files never touch the database.
        self._lanes = {
            ("/static/", "/healthz/"): _lane(2, limit, limit),
            ("/healthz",): _lane(2, limit / 2, limit / 2),
            ("/files/",): _lane(2, 4 * limit, 4 * limit),
            RESEARCHER_PATHS: _lane(3, 4 * limit, 1800),
        }
        # A change may wait for Prolific, npm or a mail server, which must hold up no page.
        self._for_changes = _lane(3, 4 * limit, 1800)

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
        try:
            status, headers, content, rest, is_cached = await self._work_out(scope, receive)
        except ClientDisconnected:
            return
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": content, "more_body": bool(rest)})
        if rest:
            del content
            await self._send_rest(rest, is_cached, receive, send)

    async def _work_out(self, scope: Message, receive: Receive) -> Answer:
        body, path = Body(), scope["path"]
        size = next((int(text) for name, text in scope["headers"] if name == b"content-length"), 0)
        may_upload = path.startswith(RESEARCHER_PATHS) and from_a_researcher(
            self._app, environ_of(scope, body)
        )
        room = self._uploads if may_upload else self._bodies
        try:
            if size <= room.body_bytes:
                await room.fill(body, receive)
            # Flask refuses a body that is too large, by its length alone.
            return await self._dispatch(scope, body, max(size, body.tell()))
        except (Busy, RequestTimeout, *OUTAGES) as failure:
            answer = self._call_flask(environ_of(scope, Body()) | {FAILURE: failure})
            if isinstance(failure, RequestTimeout):
                answer.headers.append((b"connection", b"close"))
            # Its frames refer back to it, and would keep the body until a full collection.
            failure.__traceback__ = None
            return answer
        finally:
            room.release(body)

    async def _dispatch(self, scope: Message, body: Body, size: int) -> Answer:
        path, began = scope["path"], time.monotonic()
        is_save = path == SAVE_PATH and scope["method"] == "POST" and size <= SMALL_BYTES
        is_save = is_save and not self._may_be_for_experiments(scope)
        if is_save and (live := await self._for_saves.run(body.getvalue())) is not None:
            return self._saved[live]
        body.seek(0)
        environ = environ_of(scope, body) | {"CONTENT_LENGTH": str(size)}
        if path.startswith("/files/"):
            cached = partial(self._call_flask, environ | {CACHED_ONLY: True})
            if (found := await self._for_cached_files.run(cached)).status != NOT_CACHED:
                return found._replace(is_cached=True)
        lanes = (lane for paths, lane in self._lanes.items() if path.startswith(paths))
        lane, spent_s = next(lanes, self._for_participants), time.monotonic() - began
        if scope["method"] == "POST" and path.startswith(RESEARCHER_PATHS):
            lane = self._for_changes
        answer: Answer = await lane.run(partial(self._call_flask, environ), spent_s)
        return answer

    def _may_be_for_experiments(self, scope: Message) -> bool:
        """Flask decides whether to believe a proxy."""
        return any(
            is_for_experiments(self._settings, value.decode("latin-1"))
            for name, value in scope["headers"]
            if name in (b"host", b"x-forwarded-host")
        )

    def _save_together(self, bodies: list[bytes]) -> list[bool | None]:
        """Flask's work for a request would double a save's cost. So only one that does not simply
        succeed goes on to its view, as None here, which then says what is wrong with it."""
        group: dict[int, Save] = {}
        for place, body in enumerate(bodies):
            with suppress(Refusal):
                group[place] = parse_message(Save, body)
        lives = save_together(self._app.extensions["cuewave"], [*group.values()]) if group else []
        by_place = dict(zip(group, lives, strict=True))
        return [by_place.get(place) for place in range(len(bodies))]

    def _reply_to_a_save(self, live: bool) -> Answer:
        with self._app.test_request_context(SAVE_PATH, method="POST"):
            response = add_headers(saved(live))
        return Answer(response.status_code, encoded(response.headers), response.data)

    async def _send_rest(
        self, rest: ClosingIterator, is_cached: bool, receive: Receive, send: Send
    ) -> None:
        run = self._for_cached_files.run if is_cached else self._for_chunks.run
        gone = asyncio.ensure_future(_until_disconnected(receive))
        more = {"type": "http.response.body", "more_body": True}
        try:
            while True:
                # Sending nothing waits for the last chunk to leave, so a reader costs only one.
                await send(more)
                if gone.done():
                    return
                if not (chunk := await run(partial(next_chunk, rest))):
                    break
                await send(more | {"body": chunk})
                del chunk
            await send({"type": "http.response.body"})
        finally:
            gone.cancel()
            with suppress(ValueError):  # A generator that is stuck in its thread.
                rest.close()


async def _until_disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
