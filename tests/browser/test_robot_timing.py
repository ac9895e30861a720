import pytest

from tests.browser.robot_player import control_frames
from tests.browser.robot_script import TIMING, begin_script, responses, robot

FRAME_MS = 1000 / 60


@pytest.fixture
def start(page):
    control_frames(page)

    def start(*trials):
        participant = begin_script(page, trials)
        participant.trial()
        return participant

    return start


def points(page):
    return page.text_content(".robot-points")


def test_without_a_press_every_phase_runs_its_nominal_length(page, start):
    participant = start(robot(nogo_points=-10))
    page.evaluate("frameClock.until('feedback')")
    assert points(page) == "−10"
    page.evaluate("frameClock.until()")
    [response] = responses(participant)
    del response["duration_ms"]
    assert response == {
        "rt_ms": None,
        "phases_ms": TIMING,
        "presses": 0,
        "early_presses": 0,
        "held": False,
        "focused": True,
        "longest_frame_ms": 16.7,
    }


def test_a_press_is_timed_from_the_opening_frame_and_ends_the_window(page, start):
    participant = start(robot(go_points=0))
    page.evaluate("frameClock.until('window').then(() => frameClock.run(437))")
    page.keyboard.press("Space")
    assert page.evaluate("frameClock.run(17).then(frameClock.phase)") == "feedback"
    assert points(page) == "+0"
    page.evaluate("frameClock.until()")
    [response] = responses(participant)
    assert response["rt_ms"] == 437
    assert response["phases_ms"] == TIMING | {"window": 450}


@pytest.mark.parametrize("hertz", [30, 59.94, 75, 144])
def test_rounding_to_frames_does_not_add_up_within_a_trial(page, start, hertz):
    timing = dict.fromkeys(TIMING, 310)
    participant = start(robot(), robot(timing=timing))
    page.evaluate("(hertz) => { frameClock.frameMs = 1000 / hertz }", hertz)
    page.evaluate("frameClock.until().then(() => frameClock.until())")
    shown = responses(participant)[1]["phases_ms"]
    assert shown == pytest.approx(timing, abs=1000 / hertz)
    assert sum(shown.values()) == pytest.approx(5 * 310, abs=500 / hertz + 0.3)


def test_no_frame_is_lost_between_trials(page, start):
    start(*[robot()] * 10)
    for _ in range(10):
        page.evaluate("frameClock.until()")
    # The run starts on its seventh frame, once the scene has been painted.
    assert page.evaluate("frameClock.now()") == pytest.approx(10 * 4000 + 7 * FRAME_MS)


def test_a_stall_before_the_window_does_not_shorten_it(page, start):
    participant = start(robot())
    page.evaluate("frameClock.until('still').then(() => frameClock.stall(1500))")
    page.evaluate("frameClock.until()")
    [response] = responses(participant)
    assert response["phases_ms"] == TIMING | {"still": 1500}
    assert (response["focused"], response["longest_frame_ms"]) == (True, 1500)


@pytest.mark.parametrize(
    ("heard_in", "made_ms_before", "rt_ms", "early_presses", "shown"),
    [("window", 5, None, 1, "+1"), ("feedback", 5, 1295, 0, "+10"), ("feedback", 0, None, 0, "+1")],
)
def test_a_press_is_judged_by_when_it_was_made_not_when_it_arrives(
    page, start, heard_in, made_ms_before, rt_ms, early_presses, shown
):
    participant = start(robot())
    page.evaluate("(phase) => frameClock.until(phase)", heard_in)
    page.evaluate("(ms) => { frameClock.stamp = frameClock.now() - ms }", made_ms_before)
    page.keyboard.press("Space")
    page.evaluate("frameClock.until('feedback').then(() => frameClock.run(20))")
    assert points(page) == shown
    page.evaluate("frameClock.until()")
    [response] = responses(participant)
    assert (response["rt_ms"], response["early_presses"]) == (rt_ms, early_presses)


@pytest.mark.parametrize("sleep", ["frameClock.stall(60000)", "frameClock.sleep(60000)"])
def test_sleeping_through_the_window_is_marked_and_pauses_the_next_trial(page, start, sleep):
    participant = start(robot(), robot())
    page.evaluate(f"frameClock.until('window').then(() => {sleep})")
    assert page.evaluate("frameClock.until()") == "paused"
    slept, after = responses(participant)
    assert (slept["focused"], after["focused"]) == (False, True)
    assert slept["longest_frame_ms"] >= 60_000


def test_a_stopped_session_leaves_no_frames_running_and_saves_no_half_trial(page, start):
    participant = start(robot(), robot())
    page.route("**/save", lambda route: route.fulfill(json={"live": False}))
    page.evaluate("frameClock.until()")
    assert participant.wait_for("() => document.querySelector('.ending') !== null")
    assert page.evaluate("frameClock.pending()") == 0
    assert list(participant.acknowledged) == [0]
    assert page.locator(".robot").count() == 0
