"""A trial that could not take a key press is marked, and the task waits for the person."""

import pytest
from playwright.sync_api import expect

from tests.browser.robot_player import answer_robot, control_frames, switch_window
from tests.browser.robot_script import TIMING, begin_script, responses, robot

# Playwright keeps every page visible, so this is the one thing here that is acted.
_SET_HIDDEN = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def participant(page):
    control_frames(page)
    participant = begin_script(page, [robot()] * 3)
    participant.trial()
    return participant


def focused(participant):
    return [response["focused"] for response in responses(participant)]


def test_keys_work_from_the_first_trial_without_a_click_on_the_task(page, participant):
    pressed = answer_robot(participant, robot(), go=True)
    assert responses(participant)[0]["rt_ms"] == pressed["rt_ms"]


def test_another_window_spoils_one_trial_and_the_rest_wait(page, participant):
    with switch_window(page):
        assert page.evaluate("frameClock.until()") == "paused"
        assert page.evaluate("frameClock.run(5 * 4000).then(frameClock.phase)") == "paused"
        expect(page.get_by_role("alert")).to_contain_text("paused")
    assert focused(participant) == [False, True, True]


def test_a_moment_away_within_the_window_is_marked_but_needs_no_pause(page, participant):
    page.evaluate("frameClock.until('window')")
    with switch_window(page):
        pass
    assert page.evaluate("frameClock.until()") == "belt"
    assert focused(participant) == [False, True, True]


def test_a_moment_away_before_the_window_spoils_nothing(page, participant):
    with switch_window(page):
        page.evaluate("frameClock.until('still')")
    assert focused(participant) == [True, True, True]


def test_a_hidden_page_stays_paused_until_it_is_back(page, participant):
    page.evaluate(_SET_HIDDEN, True)
    assert page.evaluate("frameClock.until()") == "paused"
    page.keyboard.press("Space")
    assert page.evaluate("frameClock.run(100).then(frameClock.phase)") == "paused"
    page.evaluate(_SET_HIDDEN, False)
    assert focused(participant) == [False, True, True]


def test_after_a_dialog_space_goes_on_and_is_not_counted_as_a_press(page, participant):
    page.get_by_role("button", name="Withdraw").click()
    assert page.evaluate("frameClock.until()") == "paused"
    page.keyboard.press("Escape")
    page.keyboard.press("Space")
    expect(page.locator(".timing-pause")).to_have_count(0)
    page.evaluate("frameClock.until()")
    resumed, _, _ = responses(participant)
    assert (resumed["focused"], resumed["presses"], resumed["held"]) == (True, 0, False)
    assert resumed["phases_ms"] == TIMING
