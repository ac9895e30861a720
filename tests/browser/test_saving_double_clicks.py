from playwright.sync_api import expect

from tests.browser.participant import Participant
from tests.browser.robot_player import play_robot
from tests.browser.saved import (
    arrive,
    control_time,
    events,
    freeze_timers,
    reach,
    session_ids,
    stored,
)
from tests.support.studies import exported, live_study, prolific_link, short_robot


def click(page, selector, count):
    """One click of a series: the browser numbers those that follow each other quickly."""
    page.hover(selector)
    page.mouse.down(click_count=count)
    page.mouse.up(click_count=count)


def test_double_clicking_every_button_makes_one_of_everything(lab, server, context):
    live_study(lab, short_robot(rounds=1, after=["comments"]))
    page = control_time(context).new_page()

    def double_click(participant, trial):
        for _ in trial["show"].get("pages", [None]):
            page.dblclick("#stage .primary")
        return {}

    handlers = dict.fromkeys(["consent", "pages", "form"], double_click)
    person = Participant(page, handlers | {"robot": play_robot}, clock=True)
    page.goto(server + prolific_link())
    freeze_timers(page)
    page.dblclick("#begin")

    assert person.finish() == "finished"
    assert list(stored(lab)) == [trial["seq"] for trial in person.shown]
    assert len(session_ids(lab)) == 1
    assert events(lab, "resumed", "second-answer", "error") == []
    assert exported(lab, "payments").kind.is_unique


def test_the_second_click_never_answers_the_following_screen(lab, server, context):
    live_study(lab)
    page = control_time(context).new_page()
    person = Participant(page, clock=True)
    page.goto(server + prolific_link())
    freeze_timers(page)
    click(page, "#begin", 1)
    consent = person.trial()
    click(page, ".consent .primary", 2)
    assert page.get_attribute("#stage", "data-seq") == str(consent["seq"])

    person.skip(600)
    click(page, ".consent .primary", 3)
    expect(page.locator("#stage")).to_have_attribute("data-kind", "pages")


def test_a_double_click_turns_one_page(lab, server, context):
    live_study(lab)
    person = arrive(control_time(context), server)
    assert len(reach(person, "pages")["show"]["pages"]) > 2
    freeze_timers(person.page)
    person.page.dblclick(".pages .primary")
    expect(person.page.locator(".pages .actions")).to_contain_text("Page 2 of")
