import pytest
from playwright.sync_api import expect

from cuewave.web.app import create_app
from tests.browser.saved import (
    HeldSaves,
    arrive,
    assert_nothing_lost,
    control_time,
    freeze_timers,
    let_robots_pass,
    queued,
    reach,
    wait_for_retries,
)
from tests.support.servers import free_port, serve
from tests.support.studies import exported, live_study, prolific_link, short_robot
from tests.support.visitor import Visitor

FULL_LENGTH = short_robot(rounds=30, blocks=2)
WARNS_BEFORE_LEAVING = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"


def play_robots(participant, count):
    """Lets most pass, and plays the last three with the keyboard."""
    reach(participant, "robot")
    let_robots_pass(participant, count - 3)
    participant.play_trials(3)


@pytest.mark.long
def test_the_code_waits_for_a_slow_last_save(lab, server, context):
    live_study(lab, FULL_LENGTH)
    person = arrive(control_time(context), server)
    play_robots(person, 120)
    play_robots(person, 119)
    wait_for_retries(person, lambda: not queued(person))
    assert not person.page.evaluate(WARNS_BEFORE_LEAVING)

    held = HeldSaves(person.page)
    person.play_trials(1)
    person.skip(1000)
    expect(person.page.locator(".notice")).to_contain_text("Please stay on this page")
    person.skip(9000)
    assert person.page.evaluate(WARNS_BEFORE_LEAVING)
    assert person.page.locator(".code, a[href*=prolific]").count() == 0
    assert len(exported(lab, "robot-trials")) == 239

    held.release()
    assert person.finish() == "finished"
    code = person.page.inner_text(".code")
    assert person.page.get_attribute("a.primary", "href").endswith(code)
    assert list(exported(lab, "robot-trials").trial) == list(range(1, 241))
    assert_nothing_lost(lab, person)


def test_a_quick_save_shows_no_notice_and_no_empty_stage(lab, server, context):
    live_study(lab)
    person = arrive(control_time(context), server)
    consent = person.trial()
    freeze_timers(person.page)
    held = HeldSaves(person.page)
    person.answer(consent)
    person.page.clock.run_for(900)
    expect(person.page.locator("[inert] .consent")).to_be_visible()
    assert person.page.locator(".notice").count() == 0
    held.release()
    assert person.trial()["kind"] == "pages"
    assert person.page.locator(".consent").count() == 0


@pytest.mark.long
def test_finishing_offline_gives_the_code_on_reconnecting(lab, server, context):
    live_study(lab, FULL_LENGTH)
    person = arrive(control_time(context), server)
    play_robots(person, 120)
    play_robots(person, 80)
    context.set_offline(True)
    play_robots(person, 40)
    person.skip(120_000)
    expect(person.page.locator("[data-notice=offline]")).to_contain_text("stay on this page")
    assert len(queued(person)) >= 40

    context.set_offline(False)
    assert person.finish() == "finished"
    expect(person.page.locator(".code")).to_be_visible()
    assert len(exported(lab, "robot-trials")) == 240
    assert queued(person) == []
    assert_nothing_lost(lab, person)


@pytest.mark.long
def test_finishing_while_the_server_restarts_gives_the_code_unaided(lab, context):
    live_study(lab, short_robot(rounds=12))
    port = free_port()
    with serve(create_app(lab), port) as server:
        person = arrive(control_time(context), server)
        play_robots(person, 8)
    play_robots(person, 40)
    person.skip(120_000)
    expect(person.page.locator("[data-notice=offline]")).to_contain_text("stay on this page")
    assert len(exported(lab, "robot-trials")) <= 8

    with serve(create_app(lab), port):
        wait_for_retries(person, person.page.locator(".code").count)
    assert len(exported(lab, "robot-trials")) == 48
    assert_nothing_lost(lab, person)


def test_overlapping_batches_make_one_session_with_each_trial_once(lab, client, clock):
    live_study(lab, FULL_LENGTH)
    visitor = Visitor(client, prolific_link(), go=lambda trial: True).enter()
    answers = [visitor.answer(trial) for trial in visitor.reach("robot")]
    for batch in (answers[:20], answers[:20], answers[10:30]):
        visitor.save(batch)
    assert list(exported(lab, "robot-trials").trial) == list(range(1, 31))
    assert visitor.finish().outcome == "finished"
    clock.advance(hours=25)

    assert list(exported(lab, "robot-trials").trial) == list(range(1, 241))
    assert list(exported(lab, "sessions").status) == ["finished"]
    # Pressing every time is right for half of the robots, which earns half of 1.50.
    assert list(exported(lab, "payments").query("kind == 'bonus'").amount) == [0.75]
