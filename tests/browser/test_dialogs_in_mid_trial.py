"""Opening the consent form, or thinking of withdrawing, costs the person nothing."""

import pytest
from sqlalchemy import select

from cuewave.store.sessions import IssuedTrial
from tests.browser.robot_player import control_frames
from tests.browser.robot_script import TIMING, begin_script, responses, robot
from tests.browser.saved import arrive, control_time, events, reach
from tests.browser.test_gem_screens import begin, first
from tests.support.studies import exported, live_study, short_robot


def reach_phase(page, phase):
    page.evaluate("(phase) => frameClock.until(phase).then(() => frameClock.run(100))", phase)


def read_for_a_while(page, dialog="Withdraw"):
    page.get_by_role("button", name=dialog).click()
    page.evaluate("frameClock.run(8000)")
    page.keyboard.press("Escape")
    page.keyboard.press("Space")


@pytest.mark.long
def test_a_dialog_in_any_phase_costs_no_trial_and_no_bonus(lab, server, context):
    live_study(lab, short_robot(rounds=2, robot="bonus = 1.60"))
    person = arrive(control_time(context), server)
    page = person.page
    reach(person, "robot")
    with lab.db.read() as tx:
        keys = tx.scalars(select(IssuedTrial.key).filter_by(kind="robot").order_by("seq")).all()
    for number, key in enumerate(keys):
        if number < 4:
            reach_phase(page, list(TIMING)[number])
            read_for_a_while(page, ("Consent form", "Withdraw")[number % 2])
        reach_phase(page, "window")
        if key["row"]["action"] == "go":
            page.keyboard.press("Space")
        if number >= 4:
            reach_phase(page, "feedback")
            read_for_a_while(page)
        page.evaluate("frameClock.until()")
    assert person.finish() == "finished"

    rows = exported(lab, "robot-trials")
    assert list(rows.valid) == list(rows.accuracy) == [1] * 8
    assert list(rows.total_keys) == list(rows.choice)
    assert list(rows.feedback_ms.isna()) == [number >= 4 for number in range(8)]
    assert list(exported(lab, "payments").query("kind == 'bonus'").amount) == [1.60]
    assert [event.detail for event in events(lab, "paused-for-dialog")] == [
        *TIMING,
        *["feedback"] * 3,
    ]
    assert events(lab, "second-answer") == []


def test_the_cue_is_hidden_behind_a_dialog_and_points_that_it_covered_come_again(page):
    control_frames(page)
    begin_script(page, [robot(), robot()]).trial()
    reach_phase(page, "window")
    page.get_by_role("button", name="Withdraw").click()
    page.evaluate("frameClock.run(20)")
    assert page.evaluate("document.querySelector('.robot-symbol').style.opacity") == "0"
    page.keyboard.press("Escape")
    page.keyboard.press("Space")

    reach_phase(page, "feedback")
    read_for_a_while(page)
    assert page.evaluate("frameClock.run(1200).then(frameClock.phase)") == "feedback"
    assert page.text_content(".robot-points") == "+1"
    assert page.evaluate("document.querySelector('.robot-symbol').style.opacity") == "1"


@pytest.mark.parametrize(
    ("kind", "window", "pressed_first"),
    [("gem", "cue", False), ("gem", "cue", True), ("gem-target", "window", False)],
)
def test_a_gem_or_attention_check_waits_for_a_dialog(page, kind, window, pressed_first):
    person = begin(page, first(kind))
    reach_phase(page, window)
    if pressed_first:
        page.keyboard.press("Space")
    read_for_a_while(page)
    if not pressed_first:
        reach_phase(page, window)
        page.keyboard.press("Space")
    page.evaluate("frameClock.until()")
    [response] = responses(person)
    assert (response["rt_ms"], response["presses"], response["focused"]) == (100, 1, True)
    assert (window in response["phases_ms"]) != pressed_first
