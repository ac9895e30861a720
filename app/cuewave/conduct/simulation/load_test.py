"""Simulated people playing day 0 over HTTP, as browsers would, against a running server."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Event

import httpx
import orjson
from sqlalchemy import select

from cuewave.conduct.lab import Lab
from cuewave.conduct.simulation.people import DESKTOP, Actor, book, draw_persona, store_traits
from cuewave.conduct.simulation.rehearsals import replacing_people
from cuewave.conduct.studies.codes import rehearsal_pass
from cuewave.errors import Refusal
from cuewave.parts.base import Json
from cuewave.store.sessions import Session, StoredResponse
from cuewave.store.states import Cohort
from cuewave.store.waiting import OUTAGES

AT_ONCE = 50
_PATIENCE_S = 120


@dataclass(frozen=True)
class LoadResult:
    acknowledged: int
    missing: int
    retries: int
    seconds: float
    save_ms: list[float]


@dataclass
class _Browser:
    http: httpx.Client
    actor: Actor
    given_up: Event
    token: str = ""
    acknowledged: dict[int, Json] = field(default_factory=dict)
    save_ms: list[float] = field(default_factory=list)
    retries: int = 0

    def play(self, enter_path: str) -> None:
        credentials = self._post(enter_path, {"device": DESKTOP, "token": None})
        if "ending" in credentials:
            raise Refusal(f"The server turned a person away: {credentials['ending']['name']}.")
        self.token = credentials["token"]
        while "trials" in (step := self._post("play/next", credentials)):
            for trial in step["trials"]:
                if trial["seq"] in self.acknowledged:
                    raise Refusal("The server asked again for a response that it had acknowledged.")
                data = self.actor.answer(trial)
                response = {"seq": trial["seq"], "tab": credentials["tab"], "age_ms": 0}
                began = time.perf_counter()
                self._post("play/save", credentials | {"responses": [response | {"data": data}]})
                self.save_ms.append(1000 * (time.perf_counter() - began))
                self.acknowledged[trial["seq"]] = data
        screened_out = self.actor.file.groups and step["ending"]["name"] == "ineligible"
        if step["ending"]["name"] != "finished" and not screened_out:
            raise Refusal(f"A session ended as {step['ending']['name']} instead of finishing.")

    def _post(self, path: str, body: Json) -> Json:
        deadline, pause_s = time.monotonic() + _PATIENCE_S, 0.1
        while not self.given_up.is_set() and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                reply = self.http.post(path, content=orjson.dumps(body))
                if reply.status_code == 200:
                    return dict(orjson.loads(reply.content))
                if reply.status_code < 500 and reply.status_code not in (408, 429):
                    raise Refusal(f"The server answered {reply.status_code}: {reply.text[:200]}")
            self.retries += 1
            self.given_up.wait(pause_s)
            pause_s = min(2 * pause_s, 3)
        raise Refusal(f"The server gave no answer for {_PATIENCE_S} seconds.")


def load_test(
    lab: Lab, name: str, url: str, participants: int, seed: int, on_person: Callable[[], None]
) -> LoadResult:
    """`lab` must be the server's own database, where what was stored is then looked up."""
    connect = partial(
        httpx.Client, base_url=f"{url.rstrip('/')}/", timeout=20, verify=httpx.create_ssl_context()
    )
    try:
        with connect() as http:
            http.get("healthz").raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error).partition("\n")[0]
        raise Refusal(f"No cuewave server answers at {url} ({cause}).") from error
    given_up = Event()
    failures: list[Refusal] = []

    def play(number: int) -> _Browser:
        actor = Actor(draw_persona(f"{seed}/{number}"), ours.file, 0)
        query = f"day=0&rehearsal={rehearsal_pass(ours.study, Cohort.SIMULATED)}&who={number}"
        with connect(headers={"Content-Type": "application/json"}) as http:
            browser = _Browser(http, actor, given_up)
            try:
                with suppress(*OUTAGES), lab.db.read() as tx:
                    ours.check(tx, between_people=True)
                browser.play(f"s/{name}/enter?{query}")
            except Refusal as failure:
                failures.append(failure)
                given_up.set()
        on_person()
        return browser

    ours = book(lab, name, participants, seed)
    with replacing_people(ours), ThreadPoolExecutor(AT_ONCE) as pool:
        began = time.perf_counter()
        try:
            browsers = []
            for browser in pool.map(play, range(participants)):
                browsers.append(browser)
                if not failures and len(browsers) % AT_ONCE in (0, participants % AT_ONCE):
                    with suppress(*OUTAGES), lab.db.write() as tx:
                        ours.count(tx, len(browsers))
        finally:
            given_up.set()
        if failures:
            raise failures[0]
        seconds = time.perf_counter() - began
        for browser in browsers:
            with lab.db.write() as tx:
                store_traits(tx, browser.token, browser.actor.persona)
        missing = sum(_missing(lab, browser) for browser in browsers)
    save_ms = [ms for browser in browsers for ms in browser.save_ms]
    return LoadResult(len(save_ms), missing, sum(b.retries for b in browsers), seconds, save_ms)


def _missing(lab: Lab, browser: _Browser) -> int:
    query = select(StoredResponse.seq, StoredResponse.data)
    query = query.join(Session, Session.id == StoredResponse.session_id)
    with lab.db.read() as tx:
        stored = dict(tx.execute(query.where(Session.token == browser.token)).all())
    sent = browser.acknowledged.items()
    return sum(seq not in stored or not data.items() <= stored[seq].items() for seq, data in sent)
