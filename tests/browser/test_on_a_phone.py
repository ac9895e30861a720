"""A whole wave by touch, in the longest language, on the smallest screens."""

from time import time

import pytest
from playwright.sync_api import expect

from cuewave.conduct.studies.lifecycle import create_study
from cuewave.core.resources import STATIC
from tests.browser.gem_player import read_the_offers
from tests.browser.participant import POLL_MS, Participant
from tests.browser.saved import control_time
from tests.browser.test_pseudo_language import CUT_OFF
from tests.support.experiments import launch_unpiloted
from tests.support.studies import exported, prolific_link

ANDROID = "Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 Chrome/130.0.0.0 Mobile Safari/537.36"
SCREENS = ((640, 360), (568, 320), (360, 640), (320, 568))
STUDY = """title = "Wohlbefindensuntersuchung"
language = "de"
help = "Die [Telefonseelsorge](tel:116123) ist immer erreichbar."
contact = { name = "Das Labor", email = "arbeitsgruppe.psychologie@universitaet.example.org" }
device.phones = true
alerts = [{ name = "risk", when = { answer = "worry.1", at_least = 3 } }]
rules = [{ name = "rushed", measure = "worry.seconds_per_item", below = 5 }]
waves = [
  { day = 0, base_pay = 9, parts = [
    "consent", "mood", "worry", "about", "titration", "ratings", "task", "debrief",
  ] },
  { day = 3, base_pay = 9, parts = ["robot"] },
]
[parts]
consent = { type = "consent", text = "Die Datenschutzgrundverordnungskonformität ist gewahrt." }
mood.type = "mood"
robot.type = "robot"
titration = { type = "titration", stable_trials = 2 }
ratings.type = "reward-ratings"
debrief = { type = "text", title = "Abschlussinformationen", text = "Vielen Dank." }
task = { type = "custom", folder = "experiment", typical_minutes = 1, phones = true }
[parts.worry]
type = "questionnaire"
title = "Beeinträchtigungen"
options = ["Überhaupt nicht", "An einzelnen Tagen", "An mehr als der Hälfte der Tage", "Immer"]
items = ["Ich war niedergeschlagen.", "Ich hatte Konzentrationsschwierigkeiten.", "Ich war müde."]
shuffle = false
item_required = { 3 = false }
[parts.about]
type = "form"
title = "Über Sie"
questions = [
  { name = "age", type = "number", label = "Alter", minimum = 0 },
  { name = "change", type = "number", label = "Gewichtsveränderung" },
  { name = "town", type = "line", label = "Wohnort" },
  { name = "work", type = "checkboxes", label = "Arbeit", options = ["Teilzeit", "Vollzeit"] },
  { name = "fun", type = "scale", label = "Freude", options = ["Gar keine", "Etwas", "Sehr viel"] },
  { name = "more", type = "text", label = "Anmerkungen", required = false },
]
"""
EXPERIMENT = b"""<!doctype html><script src="jspsych.js"></script><body><script>
class Tap {
  static info = { name: "tap", version: "1", parameters: {}, data: {} };
  trial(display) {
    display.innerHTML = "<button>Los</button>";
    return new Promise((done) => { display.firstChild.onclick = () => done({}); });
  }
}
const on_finish = () => { document.body.innerHTML = "Das war alles. ".repeat(40); };
initJsPsych({ on_finish }).run([{ type: Tap }]);
</script>"""

_UNFIT = """() => {
  const shown = (selector) => [...document.querySelectorAll(selector)]
    .filter((each) => each.checkVisibility({ visibilityProperty: true }));
  const targets = shown("button, .button, summary, label:has(input), .track, input:not(label *)");
  const small = targets.filter((each) => Math.min(each.offsetWidth, each.offsetHeight) < 44);
  const zooming = shown("input:not(label *), textarea")
    .filter((each) => Number.parseFloat(getComputedStyle(each).fontSize) < 16);
  const keys = document.body.innerText.match(/klick|taste/gi) ?? [];
  return [...[...small, ...zooming, ...shown("kbd")].map((each) => each.outerHTML), ...keys];
}"""


def look(page):
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate(CUT_OFF) + page.evaluate(_UNFIT) == []


def tap(page, selector):
    """The browser turns it into a click a little later, by when nothing must have moved."""
    page.evaluate("window.tapped = false; addEventListener('click', () => (tapped = true), true)")
    page.tap(selector)
    page.wait_for_function("() => window.tapped", polling=POLL_MS)


def slide(page, selector, start, end):
    """With a finger, between two shares of the element's width."""
    box, touch = page.locator(selector).bounding_box(), page.context.new_cdp_session(page)
    for kind, share in (("Start", start), ("Move", (start + end) / 2), ("Move", end)):
        point = {"x": box["x"] + share * box["width"], "y": box["y"] + box["height"] / 2}
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": [point]})
    # A finger that lifts at speed starts a fling, which would swallow the next tap.
    lift = {"type": "touchEnd", "touchPoints": [], "timestamp": time() + 0.2}
    touch.send("Input.dispatchTouchEvent", lift)


def go_on(person, trial):
    for _ in trial["show"].get("pages", [1]):
        person.skip(500)
        tap(person.page, "#stage .primary")


def rate_mood(person, trial):
    page = person.page
    for index in range(3):
        tap(page, f".bar button >> nth={index}")
        look(page)
        tap(page, "dialog button")
    page.wait_for_selector(".mood[data-state=ready]")
    slide(page, ".track", 0.2, 0.75)
    person.skip(1000)


def fill_in_two_goes(person, trial):
    """The phone discards the page, as it may while it is locked."""
    page = person.page
    person.skip(30_000)
    for item, answer in ((0, 3), (1, 1)):
        tap(page, f"label:has([name=item-{item}][value='{answer}'])")
    page.reload()
    tap(page, "#begin")
    person.trial()
    expect(page.locator(".help-now a")).to_be_visible()
    look(page)
    tap(page, "#stage .primary")


def fill_form(person, trial):
    page = person.page
    tap(page, "#stage .primary")
    expect(page.locator(".complaint:not(:empty)")).to_have_count(5)
    look(page)
    keyboards = [page.get_attribute(f"#field-{n}", "inputmode") for n in (0, 1)]
    assert keyboards == ["decimal", "text"]
    for index, typed in enumerate(("30", "-1,5", "Ulm")):
        page.fill(f"#field-{index}", typed)
    tap(page, "text=Teilzeit")
    tap(page, "text=Etwas")
    tap(page, "#stage .primary")


def choose_money(person, trial):
    choice = trial["show"]["options"][0]["amount"] < 15
    read_the_offers(person)
    tap(person.page, f".reward-pair button >> nth={choice:d}")
    person.skip(250)


def rate(person, trial):
    person.page.tap("[type=range]")
    expect(person.page.locator(".moved")).to_be_visible()
    tap(person.page, "#stage .primary")


def play_own(person, trial):
    person.page.frame_locator("iframe").locator("button").tap()
    expect(person.page.locator(".task-note button")).to_be_visible()
    look(person.page)
    tap(person.page, ".task-note button")


HANDLERS = {"consent": go_on, "pages": go_on, "mood": rate_mood, "form": fill_form}
HANDLERS |= {"questionnaire": fill_in_two_goes, "money-choice": choose_money}
HANDLERS |= {"attractiveness": rate, "custom": play_own}


@pytest.mark.long
def test_a_wave_without_a_keyboard_task(lab, server, new_context):
    files = {"experiment/index.html": EXPERIMENT}
    files["experiment/jspsych.js"] = (STATIC / "jspsych.js").read_bytes()
    create_study(lab, "study", STUDY, files)
    launch_unpiloted(lab)
    size = {"width": 320, "height": 568}
    phone = new_context(viewport=size, is_mobile=True, has_touch=True, user_agent=ANDROID)
    phone.grant_permissions(["clipboard-read", "clipboard-write"])
    page = control_time(phone).new_page()
    person, seen = Participant(page, HANDLERS, clock=True), set()
    page.goto(server + prolific_link())
    look(page)
    tap(page, "#begin")
    while trial := person.trial():
        if trial["kind"] not in seen:
            look(page)
        seen.add(trial["kind"])
        # Sooner, a tap in the same place would be the second half of a double one.
        person.skip(500)
        person.answer(trial)
    tap(page, "text=Code kopieren")
    expect(page.locator("[data-ending=finished]")).to_contain_text("Kopiert.")
    look(page)
    assert page.evaluate("navigator.clipboard.readText()") == page.inner_text(".code code")
    assert page.evaluate("sessionStorage.length") == 0
    assert (seen, person.errors) == (set(HANDLERS), [])

    [session] = exported(lab, "sessions").itertuples()
    assert (session.device, session.excluded, session.about_change) == ("phone", 0, -1.5)
    assert abs(session.mood_value - 0.75) < 0.01
    answers = exported(lab, "surveys").query("instrument == 'worry'").value
    assert answers.dropna().astype(int).tolist() == [3, 1]
    assert session.worry_seconds_per_item >= 10
