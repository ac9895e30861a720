"""Which presses of the space bar count, and what else they must not do."""

import pytest
from playwright.sync_api import expect

from tests.browser.robot_player import control_frames
from tests.browser.robot_script import TIMING, begin_script, figure_page, responses, robot

_SCROLLED = "[...document.querySelectorAll('*')].some((element) => element.scrollTop > 0)"


@pytest.fixture(autouse=True)
def _controlled(page):
    control_frames(page)


def reach(page, phase=None):
    page.evaluate("(phase) => frameClock.until(phase).then(() => frameClock.run(50))", phase)


def summary(response):
    return tuple(response[name] for name in ("rt_ms", "presses", "early_presses", "held"))


@pytest.mark.parametrize("repeats", [True, False])
def test_a_key_held_through_ten_trials_is_never_a_response(page, repeats):
    participant = begin_script(page, [robot()] * 11)
    participant.trial()
    reach(page, "still")
    page.keyboard.down("Space")
    for _ in range(10):
        reach(page, "window")
        if repeats:
            page.keyboard.down("Space")
        reach(page)
    page.keyboard.up("Space")
    reach(page, "window")
    page.keyboard.press("Space")
    reach(page)
    saved = responses(participant)
    assert [summary(response) for response in saved] == [
        (None, 1, 1, True),
        *[(None, 0, 0, True)] * 9,
        (50, 1, 0, False),
    ]
    assert all(response["phases_ms"] == TIMING for response in saved[:10])


def test_a_key_held_from_an_earlier_screen_is_recorded_as_held(page):
    participant = begin_script(page, [figure_page(None), robot()])
    participant.trial()
    page.keyboard.down("Space")
    participant.play_trials(1)
    reach(page, "window")
    page.keyboard.down("Space")
    reach(page)
    assert summary(responses(participant)[1]) == (None, 0, 0, True)


def test_a_key_released_on_another_screen_is_no_longer_held(page):
    participant = begin_script(page, [robot(), figure_page(None), robot()])
    participant.trial()
    reach(page, "feedback")
    page.keyboard.down("Space")
    reach(page)
    page.keyboard.up("Space")
    participant.play_trials(1)
    reach(page, "window")
    page.keyboard.press("Space")
    reach(page)
    assert summary(responses(participant)[2]) == (50, 1, 0, False)


def test_early_and_late_presses_are_counted_but_are_no_response(page):
    participant = begin_script(page, [robot()])
    participant.trial()
    for phase in ("belt", "still", "fade", "feedback"):
        reach(page, phase)
        page.keyboard.press("Space")
    reach(page)
    [response] = responses(participant)
    assert summary(response) == (None, 4, 3, False)
    assert response["phases_ms"] == TIMING


def test_other_keys_are_no_response(page):
    participant = begin_script(page, [robot()])
    participant.trial()
    reach(page, "window")
    page.keyboard.press("Enter")
    page.keyboard.press("b")
    reach(page)
    assert summary(responses(participant)[0]) == (None, 0, 0, False)


def test_space_neither_scrolls_nor_presses_a_button_but_still_types(page):
    page.set_viewport_size({"width": 800, "height": 500})
    participant = begin_script(page, [robot(), robot()])
    participant.trial()
    withdraw = page.get_by_role("button", name="Withdraw")
    withdraw.focus()
    for phase in ("still", "window", "feedback"):
        reach(page, phase)
        page.keyboard.press("Space")
        assert not page.evaluate(_SCROLLED)
        assert page.locator("dialog[open]").count() == 0
    reach(page)

    reach(page, "window")
    withdraw.click()
    page.locator("dialog textarea").press_sequentially("a b c")
    expect(page.locator("dialog textarea")).to_have_value("a b c")
    reach(page)
    page.keyboard.press("Escape")
    page.keyboard.press("Space")
    reach(page)
    played, typed_over = responses(participant)
    assert summary(played) == (50, 3, 1, False)
    assert summary(typed_over) == (None, 0, 0, False)
