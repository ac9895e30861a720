"""Tabs that close with responses queued, and storage that can't be used."""

import pytest

from tests.browser.saved import (
    BLOCKED_STORAGE,
    arrive,
    assert_nothing_lost,
    control_time,
    queued,
    reach,
    stored,
    wait_for_retries,
)
from tests.support.servers import wait_until
from tests.support.studies import exported, live_study

FILL_STORAGE = """for (let size = 2 ** 22, i = 0; size >= 1; i++) {
  try { localStorage[i] = "x".repeat(size); } catch { size /= 2; }
}"""


@pytest.fixture(autouse=True)
def _study(lab, context):
    live_study(lab)
    control_time(context)


def close_with_three_queued(lab, context, server):
    person = arrive(context, server)
    reach(person, "robot")
    wait_for_retries(person, lambda: not queued(person))
    before = len(stored(lab))
    # The browser's offline mode ends with the tab, in time to let its last request through.
    person.page.evaluate("void (fetch = () => Promise.reject(new TypeError('offline')))")
    person.play_trials(3)
    interrupted = person.trial()
    person.page.close()
    assert len(stored(lab)) == before
    return person, interrupted


@pytest.mark.long
def test_a_closed_tabs_queue_is_sent_by_the_next_before_it_resumes(lab, server, context):
    closed, interrupted = close_with_three_queued(lab, context, server)
    reopened = arrive(context, server)
    assert reopened.trial() == interrupted
    assert reopened.finish() == "finished"
    assert queued(reopened) == []
    assert_nothing_lost(lab, closed, reopened)


def test_a_closed_tabs_queue_is_stored_even_after_the_visit_expired(lab, server, context, clock):
    closed, _ = close_with_three_queued(lab, context, server)
    clock.advance(days=5)
    reopened = arrive(context, server)
    assert reopened.finish() == "expired"
    assert len(exported(lab, "robot-trials")) == 3
    assert_nothing_lost(lab, closed, reopened)


def test_leaving_sends_what_is_stuck_behind_a_slow_request(lab, server, context):
    person = arrive(context, server)
    reach(person, "robot")
    wait_for_retries(person, lambda: not queued(person))
    person.page.evaluate(
        """() => {
          const send = fetch;
          fetch = (url, options) => options.keepalive ? send(url, options) : new Promise(() => {});
        }"""
    )
    person.play_trials(3)
    assert len(queued(person)) == 3
    person.page.close()
    wait_until(lambda: stored(lab).keys() == person.answered.keys(), 20)


@pytest.mark.parametrize("fault", ["blocked", "full"])
def test_without_storage_the_queue_lives_in_memory(lab, server, context, fault):
    if fault == "blocked":
        context.add_init_script(BLOCKED_STORAGE)
    person = arrive(context, server)
    reach(person, "robot")
    if fault == "full":
        wait_for_retries(person, lambda: not queued(person))
        person.page.evaluate(FILL_STORAGE)
    context.set_offline(True)
    person.play_trials(8)
    if fault == "full":
        assert queued(person) == []
    context.set_offline(False)
    assert person.finish() == "finished"
    assert len(exported(lab, "robot-trials")) == 8
    assert_nothing_lost(lab, person)


def test_a_damaged_item_in_storage_holds_nothing_up(lab, server, context):
    person = arrive(context, server)
    interrupted = reach(person, "robot")
    person.page.evaluate(
        """() => {
          const link = Object.keys(localStorage).find((key) => key.startsWith("cuewave:link:"));
          localStorage[`cuewave:queue:${JSON.parse(localStorage[link]).token}:0`] = '{"respo';
        }"""
    )
    person.page.reload()
    assert person.begin().trial() == interrupted
