"""Something stalls while it holds the database. Everyone is answered, and nothing is lost."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing import active_children
from pathlib import Path

import httpx
import pytest

from cuewave.conduct.sessions.enrolment import EntryRequest, enter
from cuewave.conduct.simulation.people import DESKTOP
from cuewave.exports.importing import import_published
from cuewave.store import waiting
from cuewave.web.app import create_app
from tests.browser.saved import (
    SAVES,
    arrive,
    assert_nothing_lost,
    control_time,
    reach,
    wait_for_retries,
)
from tests.browser.test_screens_bar import withdraw
from tests.faults.crowd import crowd_playing
from tests.support import robot_files
from tests.support.imports import csv
from tests.support.servers import serve, wait_until
from tests.support.stalls import database_suspended, only_on, shorten, suspended_before_commit
from tests.support.studies import exported, live_study, prolific_link, short_robot
from tests.web.admin.researcher import Researcher, words

ARRIVALS = 14
_ANSWERED_WITHIN_S = 10


def workers_megabytes():
    """The most that the workers of this test's server have held. Nothing, without /proc."""
    lists = (Path(f"/proc/{each.pid}/task/{each.pid}/children") for each in active_children())
    workers = (pid for each in lists if each.exists() for pid in each.read_text().split())
    texts = (Path(f"/proc/{pid}/status").read_text() for pid in workers)
    return sum(int(text.partition("VmHWM:")[2].split()[0]) for text in texts) / 1024


@contextmanager
def visiting(server):
    """A request that is not answered in time raises, and the server must not grow meanwhile."""
    before = workers_megabytes()
    options = {"timeout": _ANSWERED_WITHIN_S, "trust_env": False, "verify": False}
    with httpx.Client(base_url=server, **options) as http, ThreadPoolExecutor(20) as pool:
        yield lambda path, body=None: pool.submit(
            http.request, "POST" if body else "GET", path, json=body
        )
    assert workers_megabytes() - before < 150


def begin(ask, number, study="study"):
    path = prolific_link(f"P{number}", study=study).replace("?", "/enter?")
    return ask(path, {"device": DESKTOP, "token": None})


def statuses(requests):
    return [request.result().status_code for request in requests]


@pytest.mark.long
def test_with_the_database_suspended_all_are_answered_in_time_and_everyone_finishes(
    request, lab, server
):
    with visiting(server) as ask, crowd_playing(lab, server) as outcome:
        person = begin(ask, "early").result().json()
        with database_suspended(request, lab):
            arrivals = [begin(ask, number) for number in range(ARRIVALS)]
            health, save = ask("/healthz"), ask("/play/save", person | {"responses": []})
            assert statuses([ask("/static/runner.js")]) == [200]
            assert not any(each.done() for each in arrivals[:5])
            assert statuses([health, save, *arrivals]) == [503] * (ARRIVALS + 2)
        wait_until(lambda: statuses([ask("/healthz")]) == [200], 20)
        assert statuses(begin(ask, number) for number in range(ARRIVALS)) == [200] * ARRIVALS
    assert outcome["result"].retries
    assert len(exported(lab, "participants")) == ARRIVALS + 1


def enrol(lab):
    query = {"day": "0", "prolific_pid": "stalled", "session_id": "its-submission"}
    enter(lab, EntryRequest("study", query, {"browser": "", "system": "", **DESKTOP}))


def import_some(lab):
    import_published(lab, "study", [csv(robot_files.trials(people=1))])


@pytest.fixture
def impatient_server(lab, monkeypatch):
    shorten(monkeypatch, lock_s=0.5)
    with serve(create_app(lab)) as url:
        yield url


@pytest.mark.parametrize("work", [enrol, import_some], ids=["a replica", "an import"])
def test_a_process_suspended_with_a_lock_holds_up_only_what_it_must(lab, impatient_server, work):
    live_study(lab, 'based_on = "robot-modified"')
    live_study(lab, name="other")
    with visiting(impatient_server) as ask:
        with suspended_before_commit(lab, work) as process:
            arrivals = [begin(ask, number) for number in range(ARRIVALS)]
            others = [begin(ask, 1, "other"), ask("/healthz")]
            pages = [ask(prolific_link()), ask("/static/runner.js")]
            assert statuses(arrivals) == [503] * ARRIVALS
            assert statuses(others) == [503 if lab.db.is_sqlite else 200] * 2
            assert statuses(pages) == [200, 200]
        assert process.exitcode == 0
        assert statuses(begin(ask, number) for number in range(ARRIVALS)) == [200] * ARRIVALS


def test_a_suspended_replica_loses_its_lock(engine, lab, impatient_server, monkeypatch):
    only_on("postgresql", engine)
    live_study(lab)
    shorten(monkeypatch, idle_reading_s=1, idle_writing_s=1)
    with (
        visiting(impatient_server) as ask,
        suspended_before_commit(lab, enrol, waiting.PARTICIPANT) as other,
    ):
        wait_until(lambda: statuses([begin(ask, 1)]) == [200], 20)
    assert other.exitcode == 75
    assert len(exported(lab, "participants")) == 1


def test_a_researcher_is_told_what_happened(request, lab, app, monkeypatch):
    shorten(monkeypatch, lock_s=0.1, statement_s=0.5)
    shorten(monkeypatch, waiting.RESEARCHER, lock_s=0.1)
    researcher = Researcher(app)
    with database_suspended(request, lab):
        reply = researcher.post("/admin/sign-out")
    assert reply.status_code == 503
    assert "may or may not have been made" in words(reply.text)


@pytest.mark.long
def test_a_browser_carries_on_by_itself_after_a_503_to_each_call(
    request, lab, impatient_server, context
):
    @contextmanager
    def stalled_until_refused(call):
        with database_suspended(request, lab):
            yield
            wait_for_retries(person, lambda: call in refused, step_ms=100)

    def note(reply):
        if reply.status == 503:
            refused.add(reply.url.partition("?")[0].rpartition("/")[2])

    refused = set()
    live_study(lab, short_robot(rounds=1))
    control_time(context).on("response", note)
    with stalled_until_refused("enter"):
        person = arrive(context, impatient_server)
        held = []
        person.page.route("**/play/next", lambda route: held.append(route), times=1)
    wait_for_retries(person, lambda: held)
    with stalled_until_refused("next"):
        held[0].continue_()
    reach(person, "robot")
    with stalled_until_refused("save"):
        person.play_trials(4)
    wait_for_retries(person, person.page.locator("[data-ending=finished]").count)
    assert len(exported(lab, "robot-trials")) == 4
    assert_nothing_lost(lab, person)

    person = arrive(context, impatient_server, "P2")
    reach(person, "robot")
    person.page.route(SAVES, lambda route: route.fulfill(json={"live": True}))
    with stalled_until_refused("withdraw"):
        withdraw(person.page, "Delete them", "")
    wait_for_retries(person, person.page.locator(".ending").count)
    assert "deleted" in person.page.inner_text(".ending")
