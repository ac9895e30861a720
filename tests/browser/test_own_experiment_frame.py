"""What the experiment's frame keeps from its script, and what it must not get in the way of."""

import json
from urllib.parse import urlsplit

import pytest

from tests.browser.own_experiment import AS_IN_NIVTURK, MESSAGE_GATE, Player, experiment, last_input
from tests.support.experiments import own_study
from tests.support.servers import serve_in_thread, wait_until
from tests.support.studies import exported, prolific_link

PID = "5f0c1e2d3b4a596877665544"
KEYS = """const jsPsych = initJsPsych({
    on_trial_start: () => { document.body.dataset.rows = jsPsych.data.get().count(); },
  });
  const trial = { type: jsPsychHtmlKeyboardResponse, stimulus: "Press a key" };
  cuewave.run(jsPsych, [trial, trial, trial]);"""

# Each trial tells the page around it when it is ready, as that is all that Firefox's driver sees.
LOOKS_AROUND = """const jsPsych = initJsPsych();
  const tried = (look) => { try { return String(look()); } catch (error) { return error.name; } };
  jsPsych.data.addProperties({
    pid: jsPsych.data.getURLVariable("PROLIFIC_PID"),
    seen: [location.href, document.referrer, window.name, JSON.stringify(cuewave)],
    barred: [() => parent.location.href, () => parent.localStorage].map(tried),
  });
  const fetched = (url) => fetch(url).then((reply) => reply.status, (error) => error.name);
  const ready = (name) => function tell() {
    if (document.hasFocus()) parent.postMessage({ ready: name }, "*");
    else setTimeout(tell, 10);
  };
  Promise.all([
    ...["../static/beep.wav", "MAIN/admin/sign-in", "ELSEWHERE"].map(fetched),
    document.fonts.load("1em 'Open Sans'").then((faces) => faces.length),
  ]).then((found) => cuewave.run(jsPsych, [
    { type: jsPsychPreload, images: ["../static/img/teal.svg"], audio: ["../static/beep.wav"] },
    { type: jsPsychHtmlKeyboardResponse, stimulus: "Go", on_load: ready("key"), data: { found } },
    { type: jsPsychFullscreen, delay_after: 0, on_load: ready("button"),
      message: "<style>button { position: fixed; inset: 0; width: 100% }</style>" },
    { type: jsPsychHtmlKeyboardResponse, stimulus: "Press", on_load: ready("last"),
      on_finish: (row) => {
        row.full = !!document.fullscreenElement;
        jsPsych.abortExperiment("This page of ours needs the keyboard back.");
      } },
  ]));"""


@pytest.fixture
def elsewhere():
    """Another host, which would welcome any request."""
    requests = []

    def app(environ, start_response):
        requests.append(environ["PATH_INFO"])
        start_response("200 OK", [("Access-Control-Allow-Origin", "*")])
        return [b""]

    with serve_in_thread(app) as url:
        yield url, requests


@pytest.mark.long
def test_ordinary_jspsych_works_and_sees_no_platform_id(tab, lab, server, elsewhere):
    files = experiment(LOOKS_AROUND.replace("ELSEWHERE", elsewhere[0]).replace("MAIN", server))
    web_font = f"@import url({elsewhere[0]}/font.css);".encode()
    files["static/jspsych.css"] = web_font + files["static/jspsych.css"]
    own_study(lab, AS_IN_NIVTURK + 'after_abort = "continue"', files)
    tab.goto(server + prolific_link(PID))
    tab.evaluate(MESSAGE_GATE)
    tab.evaluate(
        "addEventListener('message', (e) => { window.ready = e.data.ready ?? self.ready })"
    )
    for button in ("#begin", ".consent .primary"):
        wait_until(lambda b=button: tab.evaluate(f"!!document.querySelector('{b}:enabled')"))
        tab.click(button)
    wait_until(lambda: tab.evaluate("self.ready === 'key'"))
    tab.keyboard.press("Space")
    wait_until(lambda: tab.evaluate("self.ready === 'button'"))
    tab.click("iframe")
    wait_until(lambda: tab.evaluate("self.ready === 'last' && !!document.fullscreenElement"))
    with last_input(tab):
        tab.keyboard.press("Space")
    wait_until(lambda: tab.evaluate("!!document.querySelector('.pages')"))
    tab.keyboard.press("ArrowRight")
    wait_until(lambda: tab.evaluate("!!document.querySelector('.ending')"))

    rows = exported(lab, "custom-trials")
    assert list(rows.pid) == list(rows.subject)
    address, referrer, *told = json.loads(rows.seen[0])
    assert (
        urlsplit(address).path.endswith("/experiment/templates/experiment.html") and referrer == ""
    )
    assert not any(mark in "".join(told) for mark in (PID, "[ID]", "sub-"))
    assert json.loads(rows.barred[0]) == ["SecurityError"] * 2
    assert json.loads(rows.found[1]) == [200, "TypeError", "TypeError", 1]
    assert elsewhere[1] == []
    assert (rows.success[0], rows.full[3]) == (1, 1)
    assert "blur" not in set(exported(lab, "events").event)


@pytest.mark.long
def test_keys_reach_the_task_again_after_the_bar_is_used(lab, server, page):
    own_study(lab, AS_IN_NIVTURK, experiment(KEYS))
    person = Player(page, server)
    person.press_at(0, "a")
    page.get_by_role("button", name="Consent form").click()
    page.get_by_role("button", name="Back to the study").click()
    person.press_at(1, "b")
    page.click(".bar", position={"x": 400, "y": 10})
    person.press_at(2, "c")
    assert person.outcome() == "finished"
    assert list(exported(lab, "custom-trials").response) == ["a", "b", "c"]
    assert "blur" not in set(exported(lab, "events").event)


def test_the_frames_loss_of_focus_is_in_the_events(lab, server, page):
    own_study(lab, AS_IN_NIVTURK, experiment(KEYS))
    person = Player(page, server)
    person.press_at(0, "a")
    # Playwright keeps every page focused, so the switch to another window is acted out.
    page.evaluate("() => { document.hasFocus = () => false; }")
    person.task.locator("html").evaluate("() => dispatchEvent(new Event('blur'))")
    wait_until(lambda: page.evaluate("1") and "blur" in set(exported(lab, "events").event))


def test_a_file_opened_in_a_tab_of_its_own_is_still_sandboxed(lab, server, page):
    own_study(lab, AS_IN_NIVTURK, experiment(KEYS))
    Player(page, server)
    page.goto(server + urlsplit(page.get_attribute("iframe", "src")).path)
    assert page.evaluate("window.origin") == "null"
