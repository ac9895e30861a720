"""The common screens, each shown alone, with the server's replies stood in for."""

import pytest
from playwright.sync_api import expect

from cuewave.web.prose import for_display
from tests.browser.participant import Participant, fill_form
from tests.browser.saved import freeze_timers, wait_for_retries
from tests.support.studies import live_study, prolific_link


class Screen(Participant):
    def show(self, kind, **show):
        def trial(seq, kind, show):
            return {"seq": seq, "kind": kind, "part": "p", "show": show, "progress": 0}

        after = trial(2, "pause", {"title": "After", "text": ""})
        shown = trial(1, kind, {"title": "Title", "text": ""} | show)
        step = {"trials": for_display([shown, after])}
        self.page.route("**/play/next", lambda route: route.fulfill(json=step))
        self.page.route("**/play/save", lambda route: route.fulfill(json={"live": True}))
        freeze_timers(self.page)
        return self.begin().trial()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    @property
    def still_up(self):
        return self.page.get_attribute("#stage", "data-seq") == "1"

    def response(self):
        wait_for_retries(self, lambda: self.acknowledged, step_ms=0)
        return self.acknowledged[1]


@pytest.fixture
def screen(lab, server, page):
    live_study(lab)
    page.clock.install()
    screen = Screen(page, clock=True)
    page.goto(server + prolific_link())
    yield screen
    assert screen.errors == []


def field(name, kind, options=(), required=True, minimum=None, maximum=None):
    limits = {"required": required, "minimum": minimum, "maximum": maximum, "max_length": 50}
    return {"name": name, "label": name, "type": kind, "options": list(options)} | limits


def test_prose_has_its_marks_and_is_never_html(screen):
    text = "# Head\r\nA **bold\nmove** <b>x</b>\n- one\n  more\n- two\n\n\nLast - really"
    screen.show("consent", text=text, who_may_take_part=[])
    assert " ".join(screen.page.inner_html(".prose").split()).replace("> <", "><") == (
        "<h2>Head</h2><p>A <strong>bold move</strong> &lt;b&gt;x&lt;/b&gt;</p>"
        "<ul><li>one more</li><li>two</li></ul><p>Last - really</p>"
    )


def test_pages_turn_both_ways_and_report_only_their_duration(screen):
    pages = [{"title": title, "text": "", "figure": None} for title in "ABC"]
    screen.show("pages", pages=pages, button="Start")
    heading = screen.page.get_by_role("heading")
    screen.press("ArrowLeft", "ArrowRight", "ArrowRight")
    expect(heading).to_have_text("C")
    screen.page.click("text=Back")
    expect(heading).to_have_text("B")
    screen.press("Tab", "Space")
    expect(screen.page.locator(":focus")).to_have_text("Start")
    screen.skip(1234)
    screen.press("Enter")
    assert screen.response() == {"duration_ms": 1234}


def test_a_pause_ends_only_on_a_fresh_space_after_its_countdown(screen):
    screen.show("pause", seconds=3)
    screen.skip(1500)
    expect(screen.page.get_by_role("timer")).to_contain_text("2 seconds")
    screen.page.keyboard.down("Space")
    screen.skip(1500)
    screen.page.keyboard.down("Space")
    screen.page.keyboard.up("Space")
    screen.press("Enter")
    assert screen.still_up
    screen.press("Space")
    screen.skip(150)
    assert screen.response() == {"duration_ms": 3000}


def test_mood_is_the_share_of_the_track_at_the_first_click_once_active(screen):
    screen.show("mood", prompt="How are you?")
    track = screen.page.get_by_role("slider").bounding_box()

    def click(share):
        screen.page.mouse.click(track["x"] + share * track["width"], track["y"] + 5)

    click(0.9)
    screen.skip(500)
    screen.page.press("#stage", "Enter")
    click(0.25)
    click(0.6)
    screen.skip(999)
    assert screen.still_up
    screen.skip(1)
    assert screen.response() == {"value": pytest.approx(0.25, abs=0.003), "duration_ms": 1500}


def test_a_questionnaire_needs_every_item_and_works_by_keyboard(screen):
    screen.show("questionnaire", options=["No", "Maybe", "Yes"], items=["One", "Two"])
    screen.press("Tab", "Space", "Tab", "Tab", "Space")
    expect(screen.page.get_by_role("alert")).to_have_text("1 question still needs an answer.")
    assert screen.still_up
    screen.press("ArrowRight", "ArrowRight", "Tab", "Space")
    assert screen.response()["answers"] == [0, 2]


def test_a_form_reports_each_type_and_null_for_what_was_left_out(screen):
    answers = {"choice": 0, "scale": 1, "checkboxes": [0, 1], "number": 0, "line": "é 😀"}
    answers["text"] = 'a,"b"\nc'
    options = {kind: "AB" * (kind in ("choice", "scale", "checkboxes")) for kind in answers}
    fields = [field(kind, kind, options[kind]) for kind in answers]
    fields += [field(f"no-{kind}", kind, options[kind], required=False) for kind in answers]
    answers |= {f"no-{kind}": None for kind in answers}
    fill_form(screen, screen.show("form", fields=fields), answers)
    assert screen.response()["answers"] == answers


def test_a_form_names_what_is_wrong_and_keeps_what_was_typed(screen):
    fields = [field("age", "number", minimum=18, maximum=100), field("job", "line")]
    screen.show("form", fields=fields)
    screen.page.get_by_label("job").press_sequentially("bus driver")
    for wrong in ("", "17", "101", "twenty", "2,5", "0x20"):
        screen.page.get_by_label("age").fill(wrong)
        screen.page.press(".primary", "Space")
        complaint = "from 18 to 100" if wrong else "Please answer"
        expect(screen.page.locator("[data-name=age]")).to_contain_text(complaint)
    screen.page.get_by_label("age").fill(" ２５ ")
    screen.press("Enter")
    assert screen.still_up
    screen.page.press(".primary", "Space")
    assert screen.response()["answers"] == {"age": 25, "job": "bus driver"}
