"""The ways in which unedited experiments end, and those that only look like an end."""

import time

import pytest
from playwright.sync_api import expect

from tests.browser.own_experiment import last_input
from tests.browser.unedited import events, let_it_decide, names_saved, page_with, play_in_turn
from tests.support.servers import wait_until
from tests.support.studies import exported


def expect_to_finish(page):
    expect(page.locator(".ending")).to_have_attribute("data-ending", "finished")


@pytest.mark.long
def test_a_last_page_stays_to_be_read_and_then_finishes(lab, server, page):
    skipped = '{ timeline: [endless("Sorry")], conditional_function: () => false }'
    pages = {
        "v6": page_with(f'start([quick("a"), endless("Six. Close this window."), {skipped}])', 6),
        "v7": page_with(
            'start([quick("a"), endless(`Seven. <a href="${PROLIFIC}">Hand in</a>`)])', 7
        ),
        "written": page_with(
            'start([quick("a")], { on_finish() { document.write("Eight."); document.close(); } })'
        ),
        "v8": page_with(
            'start([quick("a"), shows("Your code is AB12CD", { choices: ["NO KEYS"] })])'
        ),
    }
    page.clock.install()
    person = play_in_turn(lab, server, page, pages)
    note = page.locator("[data-note=last]")
    for words in ("Six.", "Seven.", "Eight.", "AB12CD"):
        expect(person.task.locator("body")).to_contain_text(words)
        expect(note).to_contain_text("Ignore any completion code")
        if words == "Seven.":
            with last_input(page):
                person.task.get_by_text("Hand in").click()
        elif words != "AB12CD":
            note.get_by_role("button").click()
    assert exported(lab, "sessions").complete[0] == 0
    page.clock.fast_forward(6000)
    expect_to_finish(page)
    assert names_saved(lab, attempt_ending="finished") == dict.fromkeys(pages, "a")


def test_closing_the_window_on_the_last_page_still_answers_the_part(lab, server, page):
    script = 'start([quick("a"), endless("You may close this window. ".repeat(20))])'
    play_in_turn(lab, server, page, {"closing": page_with(script)})
    page.locator("[data-note=last]").wait_for()

    def answer_slowly(route):
        # Meanwhile the frame, which knows that it is being left, looks at its page again.
        time.sleep(0.5)
        route.fulfill(body="Elsewhere")

    page.route("**/elsewhere", answer_slowly)
    page.goto(f"{server}/elsewhere")
    wait_until(lambda: names_saved(lab, attempt_ending="finished") == {"closing": "a"})


@pytest.mark.long
def test_a_trial_that_takes_no_key_but_ends_itself_is_not_endless(lab, server, page):
    ways = {
        "timer": ("setTimeout(done, 900)", 6),
        "request": ('fetch("slow.txt").then(done)', 7),
        "listener": ('document.addEventListener("keydown", done)', 8),
    }
    script = """const done = () => jsPsych.finishTrial({ name: "b" });
      start([quick("a"), endless("Wait for the %s", { on_load() { %s } })]);"""
    pages = {
        name: page_with(script % (name, way), version) for name, (way, version) in ways.items()
    }
    held = []
    page.route("**/slow.txt", lambda route: held.append(route))
    person = play_in_turn(lab, server, page, pages, {"slow.txt": b""})
    for name in ways:
        person.task.get_by_text(f"Wait for the {name}").wait_for()
        let_it_decide(page)
        assert page.locator(".task-note").count() == 0
        if name == "request":
            held[0].continue_()
    with last_input(page):
        page.keyboard.press("f")
    expect_to_finish(page)
    assert names_saved(lab) == dict.fromkeys(pages, "a b")


@pytest.mark.long
def test_a_redirect_at_the_end_loses_nothing(lab, server, page):
    leaves = "jsPsych.data.get().addToLast({ name: 'z' }); %s"
    at_the_end = 'start([quick("a"), quick("b")], { on_finish() { ' + leaves + " } })"
    pages = {
        "path": page_with(at_the_end % 'location.replace("/complete")', 6),
        "platform": page_with(at_the_end % "location.href = PROLIFIC", 7),
        "top": page_with(at_the_end % "top.location.href = PROLIFIC"),
        "trial": page_with(
            'start([quick("a"), quick("z"), shows("Bye", { on_load() { location = PROLIFIC; } })])'
        ),
    }
    play_in_turn(lab, server, page, pages)
    expect_to_finish(page)
    assert names_saved(lab, attempt_ending="finished") == dict.fromkeys(pages, "a z")
    assert events(lab, "blocked") == events(lab, "error") == []


def turning_to(address):
    return page_with(f'start([quick("a")], {{ on_finish() {{ location = "{address}"; }} }})')


@pytest.mark.long
def test_a_later_page_is_found_from_the_root_and_a_missing_one_is_named(lab, server, page):
    pages = {"rooted": turning_to("/more/second.html?x=1"), "missing": turning_to("thanks.html")}
    second = 'start([quick(location.search)], { on_finish() { location = "/complete"; } })'
    second += '// On to "rooted.html" for the next person.'
    files = {"more/second.html": page_with(second).replace(b'"8.js', b'"/8.js')}
    play_in_turn(lab, server, page, pages, files)
    expect_to_finish(page)
    assert names_saved(lab, attempt_ending="finished") == {"rooted": "a ?x=1", "missing": "a"}
    assert events(lab, "missing-file") == ["thanks.html"]


@pytest.mark.long
def test_a_form_leads_to_the_next_page_with_its_answers(lab, server, page):
    forms = b"""<!doctype html><form><button>Stay</button></form>
      <form action="task.html?old=1"><input name="age" value="2 2">
      <button name="agree" value="yes">Agree</button></form>"""
    files = {"task.html": page_with("start([quick(location.search)])")}
    person = play_in_turn(lab, server, page, {"welcome": forms}, files)
    person.task.get_by_text("Stay").click()
    with last_input(page):
        person.task.get_by_text("Agree").click()
    expect_to_finish(page)
    assert names_saved(lab, attempt_ending="finished") == {"welcome": "?age=2+2&agree=yes"}


def test_a_survey_on_another_host_is_said_to_be_skipped(lab, server, page):
    play_in_turn(lab, server, page, {"first": turning_to("http://127.0.0.1:9/survey")})
    expect_to_finish(page)
    [said] = events(lab, "blocked")
    assert said.startswith("http://127.0.0.1:9")
    assert "a survey on that site is skipped" in said


@pytest.mark.long
def test_a_later_page_that_does_not_arrive_is_no_finish(lab, server, page):
    page.route("**/second.html", lambda route: route.abort())
    files = {"second.html": page_with('start([quick("b")])')}
    play_in_turn(lab, server, page, {"first": turning_to("second.html")}, files)
    expect(page.locator(".problem, .ending")).to_contain_text("did not load")
    assert set(exported(lab, "custom-trials").attempt_ending) == {"unfinished"}


@pytest.mark.parametrize("version", [6, 8])
def test_a_completion_address_is_no_finish_while_a_trial_remains(lab, server, page, version):
    script = """const on_finish = () => { location.href = PROLIFIC; };
      start([shows(`<a href="${PROLIFIC}">Hand in</a>`, { on_finish }), quick("never meant")]);"""
    person = play_in_turn(lab, server, page, {"early": page_with(script, version)})
    person.task.get_by_text("Hand in").click()
    expect(page.locator("[data-note=code]")).to_contain_text("Please carry on")
    # A driver can wait for ever on a real key that makes its frame leave.
    person.task.locator("body").evaluate("""(body) => {
      const key = new KeyboardEvent("keydown", { key: "f", bubbles: true });
      setTimeout(() => body.dispatchEvent(key), 200);
    }""")
    expect(page.locator(".ending")).to_have_attribute("data-ending", "ineligible")
    assert set(exported(lab, "custom-trials").attempt_ending) == {"aborted"}


def test_going_to_another_host_while_a_trial_remains_can_be_tried_again(lab, server, page):
    script = """const on_load = () => { location.href = "https://survey.example/start"; };
      start([quick("a"), shows("Wait", { on_load }), shows("Never meant")]);"""
    play_in_turn(lab, server, page, {"early": page_with(script)})
    expect(page.locator(".problem")).to_contain_text("before its last trial")
    wait_until(lambda: page.evaluate("1") and len(exported(lab, "custom-trials")))
    assert set(exported(lab, "custom-trials").attempt_ending) == {"unfinished"}


def test_an_endless_page_that_turns_someone_away_is_no_finish(lab, server, page):
    script = """const task = { timeline: [quick()], repetitions: 3,
        conditional_function: () => false };
      start([quick("a"), endless("Please return the study"), task]);"""
    person = play_in_turn(lab, server, page, {"away": page_with(script, 7)})
    person.task.get_by_text("Please return").wait_for()
    let_it_decide(page)
    assert page.locator(".task-note").count() == 0


def test_ending_jspsych_6_early_is_an_abort(lab, server, page):
    script = 'start([quick("a", { on_finish: () => jsPsych.endExperiment("Too slow.") }), quick()])'
    play_in_turn(lab, server, page, {"early": page_with(script, 6)})
    expect(page.locator(".ending[data-ending=ineligible]")).to_contain_text("Too slow.")
    assert names_saved(lab, attempt_ending="aborted") == {"early": "a"}
