"""Whole sessions against the real server, from the link to the export."""

import pandas as pd
import pytest

from tests.browser.participant import Participant, fill_form
from tests.browser.robot_player import answer_robot, control_frames, wait_for_phase
from tests.support.studies import exported, live_study, prolific_link, short_robot

COLOURS = {"#3366ff": "blue", "#f73b6a": "red", "#ffcc33": "yellow"}
RIGHT_ANSWERS = {
    "How do you reject": "Do nothing",
    "How do you repair": "Press the space bar",
    "with a star": "+10",
    "with a warning triangle": "−1",
}

# Takes the same times as the plugin, from other sources.
_KEEP_LOG = """() => {
  window.log = { opened: [], pressed: [] };
  addEventListener("keydown", (event) => log.pressed.push(event.timeStamp), true);
  new MutationObserver(([{ target }]) => {
    if (target.dataset.phase === "window") log.opened.push(document.timeline.currentTime);
  }).observe(document.body, { subtree: true, attributeFilter: ["data-phase"] });
}"""


def answer_form(participant, trial):
    if trial["part"] != "robot":
        return fill_form(participant, trial)
    answers = {}
    for field in trial["show"]["fields"]:
        known = (right for words, right in RIGHT_ANSWERS.items() if words in field["label"])
        answers[field["name"]] = field["options"].index(next(known, "Yes"))
    return fill_form(participant, trial, answers)


@pytest.mark.parametrize(
    ("variant", "window_ms", "feedback_ms", "lights", "robots"),
    [
        ("modified", 1300, 1200, {"blue", "red"}, 24),
        ("standard", 1500, 1000, {"blue", "yellow"}, 8),
    ],
)
def test_a_full_session_exports_what_was_pressed_and_shown(
    page, lab, server, clock, variant, window_ms, feedback_ms, lights, robots
):
    def play(participant, trial):
        clock.advance(seconds=4)
        show = trial["show"]
        slips = show["caption"] is None and participant.random.random() < 0.25
        go = (show["go_points"] > show["nogo_points"]) != slips
        return answer_robot(participant, trial, go=go)

    live_study(lab, f'based_on = "robot-{variant}"')
    control_frames(page)
    participant = Participant(page, {"robot": play, "form": answer_form})
    assert participant.begin(server + prolific_link()).finish() == "finished"
    assert participant.errors == []
    kinds = {trial["kind"] for trial in participant.shown}
    assert kinds == {"consent", "mood", "questionnaire", "pages", "pause", "robot", "form"}

    seen = pd.DataFrame(answer for answer in participant.answered.values() if "symbol" in answer)
    seen = seen[~seen.symbol.str.startswith("practice")].reset_index(drop=True)
    rows = exported(lab, "robot-trials")
    assert list(rows.trial) == list(range(1, 241))
    assert list(rows.choice) == list(seen.go)
    assert list(rows.total_keys) == list(seen.go)
    assert list(rows.rt) == pytest.approx(list(seen.rt_ms / 1000), nan_ok=True)
    assert list(rows.outcome) == list(seen.points)
    assert list(rows.rune_set + "-" + rows.rune) == list(seen.symbol)
    assert list(rows.color) == list(seen.colour.map(COLOURS))
    assert list(rows.valence) == list(seen.sign)
    assert (set(rows.color), seen.symbol.nunique()) == (lights, robots)
    assert list(rows.outcome.isin([10, -1])) == list(rows.accuracy != rows.sham)

    nominal = {"belt_ms": 1000, "still_ms": 350, "fade_ms": 150, "feedback_ms": feedback_ms}
    assert rows[list(nominal)].drop_duplicates().to_dict("records") == [nominal]
    assert (rows.window_ms - seen.rt_ms.fillna(window_ms)).between(0, 16.8).all()
    assert rows.valid.all()
    verdicts = exported(lab, "verdicts").set_index("rule").outcome
    assert set(verdicts[["quiz", "too-fast", "missed-trials"]]) == {"passed"}


def test_in_real_time_the_export_agrees_with_the_browsers_own_clocks(page, lab, server):
    live_study(lab, short_robot(rounds=1, robot="window_ms = 2500\nfeedback_ms = 300"))
    plan = [True, True, True, False]

    def play(participant, trial):
        if plan[len(participant.answered) - before]:
            wait_for_phase(participant, "window")
            page.wait_for_timeout(150)
            page.keyboard.press("Space")

    participant = Participant(page, {"robot": play}).begin(server + prolific_link())
    participant.play(until=lambda trial: trial["kind"] == "pause")
    page.evaluate(_KEEP_LOG)
    before = len(participant.answered) + 1
    assert participant.finish() == "finished"

    rows = exported(lab, "robot-trials")
    log = page.evaluate("log")
    assert list(rows.choice) == plan
    presses = zip(log["opened"], log["pressed"][1:], strict=False)
    assert list(rows.rt.dropna()) == pytest.approx([(p - o) / 1000 for o, p in presses], abs=0.002)
    nominal = {"belt": 1000, "still": 350, "fade": 150, "feedback": 300}
    # A busy machine can make a phase long by a late frame, but never short.
    for phase, ms in (nominal | {"window": (rows.rt * 1000).fillna(2500)}).items():
        assert (rows[f"{phase}_ms"] - ms).between(-35, rows.longest_frame_ms * 2 + 35).all()
