"""A withdrawal that was confirmed is sent, however the page ends."""

import pytest
from playwright.sync_api import expect

from tests.browser.saved import arrive, control_time, queued, reach, stored
from tests.browser.test_screens_bar import withdraw
from tests.support.servers import wait_until
from tests.support.studies import exported, live_study, prolific_link, short_robot


@pytest.fixture(autouse=True)
def last_notice(lab, server, context):
    """Someone withdraws with deletion while offline, and closes the tab."""
    live_study(lab, short_robot(rounds=1))
    person = arrive(control_time(context), server)
    reach(person, "robot")
    person.page.evaluate("void (fetch = () => Promise.reject(new TypeError('offline')))")
    person.play_trials(2)
    withdraw(person.page, "Delete them", "my reason")
    person.skip(9000)
    notice = person.page.inner_text(".notice")
    person.page.close()
    assert stored(lab) != {}
    return notice


def test_the_notice_says_that_it_has_not_arrived(last_notice):
    assert "withdrawal has not reached us" in last_notice


def test_opening_the_link_again_sends_it_without_a_click_and_resumes_nothing(lab, server, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url.rpartition("/")[2]))
    page.goto(server + prolific_link())
    expect(page.locator(".ending")).to_contain_text("deleted", timeout=10_000)
    assert stored(lab) == {}
    assert "next" not in asked
    assert "partial" in list(exported(lab, "payments").kind)
    kept = page.evaluate("JSON.stringify(localStorage)")
    assert "my reason" not in kept
    assert "rt_ms" not in kept


def test_another_link_of_theirs_sends_it_too_and_does_not_resume(lab, server, context):
    person = arrive(context, server, link=server + prolific_link(SESSION_ID="a-new-one"))
    assert person.trial() is None
    assert (stored(lab), queued(person)) == ({}, [])


def test_a_refusal_by_a_proxy_does_not_make_the_browser_forget_it(lab, server, page):
    page.route("**/play/withdraw", lambda route: route.fulfill(status=403, body="No"), times=1)
    page.goto(server + prolific_link())
    expect(page.locator(".problem")).to_be_visible(timeout=10_000)
    page.reload()
    wait_until(lambda: page.wait_for_timeout(10) or stored(lab) == {}, 20)
