import pytest
from playwright.sync_api import expect
from sqlalchemy import func, select
from werkzeug import Response

from cuewave.store.sessions import IssuedTrial
from tests.browser.participant import Participant
from tests.browser.robot_player import play_robot
from tests.browser.saved import (
    BLOCKED_STORAGE,
    arrive,
    assert_nothing_lost,
    control_time,
    events,
    reach,
    session_ids,
    stored,
    wait_for_retries,
)
from tests.support.servers import serve_in_thread
from tests.support.studies import exported, live_study, prolific_link, short_robot

INTERRUPTED = """
[[rules]]
name = "interrupted"
meaning = "Was away for over 30 minutes"
measure = "robot.longest_gap"
above = 30
effect = "drop-session"
"""


def settle(person):
    wait_for_retries(person, lambda: person.answered.keys() <= person.acknowledged.keys())


@pytest.mark.parametrize(("minutes_away", "dropped"), [(1, 0), (20 * 60, 1)])
@pytest.mark.long
def test_a_reload_in_block_two_resumes_the_same_schedule(
    lab, server, clock, context, minutes_away, dropped
):
    live_study(lab, short_robot(blocks=2, more=INTERRUPTED))
    person = arrive(control_time(context), server)
    reach(person, "robot")
    person.play_trials(8)
    reach(person, "robot")
    person.play_trials(3)
    interrupted = person.trial()
    settle(person)
    with lab.db.read() as tx:
        schedule = dict(tx.execute(select(IssuedTrial.seq, IssuedTrial.show)).all())

    person.page.reload()
    clock.advance(minutes=minutes_away)
    assert person.begin().trial() == interrupted
    assert person.finish() == "finished"

    robots = [trial for trial in person.shown if trial["kind"] == "robot"]
    assert [trial["show"] for trial in robots] == [schedule[trial["seq"]] for trial in robots]
    assert list(exported(lab, "robot-trials").excluded) == [dropped] * 16
    resumed = exported(lab, "events").query("event == 'resumed'")
    assert list(resumed.seconds_away) == [60 * minutes_away]
    assert list(exported(lab, "payments").query("kind == 'base'").amount) == [4]
    assert_nothing_lost(lab, person)


@pytest.mark.long
def test_the_link_alone_resumes_in_another_browser(lab, server, new_context):
    live_study(lab)
    first = arrive(control_time(new_context()), server)
    reach(first, "robot")
    first.play_trials(2)
    interrupted = first.trial()
    settle(first)

    second = arrive(control_time(new_context()), server)
    assert second.trial() == interrupted
    assert second.finish() == "finished"
    assert_nothing_lost(lab, first, second)


@pytest.mark.long
def test_the_kept_token_resumes_a_link_with_no_submission_id(lab, server, new_context):
    live_study(lab)
    link = f"{server}/s/study?PROLIFIC_PID=P1"
    person = arrive(control_time(new_context()), server, link=link)
    interrupted = reach(person, "robot")
    settle(person)
    assert arrive(control_time(new_context()), server, link=link).finish() == "other-link"
    assert person.begin(link).trial() == interrupted


@pytest.mark.long
def test_two_people_in_one_browser_keep_their_own_rows(lab, server, context):
    live_study(lab, short_robot(rounds=1))
    control_time(context)
    one = arrive(context, server, "P1", seed=1)
    reach(one, "robot")
    other = arrive(context, server, "P2", seed=2)
    reach(other, "robot")
    context.set_offline(True)
    for person in (one, other, one, other):
        person.play_trials(2)
    context.set_offline(False)

    assert (one.finish(), other.finish()) == ("finished", "finished")
    assert stored(lab, 0) != stored(lab, 1)
    assert_nothing_lost(lab, one, session=0)
    assert_nothing_lost(lab, other, session=1)


@pytest.mark.long
def test_a_second_tab_stops_the_first_which_says_why(lab, server, context):
    live_study(lab)
    first = arrive(control_time(context), server, seed=1)
    contested = reach(first, "robot")
    settle(first)
    second = arrive(context, server, seed=2)
    assert second.trial() == contested

    first.answer(contested)
    expect(first.page.locator("[data-ending=other-tab]")).to_contain_text("another tab")
    assert first.page.evaluate("frameClock.pending()") == 0
    assert second.finish() == "finished"
    assert len(session_ids(lab)) == 1
    assert [event.seq for event in events(lab, "second-answer")] == [contested["seq"]]
    assert_nothing_lost(lab, first, second)


def test_a_page_back_from_the_browsers_cache_asks_the_server_again(lab, server, context):
    live_study(lab)
    cached = arrive(control_time(context), server)
    cached.trial()
    arrive(context, server).trial()
    cached.page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")
    expect(cached.page.locator("[data-ending=other-tab]")).to_be_visible()
    assert stored(lab) == {}


def test_going_back_after_finishing_gives_the_same_code(lab, server, context):
    live_study(lab, short_robot(rounds=1))
    person = arrive(control_time(context), server)
    assert person.finish() == "finished"
    ending, owed = person.page.inner_text(".ending"), exported(lab, "payments")

    person.page.goto(f"{server}/healthz")
    person.page.go_back()
    assert person.begin().finish() == "finished"
    assert person.page.inner_text(".ending") == ending
    assert exported(lab, "payments").equals(owed)
    assert len(session_ids(lab)) == 1
    with lab.db.read() as tx:
        assert tx.scalar(select(func.count()).where(IssuedTrial.kind == "consent")) == 1
    assert_nothing_lost(lab, person)


def test_nothing_is_sent_or_kept_before_the_click(lab, server, page):
    live_study(lab)
    methods = []
    page.on("request", lambda request: methods.append(request.method))
    page.goto(server + prolific_link())
    expect(page.locator("#begin")).to_be_enabled()
    page.evaluate("dispatchEvent(new Event('blur'))")
    page.reload()
    assert set(methods) == {"GET"}
    assert page.evaluate("localStorage.length") == 0
    assert session_ids(lab) == []


def test_a_frame_on_another_site_works_without_cookies_or_storage(lab, server, context):
    live_study(lab, short_robot(rounds=1))
    person = arrive_in_frame(control_time(context), server)
    assert person.finish() == "finished"
    assert context.cookies() == []
    assert any(answer.get("go") for answer in person.answered.values())
    assert set(exported(lab, "robot-trials").valid) == {1}
    assert_nothing_lost(lab, person)


def arrive_in_frame(context, server):
    context.add_init_script(BLOCKED_STORAGE)
    frame = f'<iframe width="1000" height="650" src="{server}{prolific_link()}"></iframe>'
    with serve_in_thread(Response(frame, mimetype="text/html")) as platform:
        person = Participant(context.new_page(), {"robot": play_robot}, clock=True)
        person.page.goto(platform.replace("127.0.0.1", "localhost"))
    person.frame = person.page.frames[1]
    return person.begin()
