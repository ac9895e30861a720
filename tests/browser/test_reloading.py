"""A reload never gives a second go at something whose outcome was shown."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import saved
from tests.browser.accessibility import assert_accessible
from tests.browser.either_browser import begin, has, reach_the_game
from tests.browser.saved import BLOCKED_STORAGE, arrive, control_time, events, stored
from tests.support.servers import wait_until
from tests.support.studies import exported, live_study, prolific_link, short_robot

GEMS = """based_on = "gem-demo-short"
[parts.titration]
start_amount = 28
[parts.gem]
trials_per_condition = 2
query_every = 4
attention_checks = 0
"""
NO_NETWORK = "void (fetch = () => Promise.reject(new TypeError('offline')))"


def showing(tab):
    return wait_until(lambda: tab.evaluate("document.querySelector('#stage').dataset.seq"))


def play_to(tab, phase, *, window=None):
    """Presses 200 ms into `window`, if one is named."""
    if has(tab, "[data-phase=paused]"):
        tab.keyboard.press("Space")
    if window:
        tab.evaluate(f"frameClock.until('{window}').then(() => frameClock.run(200))")
        tab.keyboard.press("Space")
    tab.evaluate(f"frameClock.until({json.dumps(phase)})")


def trials_passed_by_a_reload(tab):
    """With the network cut, so that only the browser's storage can carry an answer over."""
    before = showing(tab)
    tab.evaluate(NO_NETWORK)
    tab.reload()
    begin(tab)
    return int(showing(tab)) - int(before)


@pytest.mark.long
def test_a_robot_is_shown_again_only_if_its_points_were_not(tab, lab, server):
    live_study(lab, short_robot(rounds=1))
    reach_the_game(tab, server + prolific_link())
    for phase in ("belt", "still", "fade", "window"):
        play_to(tab, phase)
        assert trials_passed_by_a_reload(tab) == 0
    for window in ("window", None):
        play_to(tab, "feedback", window=window)
        assert trials_passed_by_a_reload(tab) == 1
    for window in ("window", None):
        play_to(tab, None, window=window)
    wait_until(lambda: has(tab, "[data-ending=finished]"))

    rows = exported(lab, "robot-trials")
    assert (list(rows.choice), list(rows.valid)) == ([1, 0, 1, 0], [1] * 4)
    assert list(rows.rt.dropna()) == [0.2, 0.2]
    assert list(rows.feedback_ms.isna()) == [True, True, False, False]
    assert list(rows.window_ms) == pytest.approx([200, 1300] * 2, abs=17)
    assert events(lab, "second-answer", "unreadable-response", "error") == []


@pytest.mark.long
def test_a_gem_or_query_is_shown_again_only_if_its_outcome_was_not(tab, lab, server):
    live_study(lab, GEMS)
    reach_the_game(tab, server + prolific_link())
    for phase in ("fixation", "cue"):
        play_to(tab, phase)
        assert trials_passed_by_a_reload(tab) == 0
    for window in ("cue", None):
        play_to(tab, "feedback", window=window)
        assert trials_passed_by_a_reload(tab) == 1
    for window in ("cue", None):
        play_to(tab, None, window=window)

    assert has(tab, ".gem-query")
    assert trials_passed_by_a_reload(tab) == 0
    tab.evaluate(NO_NETWORK)
    tab.keyboard.press("ArrowRight")
    assert has(tab, ".gem-query .chosen")
    assert trials_passed_by_a_reload(tab) == 1

    rows = exported(lab, "gem-trials")
    assert (list(rows.choice), list(rows.valid)) == ([1, 0, 1, 0], [1] * 4)
    assert list(rows.feedback_ms.isna()) == [True, True, False, False]
    assert list(rows.cue_ms) == pytest.approx([600] * 4, abs=17)
    assert list(exported(lab, "checks").answer) == ["delayed"]
    assert events(lab, "second-answer", "unreadable-response", "error") == []


def at_a_robot(lab, server, context):
    live_study(lab, short_robot(rounds=1))
    person = arrive(control_time(context), server)
    return person, saved.reach(person, "robot")["seq"]


def test_the_answer_is_stored_before_the_points_are_drawn_and_saved_once(lab, server, context):
    person, seq = at_a_robot(lab, server, context)
    saved.freeze_timers(person.page)
    sent = []
    person.page.on("request", lambda r: sent.extend(r.post_data_json.get("responses", ())))
    person.page.evaluate(
        """(seq) => {
          window.pointsWhenStored = [];
          const store = Storage.prototype.setItem;
          Storage.prototype.setItem = function (key, value) {
            const points = document.querySelector(".robot-points").textContent;
            if (JSON.parse(value).response?.seq === seq) pointsWhenStored.push(points);
            store.call(this, key, value);
          };
        }""",
        seq,
    )
    play_to(person.page, "feedback", window="window")
    assert person.page.evaluate("pointsWhenStored") == [""]
    play_to(person.page, None)
    saved.wait_for_retries(person, lambda: not saved.queued(person))
    assert [each["seq"] for each in sent].count(seq) == 1


def test_without_storage_the_answer_is_sent_as_its_points_appear(lab, server, context):
    context.add_init_script(BLOCKED_STORAGE)
    person, seq = at_a_robot(lab, server, context)
    saved.freeze_timers(person.page)
    play_to(person.page, "feedback", window="window")
    wait_until(lambda: seq in stored(lab), 10)
    person.page.clock.resume()
    play_to(person.page, None)
    assert person.finish() == "finished"
    assert exported(lab, "robot-trials").feedback_ms.notna().all()
    assert events(lab, "second-answer") == []


@pytest.mark.parametrize("where", ["tab", "browser"])
@pytest.mark.long
def test_opening_another_during_the_points_gives_no_second_go(
    lab, server, context, new_context, where
):
    first, seq = at_a_robot(lab, server, context)
    play_to(first.page, "feedback", window="window")
    if where == "browser":
        saved.set_hidden(first, True)
        wait_until(lambda: seq in stored(lab), 10)
    second = arrive(context if where == "tab" else control_time(new_context()), server)
    assert second.trial()["seq"] == seq + 1
    play_to(first.page, None)
    assert second.finish() == "finished"
    assert exported(lab, "robot-trials").rt[0] == 0.2
    assert events(lab, "second-answer") == []


@pytest.mark.long
def test_after_a_reload_the_page_says_so_and_the_game_waits_for_space(lab, server, context):
    person, _ = at_a_robot(lab, server, context)
    page = person.page
    person.play_trials(1)
    page.reload()
    assert "What you have finished is saved" in page.inner_text("#stage")
    assert_accessible(page)
    person.begin().trial()
    expect(page.get_by_role("alert")).to_contain_text("Your progress was kept")
    page.get_by_role("alert").click()
    assert page.evaluate("frameClock.run(10_000).then(frameClock.phase)") == "paused"
    play_to(page, None)
    assert person.finish() == "finished"
    resumed = exported(lab, "robot-trials").iloc[1]
    assert (resumed.total_keys, resumed.valid, resumed.belt_ms) == (0, 1, 1000)

    page.reload()
    expect(page.locator("#begin")).to_be_enabled()
    assert "Your visit is saved. Press Begin to see its last page again" in page.inner_text(
        "#stage"
    )


def test_a_computer_that_slept_in_a_pause_was_away_by_both_clocks(lab, server, context, clock):
    person, _ = at_a_robot(lab, server, context)
    person.play_trials(1)
    saved.wait_for_retries(person, lambda: not saved.queued(person))
    clock.advance(hours=1)
    person.page.clock.set_system_time(person.page.evaluate("Date.now()") / 1000 + 3600)
    assert person.finish() == "finished"
    assert exported(lab, "sessions").robot_longest_gap[0] == pytest.approx(60, abs=0.5)
