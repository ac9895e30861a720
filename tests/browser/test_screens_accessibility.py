import re

import pytest
from flask import render_template
from playwright.sync_api import expect

from cuewave.conduct.sessions.endings import Earned, Ending
from cuewave.conduct.sessions.windows import Window
from cuewave.conduct.studies.lifecycle import find_study
from tests.browser.accessibility import assert_accessible
from tests.browser.browsers import ROOT
from tests.browser.participant import Participant
from tests.browser.robot_player import play_robot
from tests.browser.saved import control_time, reach
from tests.support.studies import live_study, prolific_link, short_robot

SMALL = {"width": 800, "height": 500}
PHONE = {"width": 340, "height": 640}


@pytest.mark.long
def test_every_screen_of_a_session_in_a_small_window(lab, server, new_context):
    forms = ["demographics", "ratings", "comments"]
    live_study(lab, short_robot(rounds=1, before=["mood", "sample-worry"], after=forms))
    page = control_time(new_context(viewport=SMALL)).new_page()
    person = Participant(page, {"robot": play_robot}, clock=True).begin(server + prolific_link())
    seen = set()
    while trial := person.trial():
        kind = trial["kind"]
        if kind == "pages":
            for _ in trial["show"]["pages"][1:]:
                assert_accessible(page)
                page.keyboard.press("ArrowRight")
            for _ in trial["show"]["pages"][1:]:
                page.keyboard.press("ArrowLeft")
        if kind == "questionnaire" or trial["part"] == "demographics":
            page.press("#stage .primary", "Enter")
            expect(page.locator(".complaint:not(:empty)").first).to_be_visible()
        if (kind, trial["part"]) not in seen:
            assert_accessible(page)
        seen.add((kind, trial["part"]))
        person.answer(trial)

    assert {kind for kind, _ in seen} == person.handlers.keys()
    assert person.finish() == "finished"
    assert_accessible(page)
    assert person.errors == []


@pytest.mark.long
def test_dialogs_notices_and_problems(lab, server, new_context):
    live_study(lab)
    page = control_time(new_context(viewport=SMALL)).new_page()
    person = Participant(page, clock=True).begin(server + prolific_link())
    pages = reach(person, "pages")
    for label in ("Consent form", "Withdraw"):
        page.click(f".bar >> text={label}")
        assert_accessible(page)
        page.keyboard.press("Escape")

    page.route("**/play/next", lambda route: route.fulfill(status=404, json={"error": "Gone."}))
    page.context.set_offline(True)
    person.answer(pages)
    person.skip(10_000)
    expect(page.locator(".notice")).to_contain_text("lab@example.org")
    assert_accessible(page)

    page.context.set_offline(False)
    expect(page.locator(".problem")).to_contain_text("Gone.")
    assert_accessible(page)


def test_the_pages_before_a_session_on_a_phone(lab, server, new_context):
    live_study(lab)
    page = new_context(viewport=PHONE).new_page()
    preview = "/s/study?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE"
    for path in (prolific_link(), "/s/study", preview):
        page.goto(server + path)
        assert_accessible(page)


def test_every_ending_on_a_phone(lab, app, server, clock, new_context):
    live_study(lab)
    template = (ROOT / "templates/participant/ending.html").read_text(encoding="utf-8")
    names = [*re.findall(r'name == "(.*?)"', template), "not-invited"]
    assert len(names) > 10
    with lab.db.read() as tx:
        file = lab.file(tx, find_study(tx, "study"))
    window = Window(2, 3, clock(), clock())
    earned = (Earned("Prize", 10, "USD", clock(), True),)

    page = new_context(viewport=PHONE).new_page()
    page.goto(server + prolific_link())
    for name in names:
        ending = Ending(name, "study", file, None, earned, window, window, clock(), withdrawn=True)
        with app.test_request_context():
            html = render_template("participant/ending.html", ending=ending, file=file)
        page.evaluate("(html) => { document.querySelector('#stage').innerHTML = html; }", html)
        assert_accessible(page)
