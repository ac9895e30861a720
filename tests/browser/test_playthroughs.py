"""The jsPsych preset and both games, from the link to the export, in each browser."""

import time

import pandas as pd
import pytest

from cuewave.conduct.studies.lifecycle import create_study
from cuewave.study.starters import preset_files, preset_text
from tests.browser.either_browser import SoleParticipant, begin, has, in_task, in_webkit_too
from tests.browser.gem_player import GEM_HANDLERS
from tests.browser.own_experiment import MESSAGE_GATE, last_input
from tests.support.experiments import launch_unpiloted
from tests.support.servers import wait_until
from tests.support.studies import exported, filled_in, live_study, prolific_link, short_robot

pytestmark = in_webkit_too

# Without the gaps between trials, and without a deadline that a busy machine could miss.
HURRY = """() => {
  const real = setTimeout;
  window.setTimeout = (call, ms) => real(call, { 400: 0, 3000: 60000 }[ms] ?? ms);
}"""
NEW_SCREEN = """() => {
  const shown = document.querySelector("#jspsych-html-keyboard-response-stimulus:not(.seen)");
  const fish = [...(shown?.querySelectorAll("img") ?? [])];
  if (!shown || !document.hasFocus() || !fish.every((each) => each.naturalWidth)) return null;
  shown.classList.add("seen");
  return { middle: fish[2]?.className ?? null };
}"""

WINDOW_MS = 2000
# Takes the same times as the robots' plugin, from other sources.
KEEP_LOG = """() => {
  window.log = { opened: [], pressed: [] };
  addEventListener("keydown", (event) => log.pressed.push(event.timeStamp), true);
  new MutationObserver(([{ target }]) => {
    if (target.dataset.phase === "window") log.opened.push(document.timeline.currentTime);
  }).observe(document.body, { subtree: true, attributeFilter: ["data-phase"] });
}"""

GEMS = """based_on = "gem-demo-short"
[parts.titration]
start_amount = 12
[parts.gem]
trials_per_condition = 2
query_every = 8
"""


def assert_no_error(lab):
    assert not {"error", "missing-file", "blocked"} & set(exported(lab, "events").event)


@pytest.mark.long
def test_the_jspsych_preset(tab, lab, server):
    create_study(lab, "study", filled_in(preset_text("jspsych")), preset_files("jspsych"))
    launch_unpiloted(lab)
    person = SoleParticipant(tab, lab).begin(server + prolific_link())
    tab.evaluate(MESSAGE_GATE)
    tab.evaluate("addEventListener('message', ({ data }) => { self.spoke ||= !!data.secret; })")
    person.play_trials(1)
    person.wait_for("self.spoke")
    in_task(tab, HURRY)

    seen, pressed = [], []
    for screen in ["message", *["right"] * 4, "message", *["right", "right", "right", "wrong"] * 4]:
        middle = wait_until(lambda: in_task(tab, NEW_SCREEN))["middle"]
        if screen == "message":
            tab.keyboard.press("Space")
            continue
        seen.append(middle)
        pressed.append("f" if (middle == "left") == (screen == "right") else "j")
        tab.keyboard.press(pressed[-1])
    wait_until(lambda: in_task(tab, "document.activeElement.matches('textarea')"))
    for key in ("o", "Space", "k"):
        tab.keyboard.press(key)
    in_task(tab, "document.querySelector('[type=submit]').focus()")
    with last_input(tab):
        tab.keyboard.press("Enter")
    wait_until(lambda: has(tab, ".ending, .problem"))
    assert person.finish() == "finished"

    rows = exported(lab, "custom-trials")
    fish = rows[rows.task.notna()]
    assert (list(fish.middle), list(fish.response)) == (seen, pressed)
    assert rows.response.iloc[-1] == '{"strategy":"o k"}'
    session = exported(lab, "sessions").iloc[0]
    assert (session.task_accuracy, session.task_rows, session.task_lost_rows) == (0.75, 24, 0)
    assert list(exported(lab, "payments").amount) == [0.8, 0.38]
    assert_no_error(lab)


@pytest.mark.long
def test_the_robot_game_in_real_time(tab, lab, server):
    live_study(lab, short_robot(rounds=1, robot=f"window_ms = {WINDOW_MS}\nfeedback_ms = 100"))
    person = SoleParticipant(tab, lab).begin(server + prolific_link())
    pause = person.play(until=lambda trial: trial["kind"] == "pause")
    person.answer(pause)
    tab.evaluate(KEEP_LOG)
    for robot in range(3):
        person.wait_for("(robot) => log.opened.length > robot", robot)
        time.sleep(0.15)
        tab.keyboard.press("Space")
    wait_until(lambda: has(tab, ".ending, .problem"))
    assert person.finish() == "finished"

    # On a busy machine a press may miss its window, and then must not count.
    log = tab.evaluate("log")
    waits = pd.DataFrame([[press - start for press in log["pressed"]] for start in log["opened"]])
    rt_ms = waits.where((waits >= 0) & (waits < WINDOW_MS)).min(axis="columns")
    assert len(log["pressed"]) == 3 and rt_ms.max() > 140
    rows = exported(lab, "robot-trials")
    assert list(rows.choice) == list(rt_ms.notna())
    assert list(rows.rt * 1000) == pytest.approx(list(rt_ms), abs=2, nan_ok=True)
    nominal = {"belt": 1000, "still": 350, "fade": 150, "feedback": 100}
    # A late frame can make a phase long, but never short.
    for phase, ms in (nominal | {"window": rt_ms.fillna(WINDOW_MS)}).items():
        assert (rows[f"{phase}_ms"] - ms).between(-35, rows.longest_frame_ms * 2 + 35).all()
    assert rows.focused.all()
    assert_no_error(lab)


@pytest.mark.long
def test_the_gem_game(tab, lab, server):
    live_study(lab, GEMS)
    tab.goto(server + prolific_link())
    begin(tab)
    person = SoleParticipant(tab, lab, GEM_HANDLERS)
    assert person.finish() == "finished"

    def done(kind):
        return pd.DataFrame(person.answered[t["seq"]] for t in person.shown if t["kind"] == kind)

    assert list(exported(lab, "titration").choice) == list(done("money-choice").choice)
    rows, gems = exported(lab, "gem-trials"), done("gem")
    assert (len(rows), set(rows.choice), set(rows.valid)) == (8, {0, 1}, {1})
    assert list(rows.rt * 1000) == pytest.approx(list(gems.rt_ms), abs=0.2, nan_ok=True)
    assert list(rows.edge) == list(gems.edge)
    assert list(rows.reward.where(rows.outcome == 1, "nothing")) == list(gems.chest)
    checks = dict(iter(exported(lab, "checks").groupby("check")))
    assert list(checks["query"].answer == "delayed") == list(done("gem-query").choice)
    assert checks["attention"].rt.item() * 1000 == pytest.approx(done("gem-target").rt_ms.item())
    assert_no_error(lab)
