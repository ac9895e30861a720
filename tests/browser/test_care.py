"""Skipping, help and links, as a participant meets them."""

import pytest
from playwright.sync_api import expect

from tests.browser.participant import Participant
from tests.browser.saved import events
from tests.conduct.alerts.studies import launch
from tests.support.studies import exported, prolific_link


def choose(page, item, option):
    page.get_by_role("radiogroup", name=item).get_by_label(option).check()


def go_on(page):
    page.get_by_role("button", name="Continue").click()


@pytest.mark.long
def test_help_comes_at_the_choice_and_before_the_ending(lab, server, page):
    launch(lab)
    referrers = []

    def other_site(route):
        referrers.append(route.request.headers.get("referer"))
        route.fulfill(body="Help")

    page.context.route("https://help.example/**", other_site)
    person = Participant(page).begin(server + prolific_link())
    person.play(until=lambda trial: trial["kind"] == "questionnaire")
    choose(page, "Feeling low", "Often")
    choose(page, "Thinking of harm", "Often")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="call now").click()
    opened.value.wait_for_load_state()
    # A headless page never loses the focus by itself.
    for change in ("blur", "focus"):
        page.evaluate("(type) => dispatchEvent(new Event(type))", change)
    assert (referrers, len(exported(lab, "alerts"))) == ([None], 0)

    page.get_by_role("radiogroup", name="Thinking of harm").get_by_text("Clear").click()
    expect(page.get_by_role("link", name="call now")).to_be_hidden()
    page.get_by_role("button", name="Continue").dblclick()
    expect(page.get_by_text("To skip them, go on again")).to_be_visible()
    choose(page, "Thinking of harm", "Often")
    go_on(page)

    # The total calls for help too, which only the server could tell.
    expect(page.locator("dialog .prose")).to_have_text("Talk to someone.")
    page.get_by_role("button", name="Back to the study").click()
    page.get_by_role("group", name="Adult?").get_by_label("No").check()
    go_on(page)
    expect(page.get_by_text("To skip it, go on again")).to_be_visible()
    page.get_by_role("button", name="Help").click()
    page.get_by_role("button", name="Back to the study").click()
    page.evaluate("dispatchEvent(new Event('blur'))")
    go_on(page)

    expect(page.locator("[data-ending=ineligible]")).to_be_visible()
    expect(page.get_by_role("link", name="call now")).to_be_in_viewport()
    page.click("#help summary")
    expect(page.locator("#help a")).to_be_in_viewport()
    assert exported(lab, "alerts").alert.tolist() == ["harm", "low"]
    assert exported(lab, "surveys").set_index("item").value.isna()[["q01", "safe"]].all()
    assert (len(events(lab, "blur")), person.errors) == (1, [])
