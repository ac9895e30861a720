"""Bad connections between a real browser and the server."""

from datetime import timedelta

import httpx
import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from cuewave.store.sessions import StoredResponse
from tests.browser.participant import Participant
from tests.browser.saved import (
    SAVES,
    HeldSaves,
    arrive,
    assert_nothing_lost,
    control_time,
    events,
    freeze_timers,
    queued,
    reach,
    stored,
    wait_for_retries,
)
from tests.support.studies import exported, live_study, prolific_link, short_robot


@pytest.fixture
def person(lab, server, context):
    """At the first of eight robots, with everything before it saved."""
    live_study(lab)
    person = arrive(control_time(context), server)
    reach(person, "robot")
    wait_for_retries(person, lambda: not queued(person))
    return person


def finish(lab, person):
    wait_for_retries(person, person.page.locator("[data-ending=finished]").count)
    assert list(exported(lab, "robot-trials").trial) == list(range(1, 9))
    assert queued(person) == []
    assert events(lab, "second-answer", "refused", "error") == []
    assert_nothing_lost(lab, person)


def deliver(request):
    """Takes a request to the server, without the browser hearing of it."""
    httpx.post(request.url, json=request.post_data_json, trust_env=False).raise_for_status()


def test_offline_for_minutes_loses_nothing_and_dates_each_answer(lab, context, clock, person):
    context.set_offline(True)
    person.play_trials(4)
    clock.advance(minutes=10)
    person.skip(600_000)
    person.play_trials(4)
    context.set_offline(False)
    finish(lab, person)

    with lab.db.read() as tx:
        robots = select(StoredResponse).filter_by(export="robot-trials").order_by("seq")
        waits = [row.received_at - row.answered_at for row in tx.scalars(robots)]
    assert [wait > timedelta(minutes=5) for wait in waits] == [True] * 4 + [False] * 4


def test_lost_replies_double_nothing(lab, person):
    requests = []

    def lose_every_other_reply(route):
        requests.append(route.request)
        if len(requests) % 2:
            deliver(route.request)
            route.abort()
        else:
            route.continue_()

    person.page.route("**/play/*", lose_every_other_reply)
    person.play_trials(8)
    finish(lab, person)
    assert len(requests) >= 4


def test_requests_that_arrive_twice_and_out_of_order_change_nothing(lab, person):
    held = HeldSaves(person.page)
    for _ in range(4):
        # Each attempt times out, and the next carries more.
        person.play_trials(2)
        attempts = len(held.routes)
        wait_for_retries(person, lambda n=attempts: len(held.routes) > n, step_ms=30_000)
    late = [route.request for route in reversed(held.routes)]
    for request in late:
        deliver(request)
    held.release()
    finish(lab, person)
    for request in late:
        deliver(request)
    finish(lab, person)


@pytest.mark.parametrize(
    "reply",
    [
        {"status": 503, "json": {"error": "Busy."}},
        {"status": 429, "json": {"error": "Slow down."}},
        {"status": 200, "content_type": "text/html", "body": "<h1>Sign in to the wi-fi</h1>"},
    ],
    ids=["busy", "throttled", "captive portal"],
)
@pytest.mark.long
def test_only_the_servers_own_200_acknowledges(lab, person, reply):
    attempts = []
    person.page.route(SAVES, lambda route: attempts.append(route.fulfill(**reply)))
    person.play_trials(8)
    wait_for_retries(person, lambda: len(attempts) > 3)
    assert len(queued(person)) == 8
    person.page.unroute(SAVES)
    finish(lab, person)


def test_retries_back_off(person):
    page, attempts = person.page, []
    page.route(SAVES, lambda route: route.abort())
    page.on("requestfailed", attempts.append)
    person.play_trials(1)
    freeze_timers(page)
    for _ in range(60):
        page.clock.run_for(1000)
    # Even at half of each delay, waits of 0.5, 1, 2, 4, 8 and then 15 s allow no more.
    assert 2 <= len(attempts) <= 14


def test_a_laptop_that_slept_in_mid_request_sends_again_on_waking(lab, clock, person):
    held = HeldSaves(person.page)
    person.play_trials(4)
    wait_for_retries(person, lambda: held.routes)
    held.routes.clear()
    held.release()

    clock.advance(hours=3)
    freeze_timers(person.page)
    person.page.clock.set_system_time(person.page.evaluate("Date.now()") / 1000 + 3 * 3600)
    before = len(stored(lab))
    person.page.evaluate("dispatchEvent(new Event('online'))")
    # The request's own timeout is still far off.
    wait_for_retries(person, lambda: len(stored(lab)) == before + 4, step_ms=1)
    person.page.clock.resume()
    person.play_trials(4)
    finish(lab, person)


def test_begin_waits_for_a_connection(lab, server, context):
    live_study(lab, short_robot(rounds=1))
    person = Participant(control_time(context).new_page(), clock=True)
    person.page.goto(server + prolific_link())
    context.set_offline(True)
    person.begin().skip(1000)
    expect(person.page.locator("[data-notice=offline]")).to_be_visible()
    context.set_offline(False)
    assert person.trial()["kind"] == "consent"


def test_a_lost_reply_to_begin_locks_nobody_out_even_without_a_submission_id(lab, server, page):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    live_study(lab)
    page.route("**/enter?*", lose_the_reply, times=1)
    person = Participant(page).begin(server + prolific_link(SESSION_ID=""))
    assert person.trial()["kind"] == "consent"
    assert list(exported(lab, "sessions").resumes) == [1]
