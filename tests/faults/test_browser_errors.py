"""Refused and unreadable responses, and script errors."""

import pytest
from playwright.sync_api import expect

from tests.browser.saved import (
    SAVES,
    arrive,
    assert_nothing_lost,
    control_time,
    events,
    queued,
    reach,
    session_ids,
    stored,
    wait_for_retries,
)
from tests.support.studies import exported, live_study, prolific_link, short_robot


@pytest.fixture
def person(lab, server, context):
    live_study(lab, short_robot(before=["sample-worry"]))
    return arrive(control_time(context), server)


def spoil(person, seq, change):
    """Changes one trial's responses on their way to the server."""

    def handle(route):
        body = route.request.post_data_json
        for response in body["responses"]:
            if response["seq"] == seq:
                response.update(change)
        route.continue_(post_data=body)

    person.page.route(SAVES, handle)


@pytest.mark.long
def test_a_refused_response_is_set_aside_and_the_rest_go_through(lab, context, person):
    first = reach(person, "robot")["seq"]
    spoil(person, first + 2, {"seq": 999})
    context.set_offline(True)
    person.play_trials(6)
    context.set_offline(False)
    wait_for_retries(person, lambda: events(lab, "refused"))

    assert events(lab, "refused") == [
        ("refused", first + 2, "Trial 999 was never issued in this session.")
    ]
    assert person.answered.keys() - stored(lab).keys() == {first + 2}
    assert [response["seq"] for response in queued(person)] == [first + 2]
    person.play_trials(2)
    assert person.trial()["seq"] == first + 2


@pytest.mark.long
def test_a_refusal_that_has_passed_costs_no_trial(lab, person):
    reach(person, "robot")
    person.page.route(SAVES, lambda route: route.fulfill(status=404, body="No such site"))
    person.play_trials(3)
    person.page.unroute(SAVES)
    assert person.finish() == "finished"
    assert [trial["kind"] for trial in person.shown].count("robot") == 8
    assert_nothing_lost(lab, person)


@pytest.mark.long
def test_an_unreadable_answer_is_asked_again_three_times_and_then_explained(lab, person):
    seq = reach(person, "pages")["seq"]
    spoil(person, seq, {"data": {"duration_ms": "long"}})
    person.play()
    assert [trial["seq"] for trial in person.shown].count(seq) == 4
    expect(person.page.locator(".problem")).to_contain_text("lab@example.org")

    person.page.unroute(SAVES)
    person.page.click("text=Try again")
    assert person.finish() == "finished"


def test_a_script_error_is_reported_and_offers_a_way_forward(lab, person):
    trial = reach(person, "questionnaire")
    person.page.evaluate("void (Element.prototype.scrollIntoView = undefined)")
    person.page.click(".questionnaire .primary")
    expect(person.page.locator(".problem")).to_contain_text("scrollIntoView")
    wait_for_retries(person, lambda: events(lab, "error"))
    [reported] = exported(lab, "events").query("event == 'error'").detail
    assert "scrollIntoView" in reported
    assert events(lab, "error")[0].seq == trial["seq"]

    person.errors.clear()
    person.page.click("text=Try again")
    assert person.trial() == trial
    assert person.finish() == "finished"
    assert_nothing_lost(lab, person)


@pytest.mark.parametrize(
    ("change", "named"), [({"kind": "newer"}, "newer"), ({"show": {}}, "parameter")]
)
def test_a_trial_that_cannot_start_is_reported_and_can_be_tried_again(lab, person, change, named):
    def handle(route):
        step = route.fetch().json()
        step["trials"][0].update(change)
        route.fulfill(json=step)

    consent = person.trial()
    person.page.route("**/play/next", handle, times=1)
    person.answer(consent)
    expect(person.page.locator(".problem")).to_contain_text(named)
    person.page.click("text=Try again")
    assert person.finish() == "finished"
    assert [named in event.detail for event in events(lab, "error")] == [True]
    assert_nothing_lost(lab, person)


def test_errors_from_elsewhere_are_bounded_private_and_stop_nothing(lab, person):
    trial = reach(person, "robot")
    person.page.evaluate("for (let i = 0; i < 100; i++) reportError(new Error(location.href))")
    assert person.trial() == trial
    assert person.finish() == "finished"
    details = [event.detail for event in events(lab, "error")]
    assert len(details) == 20
    assert all("/s/study" in detail and "P1" not in detail for detail in details)


@pytest.mark.parametrize("name", ["runner.css", "runner.js"])
def test_a_missing_file_is_named_before_anyone_is_enrolled(lab, server, page, name):
    live_study(lab)
    page.route(f"**/{name}*", lambda route: route.abort())
    page.goto(server + prolific_link())
    if name == "runner.css":
        page.click("#begin")
    else:
        page.evaluate("for (const delay of document.getAnimations()) delay.finish()")
    expect(page.get_by_text(f"The file {name}")).to_be_visible()
    assert session_ids(lab) == []
