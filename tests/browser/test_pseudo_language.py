"""In a made-up language no screen has English, and none is cut off in the smallest window."""

import re

import pytest
from flask import render_template
from playwright.sync_api import expect

from cuewave.conduct.payments.ledger import KINDS
from cuewave.conduct.sessions.endings import Earned, Ending
from cuewave.conduct.sessions.windows import Window
from cuewave.conduct.studies.lifecycle import create_study, current_file, launch_study
from cuewave.core.language import speaking
from cuewave.platforms.base import Arrival, Departure
from cuewave.platforms.links import PLATFORMS
from cuewave.study.starters import derive
from tests.browser.browsers import ROOT
from tests.browser.gem_player import GEM_HANDLERS, reach, read_the_offers
from tests.browser.participant import Participant, fill_form
from tests.browser.robot_player import play_robot_well
from tests.browser.saved import control_time
from tests.support.pseudo_language import english_in, in_pseudo_language
from tests.support.studies import exported, filled_in, prolific_link

SMALLEST = {"width": 800, "height": 500}

_WORDS = """() => {
  const elements = [...document.querySelectorAll("title, body *:not(script)")];
  return elements.flatMap((element) => [
    ...[...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE)
      .filter(() => element.tagName !== "CODE").map((node) => node.data),
    ...["aria-label", "title", "alt", "placeholder"].map((name) => element.getAttribute(name)),
    ...["::before", "::after"].map((part) => getComputedStyle(element, part).content)
      .filter((content) => content.startsWith('"')),
  ]).filter(Boolean).join(" ");
}"""

# Text may lie below the window only where the person can scroll to it.
CUT_OFF = """() => {
  const found = [...document.querySelectorAll("html, #stage, dialog, .bar, button, .card")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.className);
  const onTop = document.querySelector(".cover") ?? document.body;
  const texts = document.createTreeWalker(onTop, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); ) {
    const range = new Range();
    range.selectNodeContents(text);
    const box = range.getBoundingClientRect();
    if (!box.width || !text.data.trim()) continue;
    let scrolls = false;
    for (let outer = text.parentElement; outer; outer = outer.parentElement) {
      const { overflowY } = getComputedStyle(outer);
      const edge = outer.getBoundingClientRect();
      // A label that only screen readers get is hidden in a box of one pixel.
      if (edge.width === 1) break;
      if (overflowY === "visible" && outer !== document.documentElement) continue;
      const above = box.top + outer.scrollTop < edge.top - 1;
      const below = box.bottom > edge.bottom + 1;
      const beside = box.left < edge.left - 1 || box.right > edge.right + 1;
      const mayScroll = overflowY === "auto" || outer === document.documentElement;
      if (beside || (!scrolls && (above || (below && !mayScroll)))) found.push(text.data);
      scrolls ||= mayScroll;
    }
  }
  return found;
}"""


def look(page):
    assert english_in(page.evaluate(_WORDS)) == []
    assert page.evaluate(CUT_OFF) == []


def open_study(lab, server, new_context, changes, handlers):
    create_study(lab, "study", in_pseudo_language(filled_in(derive(changes))))
    launch_study(lab, "study")
    page = control_time(new_context(viewport=SMALLEST)).new_page()
    person = Participant(page, handlers, clock=True)
    page.goto(server + prolific_link())
    look(page)
    return person.begin()


def play_and_look(person, until=lambda trial: False):
    """Gives the kinds of trial that it saw."""
    page, kinds = person.page, set()
    while (trial := person.trial()) and not until(trial):
        kind = trial["kind"]
        if kind in {"questionnaire", "attractiveness"} - kinds:
            page.press("#stage .primary", "Enter")
            expect(page.locator(".complaint:not(:empty)").first).to_be_visible()
        if kind not in kinds or kind in ("pages", "pause", "form"):
            look(page)
        kinds.add(kind)
        person.answer(trial)
    look(page)
    return kinds


ROBOTS = """based_on = "robot-standard"
rules = []
waves = [
  { day = 0, base_pay = 9, parts = ["consent", "mood", "gad7", "robot", "demographics"] },
  { day = 3, base_pay = 9, parts = ["robot"] },
]
parts.mood.type = "mood"
parts.robot = { blocks = 1, rounds = 1, quiz_attempts = 1 }
"""


@pytest.mark.long
def test_the_robots_with_their_questions_dialogs_and_notices(lab, server, new_context):
    def with_a_decimal_comma(person, trial):
        return fill_form(person, trial, {"age": "30,5"})

    handlers = {"robot": play_robot_well, "form": with_a_decimal_comma}
    person = open_study(lab, server, new_context, ROBOTS, handlers)
    page = person.page
    kinds = play_and_look(person, until=lambda trial: trial["kind"] == "robot")
    page.evaluate("frameClock.until('window')")
    buttons = page.locator(".bar button")
    for index in {*range(buttons.count())} - {buttons.count() - 2}:  # All but full screen.
        buttons.nth(index).click()
        expect(page.locator("dialog")).to_be_visible()
        page.evaluate("frameClock.until('feedback')")
        look(page)
        page.keyboard.press("Escape")
    expect(page.locator(".timing-pause")).to_be_visible()
    look(page)
    kinds |= play_and_look(person, until=lambda trial: trial["part"] == "demographics")

    page.route("**/play/next", lambda route: route.fulfill(status=404))
    page.context.set_offline(True)
    page.press("#stage .primary", "Enter")
    look(page)
    person.answer(person.trial())
    person.skip(10_000)
    expect(page.locator("[data-notice=offline]")).to_be_visible()
    look(page)
    page.context.set_offline(False)
    expect(page.locator(".problem")).to_be_visible()
    look(page)
    page.unroute("**/play/next")
    page.click(".problem .primary")
    expect(page.locator("[data-ending=finished]")).to_be_visible()
    look(page)
    assert kinds == {"consent", "mood", "questionnaire", "pages", "pause", "robot", "form"}
    assert exported(lab, "surveys").set_index("item").value["age"] == 30.5
    assert person.errors == []


GEMS = """based_on = "gem-demo-short"
waves = [{ day = 0, base_pay = 9, parts = ["consent", "titration", "gem", "lottery"] }]
parts.titration.stable_trials = 2

[parts.gem]
rate_gems = true
practice_trials = 1
trials_per_condition = 1
query_every = 4
blocks = 2
"""


@pytest.mark.long
def test_the_gems_with_their_titration_and_lottery(lab, server, new_context):
    def wait_or_not(person, trial):
        choice = trial["show"]["options"][0]["amount"] < 15
        read_the_offers(person)
        person.page.keyboard.press(("ArrowLeft", "ArrowRight")[choice])
        person.skip(250)

    def play_gem(person, trial):
        reach(person, "cue", 200)
        if trial["show"]["rewarded"] == "go" and trial["show"].get("practice"):
            person.page.keyboard.press("Space")
        reach(person, "feedback", 1500)
        look(person.page)
        person.frame.evaluate("frameClock.until()")

    def pass_target(person, trial):
        reach(person, "target", 50)
        look(person.page)
        GEM_HANDLERS["gem-target"](person, trial)

    def answer_query(person, trial):
        person.page.keyboard.press("ArrowLeft")
        look(person.page)
        person.page.keyboard.press("Space")

    handlers = GEM_HANDLERS | {"money-choice": wait_or_not, "gem": play_gem}
    handlers |= {"gem-target": pass_target, "gem-query": answer_query}
    person = open_study(lab, server, new_context, GEMS, handlers)
    assert play_and_look(person) == {"consent", "pages", "pause", *handlers}
    assert (person.finish(), person.errors) == ("finished", [])


def test_from_right_to_left_a_lists_bullets_are_on_the_right(lab, server, new_context):
    create_study(lab, "study", f'language = "ar"\n{filled_in(derive(ROBOTS))}')
    page = new_context(viewport=SMALLEST).new_page()
    page.goto(server + prolific_link())
    facts, first = page.locator(".facts"), page.locator(".facts li").first
    outer, inner = facts.bounding_box(), first.bounding_box()
    left = inner["x"] - outer["x"]
    assert outer["width"] - inner["width"] - left > left
    expect(first).to_have_css("direction", "rtl")


def test_every_ending(lab, app, server, clock, new_context):
    page = open_study(lab, server, new_context, ROBOTS, {}).page
    page.wait_for_selector(".consent")
    template = (ROOT / "templates/participant/ending.html").read_text(encoding="utf-8")
    names = {*re.findall(r'name == "(.*?)"', template), "not-invited"}
    assert len(names) > 15
    file, window = current_file(lab, "study"), Window(2, 3, clock(), clock())
    earned = [
        Earned(label, 10, "EUR", clock() if n % 2 else None, n > 3)
        for n, label in enumerate(KINDS.values())
    ]
    for n, name in enumerate(sorted(names)):
        outcome = ("finished", "ineligible", "declined")[n % 3]
        departure = Departure(
            outcome, file, file.wave(1), Arrival("prolific", "P"), "C" * (n % 2) or None
        )
        with app.test_request_context(), speaking(file.speech):
            back = PLATFORMS["prolific"].hand_back(departure)
            ending = Ending(
                name, "study", file, back, earned, window, window, clock(), withdrawn=True
            )
            html = render_template("participant/ending.html", ending=ending, file=file)
        page.evaluate("(html) => { document.querySelector('#stage').innerHTML = html; }", html)
        look(page)

    page.locator("h1").evaluate("(heading) => heading.append(' So'.repeat(60))")
    page.locator("h1").evaluate("(heading) => { heading.style.whiteSpace = 'nowrap'; }")
    assert english_in(page.evaluate(_WORDS))
    assert page.evaluate(CUT_OFF)
