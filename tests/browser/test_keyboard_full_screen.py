"""The same short session in Chromium and Firefox, with a trip out of full screen."""

import pytest

from tests.browser.either_browser import has, reach_the_game
from tests.support.servers import wait_until
from tests.support.studies import exported, live_study, prolific_link, short_robot

FULL_SCREEN_BUTTON = ".bar button:nth-last-child(2)"
RULE = """
[[rules]]
name = "missed-trials"
meaning = "The page could not take a key press on some trial"
measure = "robot.invalid_share"
above = 0
"""


@pytest.mark.long
def test_leaving_full_screen_once_is_one_exit_and_excludes_nobody(tab, lab, server):
    live_study(lab, short_robot(rounds=1, more=RULE))
    reach_the_game(tab, server + prolific_link())
    for label in ("Exit full screen", "Full screen", "Exit full screen", None):
        if label:
            tab.click(FULL_SCREEN_BUTTON)
            text = f"document.querySelector('{FULL_SCREEN_BUTTON}').textContent"
            wait_until(lambda text=text, label=label: tab.evaluate(text) == label)
        tab.evaluate("frameClock.until('window').then(() => frameClock.run(400))")
        tab.keyboard.press("Space")
        tab.evaluate("frameClock.until()")
    wait_until(lambda: has(tab, ".ending"))

    changes = [event for event in exported(lab, "events").event if event.startswith("fullscreen")]
    assert changes == ["fullscreen-enter", "fullscreen-exit", "fullscreen-enter"]
    rows = exported(lab, "robot-trials")
    assert (list(rows.rt), list(rows.focused)) == ([0.4] * 4, [1] * 4)
    assert list(exported(lab, "verdicts").outcome) == ["passed"]
    assert not rows.excluded.any()
