from playwright.sync_api import expect

from cuewave.operations.erasure import erase
from tests.browser.saved import arrive, control_time, queued, reach, stored
from tests.support.studies import exported, live_study, prolific_link, short_robot
from tests.support.visitor import Visitor


def test_times_are_in_the_participants_zone_and_name_it(lab, client, server, clock, new_context):
    live_study(lab, short_robot(days=(0, 3), rounds=1))
    visitor = Visitor(client, prolific_link()).enter()
    visitor.save([visitor.answer(trial) for trial in visitor.reach("robot")])
    clock.advance(seconds=3600 - 60 * clock().minute - clock().second)
    assert f"{clock():%d %H:%M}" == "02 16:00"
    visitor.finish()

    context = control_time(new_context(timezone_id="Asia/Kolkata", locale="en-GB"))
    person = arrive(context, server, day=3)
    assert person.finish() == "too-early"
    assert person.page.locator("time").all_inner_texts()[:2] == [
        "Thursday 5 March at 21:30 India Standard Time",
        "Saturday 7 March at 21:30 India Standard Time",
    ]


def test_declining_ends_the_session_and_the_page_stays_put(lab, server, context):
    live_study(lab)
    person = arrive(control_time(context), server)
    person.page.click("text=I do not agree")
    person.page.wait_for_selector("[data-ending=declined]")
    person.skip(600_000)
    assert person.page.url == server + prolific_link()
    assert [data["agreed"] for data in stored(lab).values()] == [False]
    assert person.page.get_by_role("button", name="Withdraw").count() == 0


def test_someone_erased_in_mid_game_is_stopped_and_their_browser_keeps_no_answer(
    lab, server, context
):
    live_study(lab)
    person = arrive(control_time(context), server)
    reach(person, "robot")
    erase(lab, "study", exported(lab, "participants").subject[0])
    person.page.evaluate("frameClock.until()")
    expect(person.page.locator("[data-ending=gone]")).to_be_visible()
    assert queued(person) == []
