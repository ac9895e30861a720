"""What the researcher sees of someone who leans on the key, or goes to another window."""

import pytest

from tests.browser.participant import Participant
from tests.browser.robot_player import control_frames, play_robot, switch_window
from tests.support.studies import exported, live_study, prolific_link, short_robot

RULE = """
[[rules]]
name = "held-key"
meaning = "Held the key down on most trials"
measure = "robot.held_share"
above = 0.5
effect = "flag"
"""


@pytest.fixture
def participant(page, lab, server):
    live_study(lab, short_robot(rounds=3, more=RULE))
    control_frames(page)
    participant = Participant(page, {"robot": play_robot}).begin(server + prolific_link())
    participant.play(until=lambda trial: trial["kind"] == "robot")
    return participant


def test_a_held_key_is_not_exported_as_a_choice_and_flags_the_person(page, lab, participant):
    for _ in range(10):
        page.keyboard.down("Space")
        page.evaluate("frameClock.until()")
    page.keyboard.up("Space")
    participant.finish()
    rows = exported(lab, "robot-trials")
    assert list(rows.valid) == [0] * 10 + [1] * 2
    assert list(rows.choice[:10]) == [0] * 10
    assert list(exported(lab, "verdicts").outcome) == ["failed"]


def test_a_trial_missed_in_another_window_is_not_a_no_go_choice(page, lab, participant):
    participant.play_trials(3)
    with switch_window(page):
        page.evaluate("frameClock.run(5 * 4000)")
    participant.finish()
    rows = exported(lab, "robot-trials")
    assert list(rows.valid) == list(rows.focused) == [1] * 3 + [0] + [1] * 8
    assert "blur" in list(exported(lab, "events").event)
