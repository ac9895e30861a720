"""Experiments that abort, break, or make data that are hard to carry."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.own_experiment import AS_IN_NIVTURK, Player, experiment, last_input
from tests.browser.participant import Participant
from tests.support.experiments import own_study
from tests.support.servers import wait_until
from tests.support.studies import exported, prolific_link

QUICK = """const quick = (more) =>
  ({ type: jsPsychHtmlKeyboardResponse, stimulus: "", trial_duration: 1, ...more });"""


def begin(lab, server, page, script, version=8):
    own_study(lab, AS_IN_NIVTURK, experiment(QUICK + script, version))
    person = Participant(page).begin(server + prolific_link())
    person.play_trials(1)
    return person


def ending(page):
    return page.locator(".ending").get_attribute("data-ending")


def errors(lab):
    return "\n".join(exported(lab, "events").query("event == 'error'").detail)


@pytest.mark.parametrize(("version", "abort"), [(7, "endExperiment"), (8, "abortExperiment")])
def test_an_aborted_timeline_is_not_a_finished_one(lab, server, page, version, abort):
    script = f"""const jsPsych = initJsPsych();
      const on_finish = () => jsPsych.{abort}("<p>Your screen is <b>too small</b>.</p>");
      cuewave.run(jsPsych, [quick(), quick({{ on_finish }}), quick()]);"""
    begin(lab, server, page, script, version)
    expect(page.locator(".ending")).to_contain_text("Your screen is too small.")
    assert ending(page) == "ineligible"
    rows = exported(lab, "custom-trials")
    assert (list(rows.attempt_ending), list(rows.complete)) == (["aborted"] * 2, [0, 0])
    assert list(exported(lab, "payments").kind) == ["partial"]


@pytest.mark.long
def test_awkward_values_are_kept_or_marked_and_jam_nothing(lab, server, page):
    script = """const jsPsych = initJsPsych();
      const nest = (levels) => (levels ? [nest(levels - 1)] : 1);
      const adding = (values) => quick({ on_finish: (row) => void Object.assign(row, values) });
      const ring = { name: "ring" };
      ring.self = ring;
      cuewave.run(jsPsych, [
        adding({ long: "x" + "😀\\"".repeat(400000) }),
        adding({ deep: nest(60), deeper: nest(5000), ring, huge: "x".repeat(6e6), small: 1 }),
        adding({ odd: [NaN, -Infinity, 2n ** 70n, new Set([1]), new Map([["a", 1]]),
          Float32Array.of(0.5), new Date(0), "\\ud83d"] }),
      ]);"""
    begin(lab, server, page, script)
    assert ending(page) == "finished"
    rows = exported(lab, "custom-trials")
    assert rows.long[0] == "x" + '😀"' * 400_000
    assert rows.deep[1] == "[" * 60 + "1" + "]" * 60
    assert '"[not saved: nested too deeply]"' in rows.deeper[1]
    assert json.loads(rows.ring[1]) == {"name": "ring", "self": "[not saved: it contains itself]"}
    assert (rows.huge[1], rows.small[1]) == ("[not saved: the row is too large]", 1)
    assert json.loads(rows.odd[2]) == [
        *("NaN", "-Infinity", str(2**70), [1], [["a", 1]], [0.5]),
        *("1970-01-01T00:00:00.000Z", "\ufffd"),
    ]
    assert errors(lab).count("A value in row 2 was not saved") == 3
    assert exported(lab, "sessions").task_lost_rows[0] == 0


@pytest.mark.parametrize(
    "leftover",
    [
        'redirect_success("{{workerId}}")',
        'location.replace("/complete"); return new Promise(() => {})',
    ],
)
def test_an_ending_left_over_from_another_server_costs_nothing(lab, server, page, leftover):
    script = f"cuewave.run(initJsPsych({{ on_finish() {{ {leftover} }} }}), [quick()]);"
    begin(lab, server, page, script, 7)
    assert ending(page) == "finished"
    assert list(exported(lab, "custom-trials").attempt_ending) == ["finished"]


@pytest.mark.long
def test_an_ending_heard_only_after_the_frame_has_left_costs_nothing(lab, server, page):
    leftover = 'location.replace("/complete"); return new Promise(() => {})'
    script = f"cuewave.run(initJsPsych({{ on_finish() {{ {leftover} }} }}), [quick()]);"
    own_study(lab, AS_IN_NIVTURK, experiment(QUICK + script, 7))
    held = []
    page.route("**/complete", lambda route: held.append(route))
    person = Participant(page).begin(server + prolific_link())
    page.evaluate("window.loads = 0")
    count = "({ target }) => { loads += target.tagName === 'IFRAME'; }"
    page.evaluate(f"document.addEventListener('load', {count}, true)")
    with last_input(page):
        person.play_trials(1)
        wait_until(lambda: page.evaluate("loads") == 1 and held)
        held[0].continue_()
        wait_until(lambda: page.evaluate("loads") == 2)
    assert ending(page) == "finished"
    assert list(exported(lab, "custom-trials").attempt_ending) == ["finished"]


@pytest.mark.long
def test_a_file_that_does_not_load_is_named_before_the_task_starts(lab, server, page):
    page.route("**/jspsych.css", lambda route: route.abort())
    begin(lab, server, page, "cuewave.run(initJsPsych(), [quick()]);")
    expect(page.locator(".problem")).to_contain_text("experiment/static/jspsych.css did not load")
    page.unroute("**/jspsych.css")
    page.get_by_text("Try again").click()
    assert ending(page) == "finished"
    assert list(exported(lab, "custom-trials").attempt) == [1]


@pytest.mark.long
@pytest.mark.parametrize(
    "sound", ["new Audio(src)", 'Object.assign(document.createElement("audio"), { src })']
)
def test_more_sounds_than_the_browser_allows_are_explained(lab, server, page, sound):
    script = f"""const src = "../static/beep.wav";
      const sounds = Array.from({{ length: 1002 }}, () => {sound});
      sounds.at(-1).addEventListener("error", () => {{
        for (const each of sounds) each.src = "";
        cuewave.run(initJsPsych(), [quick()]);
      }}, {{ once: true }});"""
    begin(lab, server, page, script)
    assert ending(page) == "finished"
    assert errors(lab).count("Chrome allows a page 1,000 at once") == 1


@pytest.mark.long
def test_a_script_that_fails_before_it_starts_says_so(lab, server, page):
    begin(lab, server, page, "cuewave.run(initJsPsych(), [{ type: jsPsychMissing }]);")
    expect(page.locator(".problem")).to_contain_text("jsPsychMissing is not defined")


@pytest.mark.long
def test_a_page_that_does_not_load_says_so(lab, server, page):
    page.clock.install()
    page.route("**/experiment.html?*", lambda route: route.fulfill(status=503, body="Away"))
    person = begin(lab, server, page, "cuewave.run(initJsPsych(), [quick()]);")
    person.trial()
    page.frame_locator("iframe").get_by_text("Away").wait_for()
    page.clock.fast_forward(5000)
    expect(page.locator(".problem")).to_contain_text("The task's page did not load")


def test_trying_again_after_a_crash_is_a_new_attempt(lab, server, page):
    script = """const jsPsych = initJsPsych();
      const on_finish = (row) => row.response === "x" && missing();
      const waits = quick({ stimulus: "Go", trial_duration: null, on_finish });
      cuewave.run(jsPsych, [quick(), waits]);"""
    own_study(lab, AS_IN_NIVTURK, experiment(QUICK + script))
    person = Player(page, server)
    person.task.get_by_text("Go").wait_for()
    person.press("x")
    page.get_by_text("Try again").click()
    person.task.get_by_text("Go").wait_for()
    person.press("f")
    assert ending(page) == "finished"
    rows = exported(lab, "custom-trials")
    assert (list(rows.attempt), list(rows.counts)) == ([1, 1, 2, 2], [0, 0, 1, 1])
    assert "missing is not defined" in errors(lab)
